#include "baseline/refresh.h"

#include "store/identity.h"
#include "util/text.h"

static bool is_declared_removed(const struct refresh *refresh, const char *name) {
    return declarations_find(refresh->rules->declarations, DECLARED_REMOVED, name);
}

static struct case_result *old_entry(const struct refresh *refresh, const char *name) {
    return refresh->old
               ? comparison_find_base(refresh->old, refresh->measured, refresh->rules, name)
               : NULL;
}

static bool is_from_project(const struct provenance *provenance) {
    return g_strcmp0(provenance->source, PROJECT_SOURCE) == 0;
}

const char *refresh_obstacle(const struct refresh *refresh, const struct case_result *result) {
    const struct case_result *entry = old_entry(refresh, result->name);
    if (result->status == CASE_FAILED)
        return "it failed";
    if (result->disturbed)
        return "it stayed disturbed";
    if (!entry || entry->status != CASE_OK)
        return NULL;
    if (result->role != ROLE_OWN && !is_from_project(&result->provenance) &&
        g_strcmp0(entry->provenance.source, result->provenance.source) != 0)
        return "another command's case has its name; delete the baseline, or give --baselines "
               "another folder";
    if (result->status == CASE_SKIPPED)
        return case_is_incidental(result) || is_declared_removed(refresh, result->name)
                   ? NULL
                   : "it was skipped; to drop its old times, declare its removal "
                     "in " DECLARATIONS_FILE;
    bool is_same_problem =
        !entry->problem == !result->problem && identity_same_problem(entry, result);
    if (!is_same_problem && result->provenance.small && !entry->provenance.small)
        return "small sizes do not replace full ones; give --baselines another folder";
    if (!is_same_problem && !is_from_project(&result->provenance) &&
        g_strcmp0(entry->provenance.source, result->provenance.source) != 0)
        return "another source's case has its name; rename it, or give --baselines another folder";
    return NULL;
}

/* --set can change the names of a sweep. An entry that names no source is taken for the project's,
 * if that is of its file's kind. */
static bool should_have_been_listed(const struct refresh *refresh,
                                    const struct case_result *entry) {
    const struct provenance *run = &results_case(refresh->measured, 0)->provenance;
    bool is_same_source =
        entry->provenance.source
            ? g_strcmp0(entry->provenance.source, run->source) == 0
            : is_from_project(run) && !refresh->old->imported == !refresh->measured->imported;
    return is_same_source &&
           (!strchr(entry->name, ':') || labels_equal(entry->provenance.set, run->set));
}

static bool is_dropped(const struct refresh *refresh, const struct case_result *entry) {
    if (identity_is_other_test(entry, results_find(refresh->measured, entry->name)))
        return true;
    return refresh->lists_all && !results_find(refresh->measured, entry->name) &&
           name_matches_any(refresh->rules->filters, entry->name) &&
           (should_have_been_listed(refresh, entry) || is_declared_removed(refresh, entry->name));
}

static void keep_old(struct results *refreshed, const struct results *old,
                     struct case_result *entry) {
    results_pin_origin(refreshed, old, entry);
    refreshed->timer_floor_ns =
        refreshed->timer_floor_ns ? refreshed->timer_floor_ns : old->timer_floor_ns;
    results_put(refreshed, case_result_share(entry));
}

/* In the old order, so that the diff shows only what changed. */
static void carry_over(struct results *refreshed, const struct refresh *refresh) {
    g_autoptr(GHashTable) successors = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < refresh->measured->cases->len; i++) {
        struct case_result *result = results_case(refresh->measured, i);
        g_hash_table_insert(successors, old_entry(refresh, result->name), result);
    }
    for (size_t i = 0; i < refresh->old->cases->len; i++) {
        struct case_result *entry = results_case(refresh->old, i);
        struct case_result *successor = g_hash_table_lookup(successors, entry);
        if (successor && !refresh_obstacle(refresh, successor))
            results_put(refreshed, case_result_share(successor));
        else if (successor || !is_dropped(refresh, entry))
            keep_old(refreshed, refresh->old, entry);
    }
    json_object_update(refreshed->unmeasured, refresh->old->unmeasured);
    json_object_update_missing(refreshed->unknown_keys, refresh->old->unknown_keys);
}

static bool covers_any(const struct refresh *refresh, const struct declaration *declaration) {
    for (size_t i = 0; i < refresh->measured->cases->len; i++) {
        const struct case_result *result = results_case(refresh->measured, i);
        if (name_matches(declaration->subject, result->name) && !refresh_obstacle(refresh, result))
            return true;
    }
    return false;
}

/* A slowdown that the baseline already holds must not be allowed a second time. */
static void reflect_declarations(struct results *refreshed, const struct refresh *refresh) {
    const json_t *before = refresh->old ? refresh->old->declarations : NULL;
    for (size_t i = 0; i < refresh->rules->declarations->len; i++) {
        const struct declaration *declaration = g_ptr_array_index(refresh->rules->declarations, i);
        g_autofree char *text = declaration_describe(declaration);
        g_autoptr(json_t) line = text_to_json(text);
        bool is_reflected = covers_any(refresh, declaration);
        for (size_t j = 0; j < json_array_size(before); j++)
            is_reflected |= json_equal(json_array_get(before, j), line);
        if (is_reflected)
            json_array_append(refreshed->declarations, line);
    }
}

struct results *refresh_baseline(const struct refresh *refresh) {
    struct results *refreshed = results_new_like(refresh->measured);
    reflect_declarations(refreshed, refresh);
    if (refresh->old)
        carry_over(refreshed, refresh);
    for (size_t i = 0; i < refresh->measured->cases->len; i++) {
        struct case_result *result = results_case(refresh->measured, i);
        const char *obstacle = refresh_obstacle(refresh, result);
        json_object_del(refreshed->unmeasured, result->name);
        if (!obstacle && !results_find(refreshed, result->name))
            results_put(refreshed, case_result_share(result));
        else if (obstacle && !old_entry(refresh, result->name) && refresh->lists_all)
            json_object_set_new(refreshed->unmeasured, result->name, json_string(obstacle));
    }
    return refreshed;
}

double refresh_least_visible(const struct results *measured, size_t index,
                             const struct settings *settings, double *margin) {
    const struct case_result *result = results_case(measured, index);
    size_t rounds = result->rounds->len;
    struct case_settings chosen = settings_for_case(settings, result->name);
    *margin = settings_threshold(&chosen, MEASURE_TIME, result->host_bound);
    if (result->status != CASE_OK || result->disturbed)
        return 0;
    g_autofree double *medians = case_values(result, MEASURE_TIME);
    *margin = margin_of(case_median(result, MEASURE_TIME), *margin,
                        results_timer_floor_ns(measured, result));
    return hodges_lehmann_change(medians, rounds, medians, rounds,
                                 finding_level(measured->cases->len, 1))
        .high;
}
