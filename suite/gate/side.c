#include "gate/side.h"

#include "gate/sharding.h"
#include "source/catalog.h"
#include "store/kin.h"
#include "store/launches.h"
#include "util/process.h"
#include "util/progress.h"
#include "util/text.h"
#include "util/timesheet.h"

#include <math.h>

/* A case gives up when its disturbed rounds outnumber its quiet ones by more than this. */
enum { SPARE_RETRIES = 3 };

struct track {
    const char *name;
    json_t *listed; /* the source's */
    int wanted, disturbed_rounds;
    bool rests, is_cold; /* its one round is; see struct source */
};

static struct track *track_of(const struct side *side, const char *name) {
    return g_hash_table_lookup(side->tracks_by_name, name);
}

const char *side_case_name(const struct side *side, size_t index) {
    return ((const struct track *)g_ptr_array_index(side->tracks, index))->name;
}

struct source *side_source(const struct side *side, const char *name) {
    return g_hash_table_lookup(side->sources_by_case, name);
}

json_t *side_share_of(const struct side *side, const struct source *source, const json_t *entries) {
    json_t *share = json_array(), *entry;
    size_t index;
    json_array_foreach (entries, index, entry)
        if (side_source(side, json_text(entry, "name")) == source)
            json_array_append(share, entry);
    return share;
}

json_t *side_listed(const struct side *side, const char *name) {
    return track_of(side, name) ? track_of(side, name)->listed : NULL;
}

const char *side_fingerprint(const struct side *side, const char *name) {
    return json_text(side_listed(side, name), "fingerprint");
}

bool side_knows_fingerprint(const struct side *side, const char *name) {
    return side_fingerprint(side, name) && !json_object_get(side_listed(side, name), "provisional");
}

void side_foresee(struct side *side, const char *name, const json_t *used) {
    if (json_is_object(used) && side_listed(side, name))
        source_foresee(side_source(side, name), side_listed(side, name), used);
}

bool side_learn(const struct side *side, const json_t *entries, GError **error) {
    for (size_t i = 0; i < side->sources->len; i++) {
        g_autoptr(json_t) share = side_share_of(side, side->sources->pdata[i], entries);
        if (!source_learn(side->sources->pdata[i], share, error))
            return false;
    }
    return true;
}

void side_recall(struct side *side, const struct case_result *stored) {
    side_foresee(side, stored->name, stored->provenance.used);
    const char *fingerprint = side_fingerprint(side, stored->name);
    if (fingerprint && side_source(side, stored->name)->kind->recall &&
        g_strcmp0(fingerprint, stored->provenance.fingerprint) == 0)
        side_source(side, stored->name)->kind->recall(track_of(side, stored->name)->listed, stored);
    if (stored->provenance.rested)
        side_rest(side, stored->name);
}

const char *side_forerunner(const struct side *side, const struct side *later, const char *name) {
    const json_t *kin = json_object_get(track_of(later, name)->listed, "kin");
    if (json_equal(kin, json_object_get(side_listed(side, name), "kin")))
        return NULL;
    g_autoptr(GArray) positions = kin_index_find(side->listed_by_kin, kin);
    ARRAY_FOREACH (guint, position, positions) {
        const struct track *track =
            track_of(side, json_text(json_array_get(side->listed, *position), "name"));
        if (track &&
            kin_succeeds(kin, json_object_get(track->listed, "kin"),
                         track_of(later, track->name) || track_of(side, name)) &&
            side_source(side, track->name)->request.program ==
                side_source(later, name)->request.program)
            return track->name;
    }
    return NULL;
}

void side_leave_out(struct side *side, const char *name) {
    struct track *track = track_of(side, name);
    json_object_set_new(side->results->unchanged, name, text_to_json(side_fingerprint(side, name)));
    g_hash_table_remove(side->tracks_by_name, name);
    g_ptr_array_remove(side->tracks, track);
}

void side_restart(struct side *side, const char *name) {
    struct case_result *result = results_find(side->results, name);
    g_array_set_size(result->rounds, 0);
    g_clear_pointer(&result->disturbed, g_free);
    track_of(side, name)->disturbed_rounds = 0;
    track_of(side, name)->is_cold = false;
}

bool side_rests(const struct side *side, const char *name) {
    return track_of(side, name) && track_of(side, name)->rests;
}

