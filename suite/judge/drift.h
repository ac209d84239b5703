/* Tells the machine from the code: the controls are fixed work, so only the machine moves them. */
#ifndef JUDGE_DRIFT_H
#define JUDGE_DRIFT_H

#include "store/results.h"

struct movement_of_control {
    double before, after;
    double sure_ratio; /* of the speeds, as far as their own noise cannot account for it */
};

struct movement_of_control drift_of_control(const struct case_result *base,
                                            const struct case_result *candidate,
                                            enum control control);

/* The most that any control surely moved, either way, as a fraction. */
double drift_of(const struct case_result *base, const struct case_result *candidate);

#endif
