#ifndef HISTORY_ANALYSIS_H
#define HISTORY_ANALYSIS_H

#include "history/history.h"

/* Fills in a series' marks, steps and creep. Its points' runs are those of struct run_file.
 * `time` is the same case's, and is analysed first: another time keeps only what that lacks. */
void history_analyse(struct history_series *series, const struct history_series *time,
                     double threshold);

#endif