void side_rest(struct side *side, const char *name) {
    struct track *track = track_of(side, name);
    struct case_result *result = results_find(side->results, name);
    if (!track || track->rests)
        return;
    track->rests = true;
    json_object_set_new(track->listed, "rests", json_true());
    if (result) {
        side_restart(side, name);
        result->provenance.rested = true;
    }
}

void side_want(struct side *side, const char *name, int rounds) {
    if (track_of(side, name))
        track_of(side, name)->wanted = rounds;
}

static int rounds_wanted(const struct side *side, const struct track *track) {
    const struct case_result *result = results_find(side->results, track->name);
    if (!result)
        return track->wanted;
    int had = track->is_cold && track->wanted > 1 ? 0 : (int)result->rounds->len;
    return result->status == CASE_OK && !result->disturbed ? MAX(0, track->wanted - had) : 0;
}

bool side_wants(const struct side *side, const char *name) {
    return track_of(side, name) && rounds_wanted(side, track_of(side, name));
}

size_t side_rounds_wanted(const struct side *side) {
    size_t rounds = 0;
    for (size_t i = 0; i < side->tracks->len; i++)
        rounds += rounds_wanted(side, side->tracks->pdata[i]);
    return rounds;
}

static json_t *listed_cases(const struct side *side, bool only_wanting) {
    json_t *cases = json_array();
    for (size_t i = 0; i < side->tracks->len; i++) {
        const struct track *track = g_ptr_array_index(side->tracks, i);
        if (!only_wanting || rounds_wanted(side, track))
            json_array_append(cases, track->listed);
    }
    return cases;
}

const char *side_needed_modules(const struct side *side) {
    g_autoptr(json_t) chosen = listed_cases(side, false);
    return catalog_needed_modules(side->listed, chosen);
}

static void take_fingerprint(struct provenance *provenance, const json_t *entry) {
    g_free(provenance->fingerprint);
    json_decref(provenance->used);
    json_decref(provenance->software);
    provenance->fingerprint = g_strdup(json_text(entry, "fingerprint"));
    provenance->used = json_incref(json_object_get(entry, "used"));
    provenance->software = json_incref(json_object_get(entry, "software"));
}

static void keep_from(struct side *side, const struct source *source, struct case_result *result) {
    const struct request *request = &source->request;
    const struct track *track = track_of(side, result->name);
    const char *timer = track ? json_text(track->listed, "timer") : NULL;
    provenance_clear(&result->provenance);
    result->provenance = (struct provenance){.commit = g_strdup(request->commit),
                                             .dirty = request->dirty,
                                             .timer = g_strdup(timer ? timer : source->timer),
                                             .rested = track && track->rests,
                                             .method = METHOD_VERSION,
                                             .source = g_strdup(request->source_name),
                                             .program = g_strdup(request->program->name),
                                             .small = request->small,
                                             .set = labels_from_json(request->parameters)};
    take_fingerprint(&result->provenance, side_listed(side, result->name));
    results_pin_origin(side->results, source->results, result);
    if (request->program->name && isnan(result->timer_floor_ns))
        result->timer_floor_ns = source->results->timer_floor_ns;
    results_put(side->results, result);
}

static void keep(struct side *side, struct case_result *result) {
    keep_from(side, side_source(side, result->name), result);
}

static void take_round(void *data, struct case_result *round, const char *disturbance) {
    struct side *side = data;
    struct track *track = track_of(side, round->name);
    struct case_result *result = results_find(side->results, round->name);
    if (process_was_interrupted()) { /* the signal may be what ended it */
        case_result_free(round);
        return;
    }
    progress_step();
    if (round->status != CASE_OK) {
        keep(side, round);
        return;
    }
    if (round->provenance.rested)
        side_rest(side, round->name);
    if (track->is_cold) {
        side_restart(side, round->name);
        memcpy(result->host_bounds, round->host_bounds, sizeof result->host_bounds);
    }
    const struct source *source = side_source(side, round->name);
    track->is_cold = source->opens_cold && !source->passes && !disturbance;
    g_autoptr(CaseResult) fresh = case_result_new(round->name);
    case_move_rounds(fresh, round);
    if (result) {
        case_result_free(round);
    } else {
        result = round;
        keep(side, result);
    }
    if (disturbance && ++track->disturbed_rounds > (int)result->rounds->len + SPARE_RETRIES)
        result->disturbed = g_strdup(disturbance);
    if (!disturbance || (result->disturbed && result->rounds->len == 0)) /* all there is to show */
        case_move_rounds(result, fresh);
}

