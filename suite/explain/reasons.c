/* Why a case got its row of the table, and what to do about it. */
#include "explain/account.h"

#include "judge/evidence.h"
#include "store/identity.h"
#include "store/software_changes.h"
#include "util/advice.h"
#include "util/text.h"

#define say(reason, ...) text_add_item(reason, "; ", __VA_ARGS__)

static const char *message_of(const struct case_result *result) {
    return result->message ? result->message : "no message was recorded";
}

static const char *timer_of(const struct case_result *result) {
    return result->provenance.timer ? result->provenance.timer : "events";
}

static const char *rests_of(const struct case_result *result) {
    return result->provenance.rested ? " with rests" : "";
}

#define OR_DECLARE_REPAIR ", or declare in " DECLARATIONS_FILE " that this change repairs it"

static void say_cut_short(GString *reason, const struct judged_case *judged) {
    const struct launches *before = &judged->alignment.loop[0], *after = before + 1;
    g_autofree char *was = text_duration(before->ns / before->count);
    g_autofree char *is = text_duration(after->ns / after->count);
    say(reason,
        "its launches fell from %.0f to %.0f while each went from %s to %s, as in a loop that runs "
        "for a fixed time; give that loop a fixed count, or declare it slower in " DECLARATIONS_FILE
        " if each launch now does more",
        before->count, after->count, was, is);
}

static void say_unmeasured(GString *reason, const struct comparison *comparison,
                           const struct judged_case *judged) {
    const struct case_result *entry = judged->entry, *candidate = judged->candidate;
    if (judged->standing == STANDING_INTERRUPTED)
        say(reason, "%s; run it again", json_text(comparison->candidate->unmeasured, judged->name));
    else if (judged->standing == STANDING_OTHER_MODEL)
        say(reason, "the base is from another device model");
    else if (judged->standing == STANDING_OTHER_TIMER)
        say(reason,
            "it was timed by '%s'%s and the base by '%s'%s, which cannot be compared; run %s",
            timer_of(candidate), rests_of(candidate), timer_of(entry), rests_of(entry),
            advise(ADVICE_BASELINE));
    else if (judged->standing == STANDING_CUT_SHORT)
        say_cut_short(reason, judged);
    else if (judged->standing == STANDING_PAIR_UNMEASURED)
        say(reason,
            "the baseline's code did not run it here: %s; give that code what it "
            "needs" OR_DECLARE_REPAIR,
            candidate->pair->message ? candidate->pair->message : "it has another problem");
    else if (comparison->mode == MODE_STORED)
        say(reason, "the baseline could not measure it: %s; run %s" OR_DECLARE_REPAIR,
            evidence_base_obstacle(comparison, judged), advise(ADVICE_BASELINE));
    else
        say(reason, "the base did not run it: %s; give the base what it needs" OR_DECLARE_REPAIR,
            evidence_base_obstacle(comparison, judged));
}

static void say_standing(GString *reason, const struct comparison *comparison,
                         const struct judged_case *judged) {
    const struct case_result *entry = judged->entry, *candidate = judged->candidate;
    switch (judged->standing) {
    case STANDING_FAILED:
    case STANDING_SKIPPED:
        say(reason, "%s",
            message_of(candidate ? candidate : results_ending(comparison->candidate, entry)));
        break;
    case STANDING_MISSING:
        say(reason, "the base has it and this run does not; if that is meant, declare the removal "
                    "or rename in " DECLARATIONS_FILE);
        break;
    case STANDING_NOW_SKIPPED:
        say(reason, "it ran in the base, and is now skipped: %s", message_of(candidate));
        break;
    case STANDING_NEW: say(reason, "the base has no such case"); break;
    case STANDING_BASE_WRONG:
        say(reason, "in the base, its output is wrong: %s", message_of(entry));
        break;
    case STANDING_OTHER_PROBLEM:
        say(reason, "its problem changed from \"%s\" to \"%s\", so its speed was not judged",
            entry->problem, candidate->problem);
        break;
    default: say_unmeasured(reason, comparison, judged);
    }
}

/* The table's row is about `time` unless it says otherwise. */
static char *name_figures(const struct judged_case *judged, const struct judged_measure *weighed) {
    enum measure measure = weighed->measure;
    if (measure == MEASURE_TIME)
        return g_strdup("");
    g_autofree char *before = measure_text(measure, case_median(weighed->base, measure));
    g_autofree char *after = measure_text(measure, case_median(judged->candidate, measure));
    const char *kind = measure == MEASURE_MEMORY ? case_memory_kind(judged->candidate) : NULL;
    return g_strdup_printf("%s %s -> %s%s%s: ", measure_kinds[measure].name, before, after,
                           kind ? " " : "", kind ? kind : "");
}

