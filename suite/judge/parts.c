#include "judge/parts.h"

#include "store/launches.h"
#include "util/text.h"

#include <math.h>

struct case_result *parts_find_forerunner(const struct results *base,
                                          const struct results *candidate, const char *name) {
    const struct case_result *result = results_find(candidate, name);
    for (size_t i = 0; result && result->kin && i < base->cases->len; i++) {
        struct case_result *entry = results_case(base, i);
        if (kin_agree(result->kin, entry->kin) && !results_find(candidate, entry->name) &&
            g_strcmp0(result->provenance.program, entry->provenance.program) == 0)
            return entry;
    }
    return NULL;
}

static bool is_timed(const struct case_result *result) {
    return result && result->status == CASE_OK && result->rounds->len;
}

static bool launches_vary(const struct case_result *base, const struct case_result *candidate) {
    return case_launches_vary(base) || case_launches_vary(candidate) ||
           (candidate->pair && case_launches_vary(candidate->pair));
}

static bool has_kernel(const struct case_result *rest, const char *kernel) {
    for (size_t i = 0; i < rest->rounds->len; i++)
        if (!json_object_get(case_round(rest, i)->kernels_ns, kernel))
            return false;
    return true;
}

/* As keys: the kernels that either side has in its rest, and both launched. */
static json_t *common_members(const struct case_result *base, const struct case_result *candidate) {
    const json_t *lists[] = {base->members, candidate->members};
    json_t *common = json_object();
    for (size_t side = 0; side < G_N_ELEMENTS(lists); side++)
        for (size_t i = 0; i < json_array_size(lists[side]); i++) {
            const char *kernel = json_string_value(json_array_get(lists[side], i));
            if (kernel && has_kernel(base, kernel) && has_kernel(candidate, kernel) &&
                (!candidate->pair || has_kernel(candidate->pair, kernel)))
                json_object_set_new(common, kernel, json_true());
        }
    return common;
}

/* Why the two are no case, or null if they are. */
static const char *obstacle_to(const struct case_result *base,
                               const struct case_result *candidate) {
    const struct case_result *either = candidate ? candidate : base;
    if (either->status == CASE_FAILED && candidate)
        return NULL;
    if (!is_timed(base) || !is_timed(candidate) ||
        (candidate->pair && candidate->pair->status == CASE_SKIPPED))
        return case_is_incidental(either) ? "only one side has them" : NULL;
    if (launches_vary(base, candidate) &&
        !(case_has_launch_times(base) && case_has_launch_times(candidate)))
        return "their launches differ from run to run";
    g_autoptr(json_t) common = base->role == ROLE_REST ? common_members(base, candidate) : NULL;
    return common && json_object_size(common) == 0 ? "only one side has them" : NULL;
}

static void note_left_out(struct comparison *comparison, json_t *left_out) {
    enum { MOST_NAMED = 4 };
    const char *obstacle;
    json_t *names;
    json_object_foreach (left_out, obstacle, names) {
        GString *note = g_string_new(NULL);
        size_t count = json_array_size(names);
        g_string_printf(note, "Left out, because %s: ", obstacle);
        for (size_t i = 0; i < MIN(count, MOST_NAMED); i++)
            g_string_append_printf(note, "%s%s", i ? "; " : "",
                                   json_string_value(json_array_get(names, i)));
        g_string_append_printf(note, count > MOST_NAMED ? "; and %zu more." : ".",
                               count - MOST_NAMED);
        g_ptr_array_add(comparison->notes, g_string_free(note, FALSE));
    }
}

static const struct case_result *either_of(const struct judged_case *judged) {
    return judged->candidate ? judged->candidate : judged->base;
}

/* A program's failure is a case only if it cost none that the base has. */
static void sift_endings(struct comparison *comparison) {
    g_autoptr(GHashTable) costly = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < comparison->cases->len; i++) {
        const struct judged_case *judged = comparison_case(comparison, i);
        if (!judged->candidate && judged->base->role != ROLE_ENDING)
            g_hash_table_add(costly, (void *)results_ending(comparison->candidate, judged->base));
    }
    for (guint i = comparison->cases->len; i-- > 0;) {
        const struct judged_case *judged = comparison_case(comparison, i);
        if (either_of(judged)->role == ROLE_ENDING &&
            (!judged->candidate || g_hash_table_contains(costly, judged->candidate)))
            g_ptr_array_remove_index(comparison->cases, i);
    }
}

void parts_sift(struct comparison *comparison) {
    g_autoptr(json_t) left_out = json_object();
    for (guint i = 0; i < comparison->cases->len;) {
        const struct judged_case *judged = comparison_case(comparison, i);
        const char *obstacle = obstacle_to(judged->base, judged->candidate);
        if (!obstacle) {
            i++;
            continue;
        }
        if (!results_ending(comparison->candidate, either_of(judged))) {
            if (!json_object_get(left_out, obstacle))
                json_object_set_new(left_out, obstacle, json_array());
            json_array_append_new(json_object_get(left_out, obstacle), text_to_json(judged->name));
        }
        g_ptr_array_remove_index(comparison->cases, i);
    }
    sift_endings(comparison);
    note_left_out(comparison, left_out);
}

static void sum_members(struct round *round, json_t *members) {
    json_t *kernels = json_object(), *member;
    const char *kernel;
    double ns = 0;
    json_object_foreach (members, kernel, member) {
        json_object_set(kernels, kernel, json_object_get(round->kernels_ns, kernel));
        ns += json_number_value(json_object_get(kernels, kernel));
    }
    json_decref(round->kernels_ns);
    round->kernels_ns = kernels;
    round->values[MEASURE_TIME] = round->samples_ns[0] = fmax(1, ns);
    round->sample_count = 1;
}

/* Over those members, or without any per launch. */
static struct case_result *view_of(const struct case_result *result, json_t *members) {
    struct case_result *view = case_view(result);
    for (size_t i = 0; members && i < view->rounds->len; i++)
        sum_members(case_round(view, i), members);
    if (!members && case_has_launch_times(view))
        case_use_launch_times(view);
    return view;
}

void parts_align(const struct case_result *base, const struct case_result *candidate,
                 struct case_result *views[2]) {
    if (!is_timed(base) || !is_timed(candidate))
        return;
    g_autoptr(json_t) members = base->role == ROLE_REST ? common_members(base, candidate) : NULL;
    if (members ? json_object_size(members) == 0 : !launches_vary(base, candidate))
        return;
    views[0] = view_of(base, members);
    views[1] = view_of(candidate, members);
    views[1]->pair = candidate->pair ? view_of(candidate->pair, members) : NULL;
}

bool parts_are_per_launch(const struct judged_case *judged) {
    return judged->base->viewed && judged->base->role != ROLE_REST;
}
