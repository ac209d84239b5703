#include "bisect/hunt.h"

#include "bisect/suspects.h"

/* Halfway between the whole of a loss and one of two equal halves. */
#define MOST_OF_IT 0.75

const char *const outcome_names[OUTCOMES] = {"no-loss", "unjudged", "found",
                                             "hidden",  "spread",   "unconfirmed"};

enum { BEFORE, STEP, AFTER, PARTS };

static bool measure_span(const struct hunt *hunt, const GPtrArray *line, struct span span,
                         struct part *part, GError **error) {
    *part = (struct part){range_of(line, span), NULL, span.bad - span.good};
    return hunt_measure(hunt, part, question_of_part(&hunt->symptom), error);
}

static bool has_most_of(const struct symptom *symptom, const struct judged_case *judged) {
    return is_loss(judged) && symptom_share(symptom, judged) >= MOST_OF_IT;
}

/* A part may matter although it stays within the margin, as when a loss barely exceeds it. */
static bool has_some_of(const struct symptom *symptom, const struct judged_case *judged) {
    return symptom_share(symptom, judged) > (is_loss(judged) ? 0 : 1 - MOST_OF_IT);
}

static void blame(struct bisection *found, const GPtrArray *line, struct span span,
                  struct part part) {
    g_array_append_val(found->parts, part);
    for (size_t i = span.good + 1; i <= span.bad; i++)
        g_ptr_array_add(found->candidates, line->pdata[i]);
}

static void forget_blame(struct bisection *found) {
    g_array_set_size(found->parts, 0);
    g_ptr_array_set_size(found->candidates, 0);
}

static enum outcome outcome_of(const struct bisection *found) {
    if (found->parts->len > 1)
        return OUTCOME_SPREAD;
    if (found->parts->len == 0 || !is_loss(g_array_index(found->parts, struct part, 0).judged))
        return OUTCOME_UNCONFIRMED;
    return found->candidates->len == 1 ? OUTCOME_FOUND : OUTCOME_HIDDEN;
}

/* The step that halving ends on is measured afresh. If it has not most of the loss, so are the
 * stretches on either side: the loss is spread, or halving took a wrong turn and one has it all. */
static bool search_span(const struct hunt *hunt, const GPtrArray *line, struct span whole,
                        GError **error) {
    struct span step = whole;
    struct part parts[PARTS] = {0};
    if (!halve(hunt, line, &step, error) || !measure_span(hunt, line, step, &parts[STEP], error))
        return false;
    struct span spans[PARTS] = {{whole.good, step.good}, step, {step.bad, whole.bad}};
    if (!has_most_of(&hunt->symptom, parts[STEP].judged) &&
        !(measure_span(hunt, line, spans[BEFORE], &parts[BEFORE], error) &&
          measure_span(hunt, line, spans[AFTER], &parts[AFTER], error)))
        return false;
    size_t last = STEP;
    forget_blame(hunt->found);
    for (size_t i = 0; i < PARTS; i++)
        if (has_some_of(&hunt->symptom, parts[i].judged))
            blame(hunt->found, line, spans[last = i], parts[i]);
    hunt->found->outcome = outcome_of(hunt->found);
    return hunt->found->parts->len > 1 || last == STEP ||
           search_span(hunt, line, spans[last], error);
}

static bool search_range(const struct hunt *hunt, struct range range, GError **error);

/* The merge stays the answer where its branch is as quick as its fork, for then the loss comes of
 * the two together, and where the branch gives no answer. */
static bool search_branch(struct hunt hunt, struct part merge, struct range branch,
                          GError **error) {
    struct bisection *found = hunt.found;
    struct part part = {.range = branch};
    hunt.symptom.seen = merge.judged;
    if (!hunt_side(&hunt, branch.good) || !hunt_side(&hunt, branch.bad))
        return true;
    if (!hunt_measure(&hunt, &part, question_of_part(&hunt.symptom), error))
        return false;
    if (!has_most_of(&hunt.symptom, part.judged))
        return true;
    hunt.symptom.seen = part.judged;
    if (!search_range(&hunt, branch, error))
        return false;
    found->merge = found->outcome == OUTCOME_UNCONFIRMED ? NULL : merge.range.bad;
    if (!found->merge) {
        forget_blame(found);
        g_array_append_val(found->parts, merge);
        g_ptr_array_add(found->candidates, (char *)merge.range.bad);
        found->outcome = OUTCOME_FOUND;
    }
    return true;
}

static bool search_range(const struct hunt *hunt, struct range range, GError **error) {
    g_autoptr(GPtrArray) line = hunt->commits.line(hunt->commits.data, range, error);
    if (!line || !search_span(hunt, line, (struct span){0, line->len - 1}, error))
        return false;
    if (hunt->found->outcome != OUTCOME_FOUND || !hunt->commits.branches)
        return true;
    struct part step = g_array_index(hunt->found->parts, struct part, 0);
    g_autoptr(GArray) branches = hunt->commits.branches(hunt->commits.data, step.range);
    for (size_t i = 0; i < branches->len && !hunt->found->merge; i++)
        if (!search_branch(*hunt, step, g_array_index(branches, struct range, i), error))
            return false;
    return true;
}