static void say_loss(GString *reason, const struct judged_case *judged,
                     const struct judged_measure *weighed) {
    const struct finding *finding = &weighed->ruling.finding;
    g_autofree char *figures = name_figures(judged, weighed);
    g_autofree char *change = measure_change_text(
        weighed->measure, case_median(weighed->base, weighed->measure),
        case_median(judged->candidate, weighed->measure), ruling_loss(&weighed->ruling));
    g_autofree char *margin = measure_margin_text(
        weighed->measure, case_median(weighed->base, weighed->measure), weighed->ruling.limit);
    if (finding->is_intermittent && finding->measured.low <= weighed->ruling.limit)
        say(reason,
            "%ssome processes are slow: %zu of %u rounds by about %s, against %zu of %u in the "
            "base",
            figures, finding->far.candidate, judged->candidate->rounds->len, change,
            finding->far.base, weighed->base->rounds->len);
    else if (measure_kinds[weighed->measure].threshold == THRESHOLD_ANY)
        say(reason, "%sthat many more is a loss", figures);
    else
        say(reason, "%s%s is beyond its margin of %s", figures, change, margin);
}

static void say_away(GString *reason, const struct judged_case *judged, double limit) {
    const struct case_result *entry = judged->entry;
    g_autofree char *drift = clues_describe_drift(entry, judged->candidate);
    bool is_other_method = entry->provenance.method != judged->candidate->provenance.method;
    const char *other = is_other_method     ? "version of the method"
                        : entry->host_bound ? "host"
                                            : "card";
    if (drift)
        say(reason,
            "the machine is not as it was for the base (%s), which can move a case by %.3g%%",
            drift, 100 * limit);
    else
        say(reason, "the base is from another %s, which can move a case by %.3g%%", other,
            100 * limit);
}

static void say_doubt(GString *reason, const struct comparison *comparison,
                      const struct judged_case *judged) {
    const struct ruling *ruling = &judged->lead->ruling;
    const struct finding *finding = &ruling->finding;
    const struct case_result *base = judged->base, *candidate = judged->candidate;
    const char *disturbed = candidate->disturbed ? candidate->disturbed : base->disturbed;
    unsigned rounds = candidate->rounds->len, base_rounds = base->rounds->len;
    g_autofree char *figures = name_figures(judged, judged->lead);
    if (disturbed)
        say(reason, "the machine stayed disturbed: %s; run again when it is quiet", disturbed);
    else if (ruling->row == ROW_SAME_CODE_IN_DOUBT)
        say(reason, "its code is the base's, so this change is put down to the machine");
    else if (!finding->measured.confident)
        say(reason, "%u against %u round%s is too few to tell; %zu a side are needed", rounds,
            base_rounds, plural(base_rounds),
            finding_rounds_needed(0, comparison->family, candidate->looks));
    else if (finding->far.open && finding->measured.value <= ruling->limit)
        say(reason,
            "%s%zu of %u rounds lay far above the usual, against %zu of %u in the base, so some "
            "processes may be slow; more rounds would tell",
            figures, finding->far.candidate, rounds, finding->far.base, base_rounds);
    else if (ruling->is_away)
        say_away(reason, judged, ruling->limit);
    else
        say(reason,
            "%s%u rounds rule out only a %s above %.1f%%, and its margin is %.3g%%; more rounds "
            "or a quieter machine would settle it",
            figures, rounds, measure_is_time(judged->lead->measure) ? "slowdown" : "rise",
            100 * finding->measured.high, 100 * ruling->limit);
    if (ruling->row == ROW_LOOKS_WORSE)
        say(reason, "%s, so it cannot pass",
            ruling->is_away ? "its code changed and could not be paired" : "it looks slower");
}

static void say_cleared(GString *reason, const struct comparison *comparison,
                        const struct judged_case *judged) {
    const struct ruling *ruling = &judged->lead->ruling;
    if (judged->verdict == VERDICT_FASTER && comparison->mode == MODE_STORED &&
        !comparison->any_device)
        say(reason, "the baseline is stale; %s locks in the gain", advise(ADVICE_BASELINE));
    else if (ruling->row == ROW_CLEARED && ruling->is_away)
        say(reason,
            "the machine is not as it was for the base, so only a slowdown of %.3g%% is ruled out",
            100 * ruling->limit);
}

