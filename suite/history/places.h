/* Where in the repository's history a change lies. */
#ifndef HISTORY_PLACES_H
#define HISTORY_PLACES_H

#include "history/history.h"

/* Fills in `commits` of each point that a step or an unconfirmed change leads to. */
void history_count_commits(struct history *history);

/* The last earlier point of the same problem. There must be one. */
const struct history_point *history_point_before(const struct history_series *series, size_t index);

/* "A..B" if the change that led to this point may lie in a commit that was not measured, and
 * otherwise "B". The caller frees it. */
char *history_range(const struct history_series *series, size_t index);

/* The same for a sentence: "at B", "in the 129 commits A..B" or "in A..B". */
char *history_place(const struct history_series *series, size_t index);

#endif
