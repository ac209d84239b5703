#include "explain/account.h"

#include "explain/lines.h"
#include "judge/evidence.h"
#include "util/text.h"

#include <math.h>

static void estimate_change(const struct judged_case *judged, struct judged_measure *weighed) {
    size_t base_count = weighed->base->rounds->len, count = judged->candidate->rounds->len;
    double offset = evidence_offset(judged, weighed->measure);
    g_autofree double *before = evidence_values(weighed->base, weighed->measure, offset);
    g_autofree double *after = evidence_values(judged->candidate, weighed->measure, offset);
    weighed->change = hodges_lehmann_change(before, base_count, after, count, USUAL_TAIL);
    weighed->p_value = mann_whitney(before, base_count, after, count).p_two_sided;
}

static void account_for(const struct comparison *comparison, const struct rules *rules,
                        struct judged_case *judged) {
    const struct judged_measure *lead = judged->lead;
    for (enum measure measure = 0; measure < MEASURES; measure++)
        if (judged->measures[measure].base)
            estimate_change(judged, &judged->measures[measure]);
    reasons_give(comparison, judged);
    lines_gather(judged);
    if (judged->compared && judged->verdict != VERDICT_SAME && !judged->repeats &&
        lead->ruling.basis != BASIS_IDENTICAL &&
        (fabs(lead->change.value) > lead->ruling.limit || judged->status != EXIT_PASSED))
        clues_gather(comparison, judged);
    if (judged->status != EXIT_PASSED && judged->candidate && rules->rerun_prefix) {
        g_autofree char *word = text_shell_word(judged->name);
        judged->rerun = g_strconcat(rules->rerun_prefix, word, NULL);
    }
}

static int worst_first(const void *left, const void *right) {
    const struct judged_case *one = *(struct judged_case *const *)left;
    const struct judged_case *other = *(struct judged_case *const *)right;
    double changes[] = {one->lead->change.value, other->lead->change.value};
    if ((one->status == EXIT_PASSED) != (other->status == EXIT_PASSED))
        return one->status == EXIT_PASSED ? 1 : -1;
    if (!one->repeats != !other->repeats && one->verdict == other->verdict)
        return one->repeats ? 1 : -1;
    if (one->verdict != other->verdict)
        return (int)one->verdict - (int)other->verdict;
    return changes[0] != changes[1] ? (changes[0] < changes[1]) - (changes[0] > changes[1])
                                    : strcmp(one->name, other->name);
}

static double overall_change(const struct comparison *comparison) {
    double log_sum = 0, compared = 0;
    for (size_t i = 0; i < comparison->cases->len; i++) {
        const struct judged_case *judged = comparison_case(comparison, i);
        log_sum += log1p(judged->measures[MEASURE_TIME].change.value);
        compared += judged->compared;
    }
    return compared ? expm1(log_sum / compared) : NAN;
}

/* One line for each harness. */
static void list_harness_edits(struct comparison *comparison) {
    enum { MOST_NAMED = 5 };
    g_autoptr(json_t) by_harness = json_object();
    for (size_t i = 0; i < comparison->cases->len; i++) {
        const struct judged_case *judged = comparison_case(comparison, i);
        const char *harness =
            judged->is_harnessed && !judged->is_first_seen && judged->status == EXIT_PASSED
                ? judged->candidate->harness
                : NULL;
        if (harness && !json_object_get(by_harness, harness))
            json_object_set_new_nocheck(by_harness, harness, json_array());
        if (harness)
            json_array_append_new(json_object_get(by_harness, harness), text_to_json(judged->name));
    }
    const char *harness;
    json_t *names;
    json_object_foreach (by_harness, harness, names) {
        GString *line = g_string_new(NULL);
        size_t count = json_array_size(names);
        g_string_printf(line, "harness edited: %s, so both sides ran it for ", harness);
        for (size_t i = 0; i < MIN(count, MOST_NAMED); i++)
            g_string_append_printf(line, "%s%s", i ? ", " : "",
                                   json_string_value(json_array_get(names, i)));
        if (count > MOST_NAMED)
            g_string_append_printf(line, " and %zu more", count - MOST_NAMED);
        g_ptr_array_add(comparison->gate_edits, g_string_free(line, FALSE));
    }
}

static void list_deleted_tests(struct comparison *comparison, const struct rules *rules) {
    const char *name;
    json_t *mark;
    json_object_foreach (comparison->candidate->deleted, name, mark)
        if (results_find(comparison->base, name) && name_matches_any(rules->filters, name))
            g_ptr_array_add(comparison->gate_edits,
                            g_strconcat("test deleted: ", name,
                                        results_find(comparison->candidate, name)
                                            ? ", whose name has passed to another"
                                            : NULL,
                                        NULL));
}

static void *copy_line(const void *line, G_GNUC_UNUSED void *data) {
    return g_strdup(line);
}

struct comparison *comparison_new(const struct results *base, const struct results *candidate,
                                  const struct rules *rules) {
    struct comparison *comparison = comparison_draft(base, candidate, rules);
    comparison->base_label = g_strdup(rules->base_label);
    g_ptr_array_extend(comparison->gate_edits, rules->gate_edits, copy_line, NULL);
    g_ptr_array_extend(comparison->notes, rules->notes, copy_line, NULL);
    findings_group(comparison);
    for (size_t i = 0; i < comparison->cases->len; i++)
        account_for(comparison, rules, comparison_case(comparison, i));
    g_ptr_array_sort(comparison->cases, worst_first);
    comparison->overall_change = overall_change(comparison);
    list_harness_edits(comparison);
    list_deleted_tests(comparison, rules);
    accuracy_review(comparison);
    remarks_add(comparison, rules);
    comparison_conclude(comparison, rules);
    comparison->summary = remarks_summarise(comparison);
    return comparison;
}

struct comparison *comparison_from_error(const char *message) {
    struct comparison *comparison = comparison_empty();
    g_ptr_array_add(comparison->notes, g_strdup(message));
    comparison->status = EXIT_UNJUDGED;
    comparison->summary = remarks_summarise(comparison);
    return comparison;
}
