#include "judge/judge_case.h"

#include "util/text.h"

#include <math.h>

const char *const verdict_names[VERDICTS] = {"failed",     "missing", "slower", "new",
                                             "unresolved", "skipped", "faster", "same"};
const char *const comparison_mode_names[COMPARISON_MODES] = {"stored", "paired", "self-check"};

static void judged_case_free(void *data) {
    struct judged_case *judged = data;
    g_free(judged->reason);
    g_free(judged->excuse);
    g_free(judged->rerun);
    g_ptr_array_unref(judged->clues);
    g_free(judged);
}

struct comparison *comparison_empty(void) {
    struct comparison *comparison = g_new0(struct comparison, 1);
    comparison->gate_edits = g_ptr_array_new_with_free_func(g_free);
    comparison->cases = g_ptr_array_new_with_free_func(judged_case_free);
    comparison->notes = g_ptr_array_new_with_free_func(g_free);
    comparison->overall_change = NAN;
    return comparison;
}

void comparison_free(struct comparison *comparison) {
    if (!comparison)
        return;
    g_ptr_array_unref(comparison->gate_edits);
    g_ptr_array_unref(comparison->cases);
    g_ptr_array_unref(comparison->notes);
    g_free(comparison->base_label);
    g_free(comparison->summary);
    g_free(comparison);
}

/* A rename loosens nothing, so it holds for as long as a base has the old name. */
const struct case_result *comparison_find_base(const struct results *base,
                                               const struct results *candidate,
                                               const struct rules *rules, const char *name) {
    for (size_t step = 0; step <= rules->declarations->len; step++) {
        if (results_find(base, name))
            return results_find(base, name);
        name = declarations_former_name(rules->declarations, name);
        if (!name || results_find(candidate, name))
            break;
    }
    return NULL;
}

struct judged_case *comparison_add_case(struct comparison *comparison,
                                        const struct case_result *base,
                                        const struct case_result *candidate) {
    struct judged_case judged = {.name = (candidate ? candidate : base)->name,
                                 .base = base,
                                 .candidate = candidate,
                                 .clues = g_ptr_array_new_with_free_func(g_free)};
    g_ptr_array_add(comparison->cases, g_memdup2(&judged, sizeof judged));
    return comparison_case(comparison, comparison->cases->len - 1);
}

static bool is_left_out(const struct rules *rules, const char *name) {
    const struct declaration *rename =
        declarations_find(rules->declarations, DECLARED_RENAMED, name);
    return rules->left_out && (g_hash_table_contains(rules->left_out, name) ||
                               (rename && g_hash_table_contains(rules->left_out, rename->to)));
}

static void pair_cases(struct comparison *comparison, const struct rules *rules) {
    const struct results *base = comparison->base, *candidate = comparison->candidate;
    g_autoptr(GHashTable) partnered = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < candidate->cases->len; i++) {
        const struct case_result *result = results_case(candidate, i);
        const struct case_result *partner =
            comparison_find_base(base, candidate, rules, result->name);
        g_hash_table_add(partnered, (void *)partner);
        if (name_matches_any(rules->filters, result->name))
            comparison_add_case(comparison, partner, result);
    }
    for (size_t i = 0; i < base->cases->len; i++) {
        const struct case_result *result = results_case(base, i);
        if (!g_hash_table_contains(partnered, result) &&
            name_matches_any(rules->filters, result->name) && !is_left_out(rules, result->name))
            comparison_add_case(comparison, result, NULL);
    }
}

static struct evidence gather_evidence(const struct judged_case *judged,
                                       enum comparison_mode mode) {
    struct evidence evidence = {.base = case_round_medians(judged->base),
                                .candidate = case_round_medians(judged->candidate),
                                .base_count = judged->base->rounds->len,
                                .candidate_count = judged->candidate->rounds->len,
                                .margin = judged->margin,
                                .round_slowdowns = drift_by_round(judged),
                                .looks = judged->candidate->looks,
                                .confirm_from = judged->candidate->confirm_from};
    if (mode == MODE_STORED) /* alternation gives both sides the same machine */
        drift_weigh(judged, &evidence);
    return evidence;
}

static void judge_family(const struct trial *trial, GPtrArray *family) {
    g_autofree struct evidence *evidence = g_new(struct evidence, family->len);
    g_autofree struct finding *findings = g_new(struct finding, family->len);
    for (size_t i = 0; i < family->len; i++)
        evidence[i] = gather_evidence(g_ptr_array_index(family, i), trial->mode);
    verdicts_draw(evidence, findings, family->len);
    for (size_t i = 0; i < family->len; i++) {
        struct judged_case *judged = g_ptr_array_index(family, i);
        judged->finding = findings[i];
        judge_speed(trial, judged);
        if (judged->verdict != VERDICT_SAME && fabs(findings[i].change.value) > judged->margin)
            clues_gather(trial, judged);
        g_free((void *)evidence[i].base);
        g_free((void *)evidence[i].candidate);
        g_free((void *)evidence[i].round_slowdowns);
    }
}

static int worst_first(const void *left, const void *right) {
    const struct judged_case *one = *(struct judged_case *const *)left;
    const struct judged_case *other = *(struct judged_case *const *)right;
    double changes[] = {one->finding.change.value, other->finding.change.value};
    if ((one->status == EXIT_PASSED) != (other->status == EXIT_PASSED))
        return one->status == EXIT_PASSED ? 1 : -1;
    if (one->verdict != other->verdict)
        return (int)one->verdict - (int)other->verdict;
    return changes[0] != changes[1] ? (changes[0] < changes[1]) - (changes[0] > changes[1])
                                    : strcmp(one->name, other->name);
}

