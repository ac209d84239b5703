/* The work in one launch of a case: a GArray of struct figure. */
#ifndef STORE_WORK_H
#define STORE_WORK_H

#include "util/array.h"
#include "util/error.h"

/* In the order of enum kg_figure. */
enum figure_kind {
    FIGURE_RATE,
    FIGURE_COST,
    FIGURE_METRIC,
    FIGURE_BYTES,
    FIGURE_FLOPS,
    FIGURE_FP64,
    FIGURE_SPECIAL,
    FIGURE_FETCHES,
    FIGURE_KINDS
};

struct figure {
    enum figure_kind kind;
    double amount;
    const char *unit; /* interned, or null */
};

/* In place of any of the same kind and unit. */
void work_put(GArray *figures, enum figure_kind kind, double amount, const char *unit);
/* Of the first figure of this kind, or 0. */
double work_amount(const GArray *figures, enum figure_kind kind);

/* Leaves out what is of no known kind. */
GArray *work_from_json(const json_t *list);
json_t *work_to_json(const GArray *figures);

#endif
