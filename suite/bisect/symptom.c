#include "bisect/symptom.h"

#include "gate/next_step.h"

#include <math.h>

bool is_failure(const struct judged_case *judged) {
    return judged->verdict == VERDICT_FAILED;
}

static bool is_surely_worse(const struct judged_measure *weighed) {
    return weighed->ruling.finding.measured.confident && weighed->ruling.finding.measured.low > 0;
}

static bool is_settled_loss(const struct judged_case *judged) {
    return is_failure(judged) ? judged->base && judged->base->status == CASE_OK
                              : verdict_is_loss(judged->verdict);
}

/* Where all the rounds leave open only whether a sure rise exceeds the margin, its estimate
 * decides: the gate does not pass such a case either. */
bool is_loss(const struct judged_case *judged) {
    return judged && (is_settled_loss(judged) ||
                      (is_surely_worse(judged->lead) &&
                       judged->lead->ruling.finding.measured.value > judged->lead->ruling.limit));
}

double loss_size(const struct judged_case *judged) {
    return ruling_loss(&judged->lead->ruling);
}

bool is_intermittent_loss(const struct judged_case *judged) {
    const struct ruling *ruling = &judged->lead->ruling;
    return ruling->finding.is_intermittent && ruling->finding.measured.low <= ruling->limit;
}

/* The measure that the symptom is in, as another comparison has it. */
static const struct judged_measure *measure_in(const struct symptom *symptom,
                                               const struct judged_case *judged) {
    return &judged->measures[symptom->seen->lead->measure];
}

/* A commit has such a symptom or has not, and a median does not tell which. */
static bool is_all_or_nothing(const struct symptom *symptom) {
    return is_failure(symptom->seen) || is_intermittent_loss(symptom->seen);
}

static bool any_loss_is_settled(const struct comparison *comparison,
                                G_GNUC_UNUSED const void *data) {
    bool is_open = false;
    for (size_t i = 0; i < comparison->cases->len; i++) {
        if (is_settled_loss(comparison_case(comparison, i)))
            return true;
        is_open |= next_step_for(comparison, comparison_case(comparison, i)).needs_rounds;
    }
    return !is_open;
}

struct question question_of_any_loss(const GPtrArray *names) {
    return (struct question){names, 0, any_loss_is_settled, NULL, true};
}

/* The commit has none of the loss or all of it, so ruling out either one settles the step. That
 * takes far fewer rounds than a verdict against the margin, and no size in between is slow to tell.
 */
static bool step_is_settled(const struct comparison *comparison, const void *data) {
    const struct symptom *symptom = data;
    const struct judged_case *judged = symptom_find(symptom, comparison);
    if (!judged || !judged->compared || judged->candidate->disturbed || judged->base->disturbed ||
        is_failure(symptom->seen))
        return true;
    const struct judged_measure *weighed = measure_in(symptom, judged);
    struct estimate change = weighed->ruling.finding.measured;
    return !weighed->is_judged ||
           (change.confident && (change.low > 0 || change.high < loss_size(symptom->seen)));
}

struct question question_of_step(const struct symptom *symptom) {
    if (is_intermittent_loss(symptom->seen))
        return (struct question){symptom->names, (int)far_rounds_to_clear(), any_loss_is_settled,
                                 NULL, false};
    return (struct question){
        symptom->names, (int)finding_rounds_needed(0, 1, 1), step_is_settled, symptom,
        symptom->seen->candidate &&
            symptom->seen->candidate->checks.outcomes[CHECK_SMALL] == CHECK_FAILED};
}

/* A race spoils only some processes, so a parent that passes needs enough of them to be cleared. */
struct question question_of_part(const struct symptom *symptom) {
    struct question question = question_of_step(symptom);
    question.first_rounds = (int)far_rounds_to_clear();
    return is_all_or_nothing(symptom)
               ? question
               : (struct question){symptom->names, 0, any_loss_is_settled, NULL, false};
}

const struct judged_case *symptom_find(const struct symptom *symptom,
                                       const struct comparison *comparison) {
    for (size_t name = 0; name < symptom->names->len; name++)
        for (size_t i = 0; i < comparison->cases->len; i++)
            if (g_str_equal(comparison_case(comparison, i)->name, symptom->names->pdata[name]))
                return comparison_case(comparison, i);
    return NULL;
}

/* A crash is not the wrong output that is sought, and may hide it. */
static bool fails_alike(const struct symptom *symptom, const struct judged_case *judged) {
    return is_failure(judged) &&
           judged->candidate->wrong_output == symptom->seen->candidate->wrong_output;
}

/* On the scale of logarithms, where the changes of consecutive commits add up. */
static double share_of_slowdown(const struct symptom *symptom, const struct judged_case *judged) {
    return log1p(ruling_loss(&measure_in(symptom, judged)->ruling)) /
           log1p(loss_size(symptom->seen));
}

enum mark symptom_mark(const struct symptom *symptom, const struct judged_case *judged) {
    if (!judged || !judged->candidate)
        return MARK_UNTESTABLE;
    if (is_failure(symptom->seen))
        return fails_alike(symptom, judged)           ? MARK_BAD
               : judged->candidate->status == CASE_OK ? MARK_GOOD
                                                      : MARK_UNTESTABLE;
    if (!judged->compared || !measure_in(symptom, judged)->is_judged)
        return MARK_UNTESTABLE;
    bool has_it =
        is_all_or_nothing(symptom) ? is_loss(judged) : share_of_slowdown(symptom, judged) > 0.5;
    return has_it ? MARK_BAD : MARK_GOOD;
}

double symptom_share(const struct symptom *symptom, const struct judged_case *judged) {
    if (is_all_or_nothing(symptom))
        return is_loss(judged) && symptom_mark(symptom, judged) == MARK_BAD;
    return judged && judged->compared &&
                   (is_loss(judged) || is_surely_worse(measure_in(symptom, judged)))
               ? share_of_slowdown(symptom, judged)
               : 0;
}
