#include "judge/parts.h"

#include "store/kin.h"
#include "store/launches.h"
#include "util/text.h"

#include <math.h>

struct case_result *parts_find_forerunner(const struct results *base,
                                          const struct results *candidate, const char *name) {
    const struct case_result *result = results_find(candidate, name);
    const struct case_result *namesake = results_find(base, name);
    if (!result || !result->kin || (namesake && json_equal(result->kin, namesake->kin)))
        return NULL;
    g_autoptr(GArray) positions = results_find_kin(base, result->kin);
    ARRAY_FOREACH (guint, position, positions) {
        struct case_result *entry = results_case(base, *position);
        if (kin_succeeds(result->kin, entry->kin,
                         namesake || results_find(candidate, entry->name)) &&
            g_strcmp0(result->provenance.program, entry->provenance.program) == 0)
            return entry;
    }
    return NULL;
}

static bool is_one_sided(const struct judged_case *judged) {
    const struct case_result *base = judged->base, *candidate = judged->candidate;
    if (!case_is_incidental(candidate ? candidate : base) ||
        (candidate && candidate->status == CASE_FAILED))
        return false;
    return !case_has(base, MEASURE_TIME) || !case_has(candidate, MEASURE_TIME) ||
           (candidate->pair && candidate->pair->status == CASE_SKIPPED) ||
           judged->alignment.is_empty;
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

/* Otherwise the parent's own verdict says it all. */
static bool is_parent_on_both_sides(const struct comparison *comparison,
                                    const struct case_result *part) {
    return !part->parent || !g_str_has_prefix(part->name, part->parent) ||
           (case_has(results_find(comparison->base, part->parent), MEASURE_TIME) &&
            case_has(results_find(comparison->candidate, part->parent), MEASURE_TIME));
}

/* A kernel may be large enough for a case of its own on only one side. */
static bool is_in_a_rest(const struct results *side, const struct case_result *part) {
    g_autofree char *kernel = case_kernel(part);
    g_autofree char *name =
        g_strdup_printf("%.*srest", (int)(case_own_name(part) - part->name), part->name);
    return kernel && case_has_member(results_find(side, name), kernel);
}

void parts_sift(struct comparison *comparison) {
    enum { NOTE_LENGTH = 60 }; /* a library's kernels have names that fill a phone's screen */
    g_autoptr(GString) names = g_string_new(NULL);
    size_t unnamed = 0;
    for (guint i = 0; i < comparison->cases->len;) {
        const struct case_result *either = either_of(comparison_case(comparison, i));
        if (!is_one_sided(comparison_case(comparison, i))) {
            i++;
            continue;
        }
        if (!either->is_minor && !results_ending(comparison->candidate, either) &&
            is_parent_on_both_sides(comparison, either) &&
            !is_in_a_rest(comparison->base, either) &&
            !is_in_a_rest(comparison->candidate, either)) {
            if (names->len < NOTE_LENGTH)
                text_add_item(names, "; ", "%s", either->name);
            else
                unnamed++;
        }
        g_ptr_array_remove_index(comparison->cases, i);
    }
    sift_endings(comparison);
    if (unnamed)
        g_string_append_printf(names, "; and %zu more", unnamed);
    if (names->len)
        g_ptr_array_add(
            comparison->notes,
            g_strdup_printf("Left out, because only one side has them: %s.", names->str));
}

/* What is held to the wide margin is judged as well as anything is against another machine. */
static bool is_unjudged(const struct judged_case *judged) {
    return judged->verdict == VERDICT_UNRESOLVED &&
           !judged->measures[MEASURE_TIME].ruling.is_bounded;
}

/* A kernel stands for its own time. A range's is that of kernels too, and a copy's is not in it. */
static double unjudged_ns(const struct comparison *comparison, const struct judged_case *whole) {
    double ns = case_median(whole->candidate, MEASURE_TIME);
    for (size_t i = 0; i < comparison->cases->len; i++) {
        const struct judged_case *part = comparison_case(comparison, i);
        if (part->compared && !is_unjudged(part) &&
            g_strcmp0(part->candidate->parent, whole->name) == 0 && !part->candidate->host_bound &&
            !case_has(part->candidate, MEASURE_ELAPSED))
            ns -= case_median(case_unviewed(part->candidate), MEASURE_TIME);
    }
    return fmax(0, ns);
}

static bool is_whole(const struct judged_case *judged) {
    return judged->compared && !judged->candidate->parent &&
           case_has(judged->candidate, MEASURE_LAUNCHES);
}

double parts_unjudged_share(const struct comparison *comparison, const char *program) {
    double all_ns = 0, open_ns = 0;
    for (size_t i = 0; i < comparison->cases->len; i++) {
        const struct judged_case *judged = comparison_case(comparison, i);
        if (!is_whole(judged) || g_strcmp0(judged->candidate->provenance.program, program) != 0)
            continue;
        all_ns += case_median(judged->candidate, MEASURE_TIME);
        if (judged->measures[MEASURE_TIME].ruling.row == ROW_OPEN && is_unjudged(judged))
            open_ns += unjudged_ns(comparison, judged);
    }
    return all_ns ? open_ns / all_ns : 0;
}