static bool ask_sources(struct side *side, source_step *step, const json_t *cases,
                        const char *label, GError **error) {
    for (size_t i = 0; i < side->sources->len; i++) {
        struct source *source = side->sources->pdata[i];
        g_autoptr(json_t) share = side_share_of(side, source, cases);
        if (json_array_size(share) &&
            !step(source, share, label, (struct sink){take_round, side}, error))
            return false;
    }
    return true;
}

static void announce_rounds(const struct side *side) {
    for (size_t i = 0; i < side->sources->len; i++)
        ((struct source *)side->sources->pdata[i])->rounds_ahead = 0;
    for (size_t i = 0; i < side->tracks->len; i++) {
        const struct track *track = side->tracks->pdata[i];
        struct source *source = side_source(side, track->name);
        source->rounds_ahead = MAX(source->rounds_ahead, rounds_wanted(side, track));
    }
}

bool side_measure_round(struct side *side, const char *whose, GError **error) {
    TIMESHEET("starting and ending each round's process");
    announce_rounds(side);
    g_autoptr(json_t) cases = listed_cases(side, true);
    side->passes += json_array_size(cases) > 0;
    g_autofree char *label = g_strdup_printf("Round %d%s", side->passes, whose);
    bool measured = ask_sources(side, source_round, cases, label, error);
    for (size_t i = 0; i < side->tracks->len; i++) {
        const struct track *track = side->tracks->pdata[i];
        struct case_result *result = results_find(side->results, track->name);
        if (result)
            take_fingerprint(&result->provenance, track->listed);
    }
    return measured;
}

bool side_measure(struct side *side, int rounds, GError **error) {
    progress("Measuring %u case%s in %d round%s on %s", side->tracks->len,
             plural(side->tracks->len), rounds, plural(rounds),
             side->results->machine.field[MACHINE_DEVICE]);
    g_autofree char *of_all = g_strdup_printf(" of %d", rounds);
    for (size_t i = 0; i < side->tracks->len; i++)
        side_want(side, side_case_name(side, i), rounds);
    for (size_t left; !process_was_interrupted() && (left = side_rounds_wanted(side));) {
        progress_expect(left);
        if (!side_measure_round(side, of_all, error))
            return false;
    }
    return true;
}

void side_mark_partial(struct side *side) {
    side->results->partial = true;
    for (size_t i = 0; i < side->tracks->len; i++)
        if (!results_find(side->results, side_case_name(side, i)))
            json_object_set_new(side->results->unmeasured, side_case_name(side, i),
                                json_string("the run was interrupted before its first round"));
}

bool side_check(struct side *side, GError **error) {
    TIMESHEET("checking the known answers");
    g_autoptr(json_t) cases = listed_cases(side, false);
    return ask_sources(side, source_check, cases, "Known answers", error);
}

static void track_all(struct side *side, const json_t *entries) {
    size_t index;
    json_t *listed;
    json_array_foreach (entries, index, listed) {
        struct track *track = g_new0(struct track, 1);
        *track = (struct track){json_text(listed, "name"), .listed = listed};
        g_ptr_array_add(side->tracks, track);
        g_hash_table_insert(side->tracks_by_name, (char *)track->name, track);
    }
}

void side_add_minor(struct side *side, const char *name) {
    size_t index;
    json_t *listed;
    if (track_of(side, name) || !side_source(side, name) || side->results->shard.index > 1)
        return;
    json_array_foreach (side_source(side, name)->listed, index, listed)
        if (json_is_true(json_object_get(listed, "minor")) &&
            g_str_equal(json_text(listed, "name"), name)) {
            g_autoptr(json_t) one = json_pack("[O]", listed);
            track_all(side, one);
        }
}

/* The source that may have failed before it named this case, or null. */
static const struct source *failed_source_of(const struct side *side, const char *name) {
    for (size_t i = side->sources->len; i-- > 0;) {
        const struct source *source = side->sources->pdata[i];
        const char *program = source->request.program->name;
        if (!program || name_matches(program, name))
            return source->failure ? source : NULL;
    }
    return NULL;
}

