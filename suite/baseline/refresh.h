/* What a baseline becomes when some or all of its cases are measured again. */
#ifndef BASELINE_REFRESH_H
#define BASELINE_REFRESH_H

#include "judge/comparison.h"

struct refresh {
    struct results *old; /* may be null */
    const struct results *measured;
    const struct rules *rules;
    bool lists_all; /* false if a source failed, and so may have left cases out */
};

/* Why a measured case does not take its place in the baseline, or null if it does. */
const char *refresh_obstacle(const struct refresh *refresh, const struct case_result *result);

/* The new baseline shares its cases with the two. An old case stays, with the machine that it was
 * measured on, unless a measurement replaces it, its own source no longer lists it, or its removal
 * is declared. */
struct results *refresh_baseline(const struct refresh *refresh);

/* The smallest slowdown that a run as noisy as this case's rounds would rule out, beside its
 * margin. 0 for a case without times. */
double refresh_least_visible(const struct results *measured, size_t index,
                             const struct settings *settings, double *margin);

#endif
