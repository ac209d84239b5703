/* What went wrong with one case between two commits, and how to know it in another comparison. */
#ifndef BISECT_SYMPTOM_H
#define BISECT_SYMPTOM_H

#include "bisect/duel.h"

struct symptom {
    const struct judged_case *seen; /* a loss */
    const GPtrArray *names;         /* the case's, and then those that it had before */
};

enum mark { MARK_GOOD, MARK_BAD, MARK_UNTESTABLE };

/* Whether the case surely got slower or larger, or fails where it had passed. Null is no loss. */
bool is_loss(const struct judged_case *judged);
bool is_failure(const struct judged_case *judged);
/* Whether only some of its processes are slow. */
bool is_intermittent_loss(const struct judged_case *judged);
/* The rise of those, or otherwise of its worst measure. */
double loss_size(const struct judged_case *judged);

/* Whether any of these cases has a loss. */
struct question question_of_any_loss(const GPtrArray *names);
/* On which side of the loss a commit lies, against one from before it. */
struct question question_of_step(const struct symptom *symptom);
/* Whether a range holds any of the loss. */
struct question question_of_part(const struct symptom *symptom);

/* The symptom's case in a comparison, or null. */
const struct judged_case *symptom_find(const struct symptom *symptom,
                                       const struct comparison *comparison);
/* The answer to question_of_step. */
enum mark symptom_mark(const struct symptom *symptom, const struct judged_case *judged);
/* How much of the loss a comparison surely shows: 0 for none, and 1 for all. */
double symptom_share(const struct symptom *symptom, const struct judged_case *judged);

#endif