void side_start_over(struct side *side, const GPtrArray *names) {
    g_autoptr(json_t) selected = json_array(), wanted = json_object();
    size_t index;
    json_t *listed;
    while (side->results->cases->len)
        case_result_free(results_take(side->results, results_case(side->results, 0)->name));
    g_hash_table_remove_all(side->tracks_by_name);
    g_ptr_array_set_size(side->tracks, 0);
    for (size_t i = 0; i < names->len; i++)
        json_object_set_new(wanted, names->pdata[i], json_true());
    json_array_foreach (side->listed, index, listed)
        if (json_object_get(wanted, json_text(listed, "name")))
            json_array_append(selected, listed);
    track_all(side, selected);
    for (size_t i = 0; i < names->len; i++) {
        const struct source *source = failed_source_of(side, names->pdata[i]);
        if (source && !track_of(side, names->pdata[i]))
            keep_from(side, source, case_result_failed(names->pdata[i], source->failure));
    }
}

static bool has_failed_silently(const struct source *source) {
    return source->failure && json_array_size(source->listed) == 0;
}

/* The failure of one that named no case stands for the case that a filter asks for. */
static bool is_asked_for(const struct source *source) {
    return has_failed_silently(source) && source->request.filters && !source->request.program->name;
}

static void keep_ending(struct side *side, const struct source *source) {
    const struct request *request = &source->request;
    g_autofree char *name =
        program_case_name(request->program, is_asked_for(source) ? request->filters[0] : "command");
    struct case_result *ending = case_result_failed(name, source->failure);
    ending->role = ROLE_ENDING;
    keep_from(side, source, ending);
}

struct side *side_new(void) {
    struct side side = {.sources = g_ptr_array_new_with_free_func((GDestroyNotify)source_close),
                        .listed = json_array(),
                        .listed_by_kin = kin_index_new(),
                        .sources_by_case = g_hash_table_new(g_str_hash, g_str_equal),
                        .tracks = g_ptr_array_new_with_free_func(g_free),
                        .tracks_by_name = g_hash_table_new(g_str_hash, g_str_equal),
                        .other_shards = g_hash_table_new(g_str_hash, g_str_equal)};
    return g_memdup2(&side, sizeof side);
}

bool side_add(struct side *side, struct source *source, GError **error) {
    g_ptr_array_add(side->sources, source);
    side->results = side->results ? side->results : source->results;
    side->failure = side->failure ? side->failure : source->failure;
    if (source->failure && (source->request.shard.index <= 1 || is_asked_for(source)))
        keep_ending(side, source);
    for (size_t i = 0; i < json_array_size(source->listed); i++) {
        const char *name = json_text(json_array_get(source->listed, i), "name");
        kin_index_add(side->listed_by_kin,
                      json_object_get(json_array_get(source->listed, i), "kin"),
                      json_array_size(side->listed) + i);
        if (!g_hash_table_insert(side->sources_by_case, (char *)name, source))
            return FAIL(error,
                        "two sources have a case '%s'; rename the [program] in " SETTINGS_FILE,
                        name);
    }
    return json_array_extend(side->listed, source->listed) == 0;
}

void side_choose_all(struct side *side) {
    track_all(side, side->listed);
}

struct side *side_open(const struct request *whole, GError **error) {
    g_autoptr(Side) side = side_new();
    g_autoptr(GArray) requests = request_split(whole);
    bool may_lack_cases = false;
    for (size_t i = 0; i < requests->len; i++) {
        struct source *source = source_open(&g_array_index(requests, struct request, i), error);
        if (!source || !side_add(side, source, error))
            return NULL;
        may_lack_cases |= has_failed_silently(source);
    }
    g_autoptr(json_t) selected = may_lack_cases
                                     ? catalog_filter(side->listed, whole->filters, false)
                                     : catalog_select(side->listed, whole, false, error);
    if (!selected)
        return NULL;
    g_autoptr(json_t) own =
        whole->shard.count ? sharding_take(side, whole, selected) : json_incref(selected);
    track_all(side, own);
    return g_steal_pointer(&side);
}

void side_free(struct side *side) {
    if (!side)
        return;
    g_hash_table_unref(side->tracks_by_name);
    g_hash_table_unref(side->other_shards);
    g_ptr_array_unref(side->tracks);
    g_hash_table_unref(side->sources_by_case);
    g_hash_table_unref(side->listed_by_kin);
    json_decref(side->listed);
    g_ptr_array_unref(side->sources);
    g_free(side);
}