G_GNUC_PRINTF(2, 3)
static void cannot_judge(struct comparison *comparison, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(comparison->notes, g_strdup_vprintf(format, arguments));
    va_end(arguments);
    comparison->status = MAX(comparison->status, EXIT_UNJUDGED);
}

static void require_enough_rounds(struct comparison *comparison, const GPtrArray *family) {
    const struct judged_case *judged = NULL;
    for (size_t i = 0; i < family->len; i++) {
        judged = g_ptr_array_index(family, i);
        if (judged->finding.could_be_slower || judged->candidate->disturbed)
            return;
    }
    if (!judged)
        return;
    unsigned base_rounds = judged->base->rounds->len;
    size_t each = verdict_rounds_needed(0, family->len, judged->candidate->looks);
    size_t more = verdict_rounds_needed(base_rounds, family->len, judged->candidate->looks);
    g_autofree char *otherwise =
        more && more < each ? g_strdup_printf(", or %zu against the base's %u", more, base_rounds)
                            : g_strdup("");
    cannot_judge(comparison,
                 "Too few rounds for any of %u case%s to be found slower: %zu rounds a side are "
                 "needed%s.",
                 family->len, plural(family->len), each, otherwise);
}

static void tally(struct comparison *comparison, const struct rules *rules) {
    double log_sum = 0, compared = 0;
    for (size_t i = 0; i < comparison->cases->len; i++) {
        struct judged_case *judged = comparison_case(comparison, i);
        g_autofree char *word = text_shell_word(judged->name);
        comparison->counts[judged->verdict]++;
        comparison->status = MAX(comparison->status, judged->status);
        log_sum += judged->compared ? log1p(judged->finding.change.value) : 0;
        compared += judged->compared;
        if (judged->status != EXIT_PASSED && judged->candidate && rules->rerun_prefix)
            judged->rerun = g_strconcat(rules->rerun_prefix, word, NULL);
    }
    const size_t *counts = comparison->counts;
    comparison->overall_change = compared ? expm1(log_sum / compared) : NAN;
    comparison->judged = comparison->cases->len - counts[VERDICT_NEW] - counts[VERDICT_UNRESOLVED] -
                         counts[VERDICT_SKIPPED];
}

/* A declared removal is no evidence that anything works. */
static void require_a_verdict(struct comparison *comparison) {
    if (comparison->cases->len == 0)
        cannot_judge(comparison, "No case is on either side, or matches the filter.");
    else if (comparison->judged == comparison->counts[VERDICT_MISSING] &&
             comparison->status == EXIT_PASSED)
        cannot_judge(comparison, "No case could be judged; each one's reason says why.");
}

static char *summarise(const struct comparison *comparison) {
    static const char *const headlines[] = {"Passed", "Slower", "Could not judge", "Failed"};
    GString *line = g_string_new(NULL);
    const char *separator = " (";
    g_string_printf(line, "%s: %zu of %u case%s judged", headlines[comparison->status],
                    comparison->judged, comparison->cases->len, plural(comparison->cases->len));
    for (int verdict = 0; verdict < VERDICTS; verdict++)
        if (comparison->counts[verdict]) {
            g_string_append_printf(line, "%s%zu %s", separator, comparison->counts[verdict],
                                   verdict_names[verdict]);
            separator = ", ";
        }
    g_string_append(line, comparison->cases->len ? ")." : ".");
    if (comparison->mode == MODE_SELF_CHECK)
        g_string_append(line, " This was only a self-check: run `make baseline`.");
    if (comparison->candidate && results_tested_no_gpu(comparison->candidate))
        g_string_append(line, " " NO_GPU_TESTED);
    return g_string_free(line, FALSE);
}

static void *copy_line(const void *line, G_GNUC_UNUSED void *data) {
    return g_strdup(line);
}

struct comparison *comparison_new(const struct results *base, const struct results *candidate,
                                  const struct rules *rules) {
    struct comparison *comparison = comparison_empty();
    comparison->base = base;
    comparison->candidate = candidate;
    comparison->mode = rules->mode;
    if (rules->mode == MODE_STORED && json_is_true(json_object_get(candidate->extras, "paired")) &&
        g_strcmp0(base->time, candidate->time) == 0)
        comparison->mode = MODE_PAIRED; /* the two files of a paired run, compared again */
    comparison->base_label = g_strdup(rules->base_label);
    g_ptr_array_extend(comparison->gate_edits, rules->gate_edits, copy_line, NULL);
    g_ptr_array_extend(comparison->notes, rules->notes, copy_line, NULL);
    pair_cases(comparison, rules);

    struct trial trial = {base, candidate, rules, comparison->mode,
                          .other_device =
                              !rules->any_device &&
                              machine_is_other_model(&base->machine, &candidate->machine)};
    g_autoptr(GPtrArray) family = g_ptr_array_new();
    for (size_t i = 0; i < comparison->cases->len; i++) {
        judge_standing(&trial, comparison_case(comparison, i));
        if (comparison_case(comparison, i)->compared)
            g_ptr_array_add(family, comparison_case(comparison, i));
    }
    trial.family = family->len;
    judge_family(&trial, family);
    g_ptr_array_sort(comparison->cases, worst_first);

    tally(comparison, rules);
    if (trial.other_device)
        cannot_judge(comparison,
                     "The base is from %s and this run from %s. Record a baseline for this "
                     "hardware with `make baseline`, or pass --any-device.",
                     base->machine.field[MACHINE_DEVICE], candidate->machine.field[MACHINE_DEVICE]);
    require_enough_rounds(comparison, family);
    require_a_verdict(comparison);
    comparison->summary = summarise(comparison);
    return comparison;
}

struct comparison *comparison_from_error(const char *message) {
    struct comparison *comparison = comparison_empty();
    cannot_judge(comparison, "%s", message);
    comparison->summary = summarise(comparison);
    return comparison;
}
