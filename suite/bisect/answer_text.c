#include "bisect/answer.h"

#include "bisect/repository.h"
#include "report/figures.h"
#include "report/grid.h"
#include "util/text.h"

static char *describe_commit(const struct answer *answer, const char *commit) {
    g_autofree char *subject = answer->root ? repository_subject(answer->root, commit) : NULL;
    return g_strchomp(g_strdup_printf("%.12s %s", commit, subject ? subject : ""));
}

static void append_commit(const struct answer *answer, const char *lead, const char *commit,
                          GString *output) {
    g_autofree char *described = describe_commit(answer, commit);
    append_line(output, "%s%s", lead, described);
}

static char *describe_change(const struct judged_case *judged) {
    if (!judged->compared || is_intermittent_loss(judged))
        return g_strdup(judged->reason);
    g_autofree char *figures = figures_before_and_after(judged, judged->lead, "->");
    g_autofree char *value = text_change(judged->lead->change.value);
    g_autofree char *low = text_change(judged->lead->change.low),
                    *high = text_change(judged->lead->change.high);
    return g_strdup_printf("%s, %s (95%% interval %s to %s)", figures, value, low, high);
}

static void append_change(const char *lead, const struct judged_case *judged, GString *output) {
    g_autofree char *change = describe_change(judged);
    append_line(output, "%s%s", lead, change);
}

static void append_command(const struct answer *answer, const char *name, struct range range,
                           GString *output) {
    g_autofree char *word = text_shell_word(name);
    append_line(output, "    %s%s --good %.12s --bad %.12s", answer->rerun_prefix, word, range.good,
                range.bad);
}

static void append_ends(const struct bisection *found, GString *output) {
    g_autofree char *lead = g_strdup_printf("%s, from %.12s to %.12s: ", found->ends.judged->name,
                                            found->ends.range.good, found->ends.range.bad);
    append_change(lead, found->ends.judged, output);
}

static void append_others(const struct answer *answer, GString *output) {
    const struct bisection *found = answer->found;
    for (size_t i = 0; i < found->others->len; i++) {
        const struct other_case *other = &g_array_index(found->others, struct other_case, i);
        g_autofree char *change = describe_change(other->judged);
        append_line(output, "Also %s: %s; %s", other->judged->name, change,
                    other->is_explained ? "by the same commit" : "to follow that:");
        if (!other->is_explained)
            append_command(answer, other->judged->name, found->ends.range, output);
    }
}

static void append_step(const struct part *part, GString *output) {
    g_autofree char *lead =
        g_strdup_printf("  %s against %s%.12s: ", part->judged->name,
                        part->commits == 1 ? "its parent " : "", part->range.good);
    append_change(lead, part->judged, output);
    for (size_t i = 0; i < part->judged->clues->len; i++)
        append_line(output, "  %s", (char *)part->judged->clues->pdata[i]);
}

static void say_no_loss(const struct answer *answer, GString *output) {
    const struct judged_case *judged = answer->found->ends.judged;
    if (!judged)
        append_line(output, "No commit: the code is the same at both ends. Look at the machine, "
                            "the driver or the toolkit.");
    else if (is_failure(judged))
        append_line(output,
                    "No commit: it does not pass at --good either. Give one where it does.");
    else if (!judged->compared)
        append_line(output, "No commit: the ends cannot be compared. Give two that run the case on "
                            "the same problem.");
    else if (judged->verdict == VERDICT_UNRESOLVED)
        append_line(output, "No commit: %s.", judged->reason);
    else
        append_line(output, "No commit: --bad is not slower than --good by the margin of %.3g%%.",
                    100 * judged->lead->ruling.limit);
}

static void say_found(const struct answer *answer, GString *output) {
    const struct part *part = &g_array_index(answer->found->parts, struct part, 0);
    append_commit(answer,
                  is_failure(part->judged) ? "First failing commit: " : "First slow commit: ",
                  part->range.bad, output);
    append_step(part, output);
}

static void say_hidden(const struct answer *answer, GString *output) {
    const GPtrArray *candidates = answer->found->candidates;
    append_line(output,
                "It is one of %u commits, of which only the last can be tested:", candidates->len);
    for (size_t i = 0; i < candidates->len; i++)
        append_commit(answer, "    ", candidates->pdata[i], output);
    append_step(&g_array_index(answer->found->parts, struct part, 0), output);
}

static void say_spread(const struct answer *answer, GString *output) {
    append_line(output, "The loss is spread over several commits:");
    for (size_t i = 0; i < answer->found->parts->len; i++) {
        const struct part *part = &g_array_index(answer->found->parts, struct part, i);
        g_autofree char *change = describe_change(part->judged);
        g_autofree char *place = part->commits == 1
                                     ? describe_commit(answer, part->range.bad)
                                     : g_strdup_printf("%zu commits, %.12s..%.12s", part->commits,
                                                       part->range.good, part->range.bad);
        append_line(output, "  %s: %s", place, change);
        if (part->commits > 1 && is_loss(part->judged))
            append_command(answer, part->judged->name, part->range, output);
    }
}

static void say_unconfirmed(G_GNUC_UNUSED const struct answer *answer, GString *output) {
    append_line(output,
                "No commit: fresh rounds did not confirm the loss in any part of the range. "
                "Run again on a quieter machine, or lower --threshold.");
}

void answer_render_text(const struct answer *answer, GString *output) {
    static void (*const say[OUTCOMES])(const struct answer *, GString *) = {
        [OUTCOME_NO_LOSS] = say_no_loss, [OUTCOME_UNJUDGED] = say_no_loss,
        [OUTCOME_FOUND] = say_found,     [OUTCOME_HIDDEN] = say_hidden,
        [OUTCOME_SPREAD] = say_spread,   [OUTCOME_UNCONFIRMED] = say_unconfirmed};
    const struct bisection *found = answer->found;
    if (found->ends.judged)
        append_ends(found, output);
    append_others(answer, output);
    for (size_t i = 0; i < found->skipped->len; i++)
        append_commit(answer, "Stepped over ",
                      g_array_index(found->skipped, struct skipped_commit, i).commit, output);
    if (found->merge)
        append_commit(answer, "The loss came in with the merge ", found->merge, output);
    say[found->outcome](answer, output);
}
