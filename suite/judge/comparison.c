#include "judge/comparison.h"

#include "judge/evidence.h"
#include "judge/parts.h"
#include "judge/pleas.h"
#include "store/identity.h"
#include "util/text.h"

#include <math.h>

const char *const comparison_mode_names[COMPARISON_MODES] = {"stored", "paired", "self-check"};

static void judged_case_free(void *data) {
    struct judged_case *judged = data;
    alignment_clear(&judged->alignment);
    g_free(judged->reason);
    g_free(judged->excuse);
    g_free(judged->repeats);
    g_free(judged->rerun);
    g_ptr_array_unref(judged->clues);
    array_release(judged->lines);
    g_free(judged);
}

struct comparison *comparison_empty(void) {
    struct comparison *comparison = g_new0(struct comparison, 1);
    comparison->gate_edits = g_ptr_array_new_with_free_func(g_free);
    comparison->cases = g_ptr_array_new_with_free_func(judged_case_free);
    comparison->notes = g_ptr_array_new_with_free_func(g_free);
    comparison->warnings = g_ptr_array_new_with_free_func(g_free);
    comparison->overall_change = NAN;
    return comparison;
}

void comparison_free(struct comparison *comparison) {
    if (!comparison)
        return;
    g_ptr_array_unref(comparison->gate_edits);
    g_ptr_array_unref(comparison->cases);
    g_ptr_array_unref(comparison->warnings);
    g_ptr_array_unref(comparison->notes);
    g_free(comparison->base_label);
    g_free(comparison->summary);
    g_free(comparison);
}

/* A rename loosens nothing, so it holds for as long as a base has the old name. */
struct case_result *comparison_find_base(const struct results *base,
                                         const struct results *candidate, const struct rules *rules,
                                         const char *name) {
    const char *former =
        declarations_name_in(rules->declarations, name, candidate->by_name, base->by_name);
    struct case_result *forerunner = parts_find_forerunner(base, candidate, name);
    if (!former || (forerunner && g_str_equal(former, name)))
        return forerunner;
    struct case_result *entry = results_find(base, former);
    return g_str_equal(former, name) && identity_is_other_test(entry, results_find(candidate, name))
               ? NULL
               : entry;
}

struct judged_case *comparison_add_case(struct comparison *comparison,
                                        const struct case_result *entry,
                                        const struct case_result *candidate) {
    struct judged_case *judged = g_new0(struct judged_case, 1);
    judged->alignment = alignment_of(entry, candidate);
    struct case_result *const *views = judged->alignment.views;
    judged->name = (candidate ? candidate : entry)->name;
    judged->base = judged->entry = views[0] ? views[0] : entry;
    judged->candidate = views[1] ? views[1] : candidate;
    judged->clues = g_ptr_array_new_with_free_func(g_free);
    judged->lead = &judged->measures[MEASURE_TIME];
    for (enum measure measure = 0; measure < MEASURES; measure++)
        judged->measures[measure].measure = measure;
    g_ptr_array_add(comparison->cases, judged);
    return judged;
}

/* A baseline can hold the cases of several sources. One that an option chose, on either side, and
 * of which this run has no case at all, was not asked for. */
static bool is_of_other_source(const struct case_result *entry, const struct results *candidate,
                               GHashTable *sources_met) {
    const char *source = entry->provenance.source;
    const char *own =
        candidate->cases->len ? results_case(candidate, 0)->provenance.source : PROJECT_SOURCE;
    return source && own && !g_str_equal(source, own) &&
           !g_hash_table_contains(sources_met, source);
}

/* The sources of the base's cases that this run has too. */
static GHashTable *find_sources_met(const struct comparison *comparison, GHashTable *partnered) {
    GHashTable *sources = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < comparison->base->cases->len; i++) {
        const struct case_result *result = results_case(comparison->base, i);
        if (result->provenance.source &&
            (g_hash_table_contains(partnered, result) ||
             json_object_get(comparison->candidate->unchanged, result->name)))
            g_hash_table_add(sources, result->provenance.source);
    }
    return sources;
}

static void add_unpartnered(struct comparison *comparison, const struct rules *rules,
                            GHashTable *partnered) {
    g_autoptr(GHashTable) sources_met = find_sources_met(comparison, partnered);
    size_t foreign = 0;
    for (size_t i = 0; i < comparison->base->cases->len; i++) {
        const struct case_result *result = results_case(comparison->base, i);
        if (g_hash_table_contains(partnered, result) ||
            json_object_get(comparison->candidate->deleted, result->name) ||
            !rules_cover(rules, comparison->candidate, result->name))
            continue;
        if (is_of_other_source(result, comparison->candidate, sources_met))
            foreign++;
        else
            comparison_add_case(comparison, result, NULL);
    }
    if (foreign)
        g_ptr_array_add(comparison->notes,
                        g_strdup_printf("Left out: %zu case%s that the base has from another "
                                        "--load or command.",
                                        foreign, plural(foreign)));
}