static void add_names(const struct hunt *hunt, GPtrArray *names, const struct judged_case *judged) {
    suspects_add(names, hunt->gate->rules, hunt_side(hunt, hunt->found->ends.range.bad),
                 judged->name);
}

/* One comparison tells which of the other cases' losses came with the same commit. */
static bool explain_others(const struct hunt *hunt, GError **error) {
    const struct bisection *found = hunt->found;
    if (found->outcome != OUTCOME_FOUND || found->others->len == 0)
        return true;
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    for (size_t i = 0; i < found->others->len; i++)
        add_names(hunt, all, g_array_index(found->others, struct other_case, i).judged);
    const struct comparison *comparison = hunt_compare(
        hunt, g_array_index(found->parts, struct part, 0).range, question_of_any_loss(all), error);
    for (size_t i = 0; comparison && i < found->others->len; i++) {
        struct other_case *other = &g_array_index(found->others, struct other_case, i);
        g_autoptr(GPtrArray) names = g_ptr_array_new();
        struct symptom symptom = {other->judged, names};
        add_names(hunt, names, other->judged);
        other->is_explained = has_most_of(&symptom, symptom_find(&symptom, comparison));
    }
    return comparison;
}

/* A comparison has its worst case first. One that the good end lacks has nothing to lose. */
static void take_losses(struct bisection *found, const struct comparison *comparison) {
    for (size_t i = 0; i < comparison->cases->len; i++) {
        struct other_case other = {comparison_case(comparison, i), false};
        if (is_loss(other.judged) && is_loss(found->ends.judged))
            g_array_append_val(found->others, other);
        else if (is_loss(other.judged) || !found->ends.judged || !found->ends.judged->base)
            found->ends.judged = other.judged;
    }
    const struct judged_case *worst = found->ends.judged;
    if (worst && (!worst->compared || worst->verdict == VERDICT_UNRESOLVED))
        found->outcome = OUTCOME_UNJUDGED;
}

static struct side *open_end(const struct hunt *hunt, const char *commit, const char *option,
                             GError **error) {
    struct side *side = hunt->commits.side(hunt->commits.data, commit, error);
    if (!side)
        g_prefix_error(error, "%s must be a commit that builds and runs: ", option);
    return side;
}

static bool compare_ends(const struct hunt *hunt, GError **error) {
    struct range range = hunt->found->ends.range;
    struct side *bad = open_end(hunt, range.bad, "--bad", error);
    struct side *good = bad ? open_end(hunt, range.good, "--good", error) : NULL;
    if (good && good->failure)
        return FAIL(error, "--good must be a commit that builds and runs: %s", good->failure);
    g_autoptr(GPtrArray) names = good ? suspects_choose(hunt->gate->rules, good, bad, error) : NULL;
    if (!names || names->len == 0)
        return names;
    const struct comparison *comparison =
        hunt_compare(hunt, range, question_of_any_loss(names), error);
    if (comparison)
        take_losses(hunt->found, comparison);
    return comparison;
}

static void skipped_commit_clear(void *skipped) {
    g_free(((struct skipped_commit *)skipped)->reason);
}

static struct bisection *bisection_new(struct range range) {
    struct bisection made = {.ends.range = range,
                             .parts = g_array_new(FALSE, FALSE, sizeof(struct part)),
                             .candidates = g_ptr_array_new(),
                             .skipped = g_array_new(FALSE, FALSE, sizeof(struct skipped_commit)),
                             .others = g_array_new(FALSE, FALSE, sizeof(struct other_case)),
                             .duels = g_ptr_array_new_with_free_func((GDestroyNotify)duel_free)};
    g_array_set_clear_func(made.skipped, skipped_commit_clear);
    return g_memdup2(&made, sizeof made);
}

struct bisection *bisection_run(const struct gate *gate, struct commits commits, struct range range,
                                GError **error) {
    g_autoptr(Bisection) found = bisection_new(range);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    struct hunt hunt = {gate, commits, {NULL, names}, found};
    if (!compare_ends(&hunt, error))
        return NULL;
    if (!is_loss(found->ends.judged))
        return g_steal_pointer(&found);
    hunt.symptom.seen = found->ends.judged;
    add_names(&hunt, names, found->ends.judged);
    return search_range(&hunt, range, error) && explain_others(&hunt, error)
               ? g_steal_pointer(&found)
               : NULL;
}

void bisection_free(struct bisection *bisection) {
    if (!bisection)
        return;
    g_array_unref(bisection->parts);
    g_ptr_array_unref(bisection->candidates);
    g_array_unref(bisection->skipped);
    g_array_unref(bisection->others);
    g_ptr_array_unref(bisection->duels);
    g_free(bisection);
}
