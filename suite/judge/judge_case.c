#include "judge/judge_case.h"

#include "util/text.h"

#include <math.h>

#define PAIRED_REMEDY "`make regress BASE=REV`"

G_GNUC_PRINTF(4, 5)
static void rule(struct judged_case *judged, enum verdict verdict, enum exit_status status,
                 const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    judged->verdict = verdict;
    judged->status = status;
    judged->reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
}

static void add_to_reason(struct judged_case *judged, char *more) {
    g_autofree char *before = judged->reason;
    judged->reason = g_strconcat(before, *before ? "; " : "", more, NULL);
    g_free(more);
}

/* A baseline records the declarations that it already reflects. */
static bool is_in_baseline(const struct trial *trial, const char *line) {
    const json_t *reflected = json_object_get(trial->base->extras, "declarations");
    for (size_t i = 0; i < json_array_size(reflected); i++)
        if (g_strcmp0(json_string_value(json_array_get(reflected, i)), line) == 0)
            return true;
    return false;
}

static void apply_declaration(const struct trial *trial, struct judged_case *judged,
                              enum declaration_kind kind) {
    const struct declaration *declaration =
        declarations_find(trial->rules->declarations, kind, judged->name);
    g_autofree char *line = declaration ? declaration_describe(declaration) : NULL;
    if (!declaration || is_in_baseline(trial, line))
        return;
    if (declaration->merged) {
        if (trial->mode == MODE_STORED)
            add_to_reason(judged, g_strdup("its declaration is merged and no longer applies: bring "
                                           "the baseline up to date with `make baseline`"));
    } else if (kind == DECLARED_SLOWER && judged->finding.change.value > declaration->up_to) {
        add_to_reason(judged, g_strdup_printf("that is more than the %g%% declared",
                                              100 * declaration->up_to));
    } else {
        judged->excuse = g_strconcat("declared: ", line, NULL);
        judged->status = EXIT_PASSED;
    }
}

static const char *message_of(const struct case_result *result) {
    return result->message ? result->message : "no message was recorded";
}

static struct case_settings settings_of(const struct trial *trial,
                                        const struct judged_case *judged) {
    /* The base's bound, so that a change cannot widen its own margin unseen. */
    return settings_for_case(trial->rules->settings, judged->name, judged->base->host_bound);
}

static double margin_of(const struct trial *trial, const struct judged_case *judged) {
    g_autofree double *medians = case_round_medians(judged->base);
    double floor_ns = fmax(trial->base->timer_floor_ns, trial->candidate->timer_floor_ns);
    return fmax(settings_of(trial, judged).threshold,
                floor_ns / sample_median(medians, judged->base->rounds->len));
}

void judge_standing(const struct trial *trial, struct judged_case *judged) {
    const struct case_result *base = judged->base, *candidate = judged->candidate;
    bool base_ran = base && base->status == CASE_OK;
    if (!candidate) {
        rule(judged, VERDICT_MISSING, trial->other_device ? EXIT_UNJUDGED : EXIT_FAILED,
             "the base has it and this run does not; if that is meant, declare the removal or "
             "rename in " DECLARATIONS_FILE);
        apply_declaration(trial, judged, DECLARED_REMOVED);
    } else if (candidate->status == CASE_FAILED) {
        rule(judged, VERDICT_FAILED, EXIT_FAILED, "%s", message_of(candidate));
    } else if (candidate->status == CASE_SKIPPED) {
        rule(judged, VERDICT_SKIPPED, base_ran && !trial->other_device ? EXIT_FAILED : EXIT_PASSED,
             "%s%s", base_ran ? "it ran in the base, and is now skipped: " : "",
             message_of(candidate));
    } else if (!base) {
        rule(judged, VERDICT_NEW, EXIT_PASSED, "the base has no such case");
    } else if (!base_ran) {
        rule(judged, VERDICT_NEW, EXIT_PASSED, "in the base, its status is %s: %s",
             case_status_names[base->status], message_of(base));
    } else if (base->problem && candidate->problem &&
               !g_str_equal(base->problem, candidate->problem)) {
        rule(judged, VERDICT_NEW, EXIT_PASSED,
             "its problem changed from \"%s\" to \"%s\", so its speed was not judged",
             base->problem, candidate->problem);
    } else {
        judged->compared = true;
        judged->margin = margin_of(trial, judged);
        judged->other_card =
            machine_differs(results_origin(trial->base, base),
                            results_origin(trial->candidate, candidate), MACHINE_UUID);
    }
}

static char *explain_few_rounds(const struct trial *trial, const struct judged_case *judged) {
    size_t base_rounds = judged->base->rounds->len, looks = judged->candidate->looks;
    return g_strdup_printf("%u against %zu round%s is too few to tell; %zu a side are needed",
                           judged->candidate->rounds->len, base_rounds, plural(base_rounds),
                           verdict_rounds_needed(0, trial->family, (int)looks));
}

