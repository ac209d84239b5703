/* The cases of a traced program are whatever it launched, so two runs may not have the same. */
#ifndef JUDGE_PARTS_H
#define JUDGE_PARTS_H

#include "judge/comparison.h"

/* The base's kernel whose place this one took, or null. */
struct case_result *parts_find_forerunner(const struct results *base,
                                          const struct results *candidate, const char *name);

/* Takes out, with a note, the cases that the two sides do not share or cannot compare. */
void parts_sift(struct comparison *comparison);

/* Where the two do not time the same thing as they are, sets `views` to forms of them that do: per
 * launch, or over the same kernels. The caller frees those. */
void parts_align(const struct case_result *base, const struct case_result *candidate,
                 struct case_result *views[2]);

/* Whether the case was judged by its time per launch. */
bool parts_are_per_launch(const struct judged_case *judged);

#endif
