/* Why one launch took longer than another, by their counters. It is a pure function.
 *
 * Stalls say where the added time went, but not whose fault it is: a warp stalls behind the others'
 * bank conflicts too. So a cause needs both a count that grew enough to account for the loss, and
 * a growth of the stalls that such work brings. Its lines are those on which the count grew. */
#ifndef COUNTERS_DIAGNOSIS_H
#define COUNTERS_DIAGNOSIS_H

#include "counters/launch.h"

struct measured_cause {
    const char *name, *counted; /* such as "uncoalesced access" and "excess sectors" */
    double before, after;
    double share; /* of the added time */

    /* What to lay to lines. */
    const char *opcodes; /* a regular expression for the mnemonics, or null for all */
    enum count count;
    const char *counted_on_lines; /* null for a time */
};

struct diagnosis {
    GArray *causes;   /* struct measured_cause, the weightiest first; null if none is sure */
    enum stall stall; /* the one that grew most */
    double stall_ns[2];
};

/* Before, then after, which must be the slower. The caller releases its causes. */
struct diagnosis diagnose(const struct counted_launch *const launches[2]);

/* What each of the launch's instructions adds to the cause. The caller frees them. */
double *cause_costs(const struct measured_cause *cause, const struct counted_launch *launch);

#endif