static char *explain_doubt(const struct trial *trial, const struct judged_case *judged) {
    const struct finding *finding = &judged->finding;
    unsigned rounds = judged->candidate->rounds->len;
    g_autofree char *drift = drift_describe(judged);
    switch (finding->doubt) {
    case DOUBT_FEW_ROUNDS: return explain_few_rounds(trial, judged);
    case DOUBT_BORDERLINE:
        return g_strdup_printf("its change is just short of its margin of %.3g%%; " PAIRED_REMEDY
                               " would tell whether the code or the machine caused it",
                               100 * judged->margin);
    case DOUBT_OUTLIERS:
        return g_strdup_printf("%zu of %u rounds lay far above every round of the base, so some "
                               "processes may be slow; more rounds would tell",
                               finding->outliers, rounds);
    case DOUBT_UNCONFIRMED:
        return g_strdup("it looked slower, but fresh rounds did not confirm that");
    case DOUBT_MACHINE:
        return g_strdup_printf("%s (%s), which could cause or hide a slowdown; " PAIRED_REMEDY
                               " would settle it",
                               judged->other_card ? "this card differs from the base's"
                                                  : "the machine's own speed varies",
                               drift ? drift : "in ways that its controls do not show");
    default:
        return g_strdup_printf("%u rounds could show only a slowdown above %.1f%%, and its margin "
                               "is %.2g%%; more rounds, a quieter machine or " PAIRED_REMEDY
                               " would settle it",
                               rounds, 100 * finding->least_visible, 100 * judged->margin);
    }
}

static void rule_slower(const struct trial *trial, struct judged_case *judged) {
    g_autofree char *change = text_change(judged->finding.change.value);
    g_autofree char *software = clues_software_change(trial, judged);
    rule(judged, VERDICT_SLOWER, EXIT_SLOWER, "%s is beyond its margin of %.3g%%", change,
         100 * judged->margin);
    if (software && trial->mode == MODE_STORED)
        add_to_reason(judged, g_strdup_printf("the baseline predates a change (%s): judge the code "
                                              "alone with " PAIRED_REMEDY ", or accept the change "
                                              "with `make baseline`",
                                              software));
}

/* A host's speed wanders, so later rounds may find it as it was. A card's stays as it is. */
static bool could_settle(const struct judged_case *judged) {
    enum doubt doubt = judged->finding.doubt;
    return doubt != DOUBT_BORDERLINE && (doubt != DOUBT_MACHINE || judged->base->host_bound);
}

static void rule_by_finding(const struct trial *trial, struct judged_case *judged) {
    const struct finding *finding = &judged->finding;
    if (finding->verdict == VERDICT_SLOWER) {
        rule_slower(trial, judged);
    } else if (finding->verdict == VERDICT_UNRESOLVED) {
        g_autofree char *doubt = explain_doubt(trial, judged);
        rule(judged, VERDICT_UNRESOLVED, EXIT_PASSED, "%s", doubt);
        judged->open = could_settle(judged);
    } else {
        bool stale = finding->verdict == VERDICT_FASTER && trial->mode == MODE_STORED;
        rule(judged, finding->verdict, EXIT_PASSED, "%s",
             stale ? "the baseline is stale; `make baseline` locks in the gain" : "");
    }
}

static bool is_bound_to_other_host(const struct trial *trial, const struct judged_case *judged) {
    return judged->base->host_bound &&
           machine_is_other_host(results_origin(trial->base, judged->base),
                                 results_origin(trial->candidate, judged->candidate));
}

/* The card could account for the change, and nothing else is known to differ. */
static bool is_only_the_card(const struct trial *trial, const struct judged_case *judged) {
    return judged->other_card && judged->finding.doubt == DOUBT_MACHINE &&
           !judged->candidate->disturbed && !judged->base->disturbed &&
           clues_same_software(trial, judged);
}

/* Doubt must not pass a real slowdown. */
static void weigh_doubt(const struct trial *trial, struct judged_case *judged, bool looks_slower,
                        const char *why) {
    if (looks_slower)
        add_to_reason(judged, g_strdup_printf("%s, so it cannot pass", why));
    if (looks_slower || trial->rules->strict)
        judged->status = EXIT_UNJUDGED;
}

void judge_speed(const struct trial *trial, struct judged_case *judged) {
    const char *disturbed =
        judged->candidate->disturbed ? judged->candidate->disturbed : judged->base->disturbed;
    struct estimate change = judged->finding.change;
    if (trial->other_device) {
        rule(judged, VERDICT_UNRESOLVED, EXIT_UNJUDGED, "the base is from another device model");
        return;
    }
    if (is_bound_to_other_host(trial, judged)) {
        rule(judged, VERDICT_UNRESOLVED, EXIT_PASSED,
             "it is host-bound, and the base is from another host; " PAIRED_REMEDY " judges it");
        weigh_doubt(trial, judged, change.value > fmax(1, judged->margin),
                    "it takes over twice as long");
    } else {
        if (disturbed)
            rule(judged, VERDICT_UNRESOLVED, EXIT_PASSED,
                 "the machine stayed disturbed: %s; run again when it is quiet", disturbed);
        else
            rule_by_finding(trial, judged);
        if (judged->verdict == VERDICT_UNRESOLVED)
            weigh_doubt(trial, judged,
                        change.low > judged->margin && !is_only_the_card(trial, judged),
                        "its whole interval lies above its margin");
    }
    if (judged->status == EXIT_PASSED)
        return;
    if (change.value > judged->margin)
        apply_declaration(trial, judged, DECLARED_SLOWER);
    if (judged->status != EXIT_PASSED && settings_of(trial, judged).warn) {
        judged->excuse = g_strdup("the settings make this case warn only");
        judged->status = EXIT_PASSED;
    }
}
