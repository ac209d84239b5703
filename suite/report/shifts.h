/* All that `trend` finds in a case's history, as one list. Returned strings are the caller's. */
#ifndef REPORT_SHIFTS_H
#define REPORT_SHIFTS_H

#include "history/history.h"
#include "report/figures.h"

enum { FEWEST_RUNS = 4 }; /* two on each side of a step */

enum shift_kind { SHIFT_STEP, SHIFT_CREEP, SHIFT_UNCONFIRMED, SHIFT_KINDS };

struct shift {
    enum shift_kind kind;
    struct history_change change;
};

/* struct shift, oldest first. */
GArray *shifts_of(const struct history_series *series);

/* "+3.10%", or "+3" for a count. */
char *change_size(const struct history_series *series, const struct history_change *change);

/* "+3.10% at 1a2b3c4", or "+2.00% creep from 1a2b3c4 to 5d6e7f8", and any cause. */
char *shift_describe(const struct history_series *series, const struct shift *shift);
enum tone shift_tone(const struct shift *shift);

/* What a case's shifts come to. */
struct course {
    const char *word; /* slower, faster, mixed, unconfirmed, steady or too few runs */
    enum tone tone;
    bool has_moved;
    double change, rise; /* of them all together, as a fraction and as an amount */
};
struct course shifts_sum_up(const struct history_series *series);

/* "+3.10%", or null if there are none. */
char *shifts_size_in_all(const struct history_series *series);

/* "step, creep" */
char *shifts_name_kinds(const struct history_series *series);

/* The latest creep that made the case slower and has not been undone, or null. */
char *shifts_describe_creep(const struct history_series *series);

#endif
