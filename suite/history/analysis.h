#ifndef HISTORY_ANALYSIS_H
#define HISTORY_ANALYSIS_H

#include "history/history.h"

/* Fills in a series' marks, steps and creep. Its points' runs are those of struct run_file. */
void history_analyse(struct history_series *series, double threshold);

#endif
