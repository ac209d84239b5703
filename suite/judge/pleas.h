#ifndef JUDGE_PLEAS_H
#define JUDGE_PLEAS_H

#include "judge/comparison.h"

/* Gives a judged measure its status: its ruling's, unless --strict, a declaration or `warn` says
 * otherwise. */
void pleas_hear(const struct comparison *comparison, const struct rules *rules,
                const struct judged_case *judged, struct judged_measure *weighed);

#endif
