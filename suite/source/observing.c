#include "source/observing.h"

#include "observe/record.h"
#include "source/fingerprints.h"
#include "util/files.h"

bool observing_start(struct source *source, GError **error) {
    struct request *request = &source->request;
    g_autofree char *folder = file_make_scratch(error);
    if (!folder)
        return false;
    const struct plan *given = request->observing.plan;
    source->watch = watch_new(given ? plan_copy(given) : plan_new(request->root), folder);
    if (source->kind->needs_all_calls)
        plan_add(source->watch->plan, PLAN_SEES_LOOKS, "");
    source->fingerprints = fingerprints_new(source->watch, request->place.environment);
    request->place.environment = source->environment =
        watch_environment(source->watch, request->place.environment, error);
    return source->environment;
}

void observing_stop(struct source *source) {
    if (source->watch)
        file_remove_tree(source->watch->folder);
    g_clear_pointer(&source->fingerprints, fingerprints_free);
    g_clear_pointer(&source->watch, watch_free);
    g_clear_pointer(&source->environment, g_strfreev);
}

bool observing_audit(struct source *source, bool complete, GError **error) {
    const struct observing *observing = &source->request.observing;
    if (!source->watch)
        return true;
    watch_update(source->watch);
    record_clear(source->watch->folder, &source->watch->offset);
    return !observing->audit || observing->audit(observing->data, source->watch, complete, error);
}

bool observing_was_in_the_way(const struct source *source) {
    return source->watch && (source->watch->blindness || source->watch->was_refused) &&
           !source->request.observing.plan;
}

void observing_see_looks(struct source *source) {
    if (!source->watch || plan_get(source->watch->plan, PLAN_SEES_LOOKS))
        return;
    plan_add(source->watch->plan, PLAN_SEES_LOOKS, "");
    plan_save(source->watch->plan, source->watch->folder, NULL);
}

void observing_match(struct source *source, const struct source *other) {
    if (other && other->request.observing.plan)
        observing_see_looks(source);
}
