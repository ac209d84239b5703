/* What two sets of results say of one case, in the terms of judge/verdict.h. */
#ifndef JUDGE_EVIDENCE_H
#define JUDGE_EVIDENCE_H

#include "judge/comparison.h"

/* Sets its standing, and whether it is compared. */
void evidence_find_standing(const struct comparison *comparison, struct judged_case *judged);
/* Gives each measure that both sides have its base, and each that is judged its ruling. */
void evidence_weigh(const struct comparison *comparison, const struct settings *settings,
                    struct judged_case *judged);

/* The entry's code as it was measured beside the candidate, whatever came of that, or null. */
const struct case_result *evidence_pair(const struct judged_case *judged);
/* Why the base has no times for the case, or null if nothing says. */
const char *evidence_base_obstacle(const struct comparison *comparison,
                                   const struct judged_case *judged);

/* A ratio needs positive values, so a count that is ever 0 on a side is taken as one more. */
double evidence_offset(const struct judged_case *judged, enum measure measure);
/* A side's values with that offset. The caller frees them. */
double *evidence_values(const struct case_result *side, enum measure measure, double offset);

#endif
