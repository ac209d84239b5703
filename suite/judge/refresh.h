/* What a baseline becomes when some or all of its cases are measured again. */
#ifndef JUDGE_REFRESH_H
#define JUDGE_REFRESH_H

#include "judge/comparison.h"

/* False for a case that failed or stayed disturbed. */
bool refresh_can_store(const struct case_result *result);

/* The new baseline takes its cases out of `measured` and of `old`, which may be null. An old case
 * stays, with the machine that it was measured on, if the filters leave it out or its new
 * measurement cannot be stored. */
struct results *refresh_baseline(struct results *old, struct results *measured,
                                 const struct rules *rules);

/* The smallest slowdown that a run as noisy as this case's rounds would show, beside its margin.
 * 0 for a case without times. */
double refresh_least_visible(const struct results *measured, size_t index,
                             const struct settings *settings, double *margin);

#endif