/* Like a pair, it belongs to the base that it was measured for. A new test has no other. */
static const struct case_result *harnessed_for(const struct comparison *comparison,
                                               const struct case_result *entry,
                                               const struct case_result *result) {
    g_autofree char *digest = entry && result->harnessed ? case_digest(entry) : NULL;
    bool is_its =
        comparison->mode == MODE_PAIRED || g_strcmp0(digest, result->pair_stands_for) == 0;
    return is_its && case_has(result->harnessed, MEASURE_TIME) ? result->harnessed : NULL;
}

static void pair_cases(struct comparison *comparison, const struct rules *rules) {
    const struct results *base = comparison->base, *candidate = comparison->candidate;
    g_autoptr(GHashTable) partnered = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < candidate->cases->len; i++) {
        const struct case_result *result = results_case(candidate, i);
        struct case_result *partner = comparison_find_base(base, candidate, rules, result->name);
        g_hash_table_add(partnered, partner);
        const struct case_result *harnessed = harnessed_for(comparison, partner, result);
        if (!name_matches_any(rules->filters, result->name))
            continue;
        struct judged_case *judged =
            comparison_add_case(comparison, harnessed ? harnessed : partner, result);
        judged->is_harnessed = harnessed;
        judged->is_first_seen = !partner;
    }
    add_unpartnered(comparison, rules, partnered);
}

double ruling_loss(const struct ruling *ruling) {
    const struct finding *finding = &ruling->finding;
    bool is_in_far_rounds = (finding->is_intermittent || finding->far.alarming) &&
                            finding->measured.low <= ruling->limit;
    return fmax(finding->measured.value, is_in_far_rounds ? finding->far.size : -1);
}

static bool is_worse(const struct judged_measure *one, const struct judged_measure *other) {
    if (one->status != other->status)
        return exit_status_worse(one->status, other->status) == one->status;
    return one->ruling.verdict < other->ruling.verdict;
}

/* Each time in the table of measures includes those before it. */
static bool takes_longer_in_all(const struct judged_case *judged) {
    for (enum measure later = judged->lead->measure + 1; later < MEASURES; later++)
        if (measure_is_time(later) && judged->measures[later].ruling.finding.measured.value > 0)
            return true;
    return false;
}

static void try_case(const struct comparison *comparison, const struct rules *rules,
                     struct judged_case *judged) {
    evidence_weigh(comparison, rules->settings, judged);
    for (enum measure measure = 0; measure < MEASURES; measure++) {
        struct judged_measure *weighed = &judged->measures[measure];
        if (!weighed->is_judged)
            continue;
        pleas_hear(comparison, rules, judged, weighed);
        judged->lead = is_worse(weighed, judged->lead) ? weighed : judged->lead;
    }
    judged->base = judged->compared ? judged->lead->base : judged->entry;
    judged->status = judged->lead->status;
    judged->verdict = judged->lead->ruling.verdict;
    if (judged->verdict == VERDICT_FASTER &&
        (takes_longer_in_all(judged) ||
         (judged->alignment.shares_less && judged->candidate->parent)))
        judged->verdict = VERDICT_SAME;
    if (judged->standing == STANDING_BASE_UNMEASURED && judged->status == EXIT_PASSED)
        judged->verdict = VERDICT_NEW;
    if (judged->is_harnessed &&
        judged->verdict >= (judged->is_first_seen ? VERDICT_FASTER : VERDICT_SAME))
        judged->verdict = VERDICT_NEW;
}

/* The two files of a paired run can be compared again. */
static enum comparison_mode mode_of(const struct results *base, const struct results *candidate,
                                    const struct rules *rules) {
    if (rules->mode != MODE_STORED || !candidate->pairing ||
        g_strcmp0(base->pairing, candidate->pairing) != 0)
        return rules->mode;
    return candidate->self_check ? MODE_SELF_CHECK : MODE_PAIRED;
}

struct comparison *comparison_draft(const struct results *base, const struct results *candidate,
                                    const struct rules *rules) {
    struct comparison *comparison = comparison_empty();
    comparison->base = base;
    comparison->candidate = candidate;
    comparison->mode = mode_of(base, candidate, rules);
    comparison->any_device = rules->any_device && comparison->mode == MODE_STORED;
    comparison->family = rules->left_out ? g_hash_table_size(rules->left_out) : 0;
    pair_cases(comparison, rules);
    parts_sift(comparison);
    for (size_t i = 0; i < comparison->cases->len; i++) {
        evidence_find_standing(comparison, comparison_case(comparison, i));
        comparison->family += comparison_case(comparison, i)->compared;
    }
    for (size_t i = 0; i < comparison->cases->len; i++)
        try_case(comparison, rules, comparison_case(comparison, i));
    return comparison;
}
