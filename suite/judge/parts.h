/* The cases of a traced program are whatever it launched, so two runs may not have the same. */
#ifndef JUDGE_PARTS_H
#define JUDGE_PARTS_H

#include "judge/comparison.h"

/* The base's kernel whose place this one took, or null. */
struct case_result *parts_find_forerunner(const struct results *base,
                                          const struct results *candidate, const char *name);

/* Takes out, with a note, the cases that the two sides do not share. */
void parts_sift(struct comparison *comparison);

/* Of the time of a program, which may have no name: the share that is in no verdict. */
double parts_unjudged_share(const struct comparison *comparison, const char *program);

#endif