static void name_software(GString *reason, const struct comparison *comparison,
                          const struct judged_case *judged) {
    char *tools = identity_software_change(comparison->base, judged->entry, comparison->candidate,
                                           judged->candidate);
    g_autoptr(GPtrArray) changes = g_ptr_array_new_with_free_func(g_free);
    if (tools)
        g_ptr_array_add(changes, tools);
    software_list_changes(judged->entry, judged->candidate, changes);
    g_ptr_array_add(changes, NULL);
    g_autofree char *change = changes->len > 1 ? g_strjoinv(", ", (char **)changes->pdata) : NULL;
    if (judged->lead->ruling.row == ROW_FAR_FROM_STORED &&
        case_has(evidence_pair(judged), judged->lead->measure))
        say(reason, "the baseline's own code is as slow here, so the cause is outside it");
    if (change)
        say(reason,
            "the baseline predates a change (%s): judge the code alone with %s, or accept the "
            "change with %s",
            change, advise(ADVICE_PAIR), advise(ADVICE_BASELINE));
}

/* A time that rose as much as the lead did says nothing more. */
static bool echoes(const struct judged_measure *other, const struct judged_measure *lead) {
    return measure_is_time(other->measure) && measure_is_time(lead->measure) &&
           other->change.value <= lead->change.value + other->ruling.limit;
}

static void say_measures(GString *reason, const struct comparison *comparison,
                         const struct judged_case *judged) {
    if (judged->verdict == VERDICT_UNRESOLVED)
        say_doubt(reason, comparison, judged);
    else if (verdict_is_loss(judged->verdict))
        say_loss(reason, judged, judged->lead);
    else
        say_cleared(reason, comparison, judged);
    for (enum measure measure = 0; measure < MEASURES; measure++) {
        const struct judged_measure *other = &judged->measures[measure];
        if (other != judged->lead && other->is_judged && verdict_is_loss(other->ruling.verdict) &&
            !echoes(other, judged->lead))
            say_loss(reason, judged, other);
    }
    if (judged->status != EXIT_PASSED && !judged->lead->ruling.is_by_pair)
        name_software(reason, comparison, judged);
}

static void say_plea(GString *reason, const struct comparison *comparison,
                     struct judged_case *judged) {
    const struct judged_measure *lead = judged->lead;
    g_autofree char *line = lead->declaration ? declaration_describe(lead->declaration) : NULL;
    if (lead->plea == PLEA_DECLARED)
        judged->excuse = g_strconcat("declared: ", line, NULL);
    else if (lead->plea == PLEA_WARNS)
        judged->excuse = g_strdup("the settings make this case warn only");
    else if (lead->plea == PLEA_NO_TARGET)
        say(reason, "its declaration excuses nothing without a target branch");
    else if (lead->plea == PLEA_EXCEEDED && lead->declaration)
        say(reason, "that is more than the %g%% declared", 100 * lead->declaration->up_to);
    else if (lead->plea == PLEA_MERGED)
        say(reason, "its declaration is merged and no longer applies: %s%s",
            comparison->mode == MODE_STORED ? "bring the baseline up to date with "
                                            : "declare this change anew",
            comparison->mode == MODE_STORED ? advise(ADVICE_BASELINE) : "");
}

void reasons_give(const struct comparison *comparison, struct judged_case *judged) {
    g_autofree char *beginning = judged->reason;
    GString *reason = g_string_new(beginning);
    if (judged->repeats)
        say(reason, "it is part of the finding on %s", judged->repeats);
    else if (judged->is_harnessed && judged->is_first_seen && judged->verdict == VERDICT_NEW)
        say(reason, "the base lacks this test, and its code does no better in it");
    else if (judged->is_harnessed && judged->verdict == VERDICT_NEW)
        say(reason, "its harness changed, and under the new one the base's code does no better");
    else if (judged->standing == STANDING_COMPARABLE)
        say_measures(reason, comparison, judged);
    else
        say_standing(reason, comparison, judged);
    if (judged->is_harnessed && judged->verdict != VERDICT_NEW)
        say(reason, "both sides ran the new harness");
    if (!judged->repeats)
        say_plea(reason, comparison, judged);
    judged->reason = g_string_free(reason, FALSE);
}
