/* What the cases' verdicts make of the whole run. */
#include "judge/parts.h"

#include "util/advice.h"
#include "util/text.h"

G_GNUC_PRINTF(2, 3)
static void cannot_judge(struct comparison *comparison, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(comparison->notes, g_strdup_vprintf(format, arguments));
    va_end(arguments);
    comparison->status = exit_status_worse(comparison->status, EXIT_UNJUDGED);
}

static void require_enough_rounds(struct comparison *comparison, size_t family) {
    const struct judged_case *judged = NULL;
    for (size_t i = 0; i < comparison->cases->len; i++) {
        if (!comparison_case(comparison, i)->compared)
            continue;
        judged = comparison_case(comparison, i);
        if (judged->lead->ruling.finding.measured.confident ||
            judged->verdict != VERDICT_UNRESOLVED || judged->candidate->disturbed)
            return;
    }
    if (!judged)
        return;
    unsigned base_rounds = judged->base->rounds->len;
    size_t each = finding_rounds_needed(0, family, judged->candidate->looks);
    size_t more = finding_rounds_needed(base_rounds, family, judged->candidate->looks);
    g_autofree char *otherwise =
        more && more < each ? g_strdup_printf(", or %zu against the base's %u", more, base_rounds)
                            : g_strdup("");
    cannot_judge(comparison,
                 "Too few rounds for any of %zu case%s to be found slower: %zu rounds a side are "
                 "needed%s.",
                 family, plural(family), each, otherwise);
}

/* A case that is new by its harness was held against the base's code all the same. */
static void tally(struct comparison *comparison) {
    for (size_t i = 0; i < comparison->cases->len; i++) {
        const struct judged_case *judged = comparison_case(comparison, i);
        comparison->counts[judged->verdict]++;
        comparison->status = exit_status_worse(comparison->status, judged->status);
        comparison->judged +=
            judged->verdict == VERDICT_NEW
                ? judged->is_harnessed
                : judged->verdict != VERDICT_UNRESOLVED && judged->verdict != VERDICT_SKIPPED;
    }
}

/* A declared removal is no evidence that anything works, but an unchanged fingerprint is. */
static void require_a_verdict(struct comparison *comparison) {
    size_t unchanged = json_object_size(comparison->candidate->unchanged);
    size_t tried = comparison->judged - comparison->counts[VERDICT_MISSING];
    if (comparison->cases->len == 0 && !unchanged)
        cannot_judge(comparison, "No case is on either side, or matches the filter.");
    else if (tried == 0 && comparison->status == EXIT_PASSED &&
             (!unchanged || comparison->counts[VERDICT_UNRESOLVED]))
        cannot_judge(comparison, "No case could be judged; each one's reason says why.");
}

static void require_most_of_the_time(struct comparison *comparison) {
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < comparison->candidate->cases->len; i++) {
        char *program = results_case(comparison->candidate, i)->provenance.program;
        double share = g_hash_table_add(seen, program ? program : "")
                           ? parts_unjudged_share(comparison, program)
                           : 0;
        if (share > 0.5)
            cannot_judge(comparison,
                         "%.0f%% of the GPU time of %s could not be judged; raise --budget, or "
                         "make its work the same in every run.",
                         100 * share, program ? program : "the program");
    }
}

static void require_sanitizers(struct comparison *comparison) {
    size_t unchecked = 0;
    for (size_t i = 0; i < comparison->cases->len; i++) {
        const struct case_result *result = comparison_case(comparison, i)->candidate;
        unchecked += result && result->status == CASE_OK &&
                     (result->checks.outcomes[CHECK_MEMORY] == CHECK_INCOMPLETE ||
                      result->checks.outcomes[CHECK_RACES] == CHECK_INCOMPLETE);
    }
    if (unchecked)
        cannot_judge(
            comparison,
            "compute-sanitizer was due for %zu case%s that it did not check. It comes "
            "with the CUDA toolkit; mend what the warning names, or set `sanitize = none`.",
            unchecked, plural(unchecked));
}

/* A shard has only its share of the cases, and has checked its filters against them all. */
static void require_matches(struct comparison *comparison, const struct rules *rules) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < comparison->cases->len; i++)
        g_ptr_array_add(names, (char *)comparison_case(comparison, i)->name);
    const char *name;
    json_t *fingerprint;
    json_object_foreach (comparison->candidate->unchanged, name, fingerprint)
        g_ptr_array_add(names, (char *)name);
    g_ptr_array_add(names, NULL);
    g_autoptr(GError) flaw = NULL;
    if (!rules->left_out &&
        !filters_check(rules->filters, (const char *const *)names->pdata, &flaw)) {
        notice("%s", flaw->message);
        cannot_judge(comparison, "Not all was judged: %s.", flaw->message);
    }
}

void comparison_conclude(struct comparison *comparison, const struct rules *rules) {
    const struct results *candidate = comparison->candidate;
    const struct machine *before = &comparison->base->machine, *after = &candidate->machine;
    size_t unreached = json_object_size(candidate->unmeasured);
    tally(comparison);
    if (!rules->any_device && machine_is_other_model(before, after))
        cannot_judge(comparison,
                     "The base is from %s and this run from %s. Record a baseline for this "
                     "hardware with %s, or pass --any-device.",
                     before->field[MACHINE_DEVICE], after->field[MACHINE_DEVICE],
                     advise(ADVICE_BASELINE));
    if (candidate->partial && unreached) /* a case without a round may be wrong, even a new one */
        cannot_judge(comparison, "This run is partial: it was interrupted before %zu case%s.",
                     unreached, plural(unreached));
    require_matches(comparison, rules);
    require_enough_rounds(comparison, comparison->family);
    require_a_verdict(comparison);
    require_most_of_the_time(comparison);
    if (rules->needs_sanitizers)
        require_sanitizers(comparison);
}
