/* Which of some kernels' launches a tool sees, and in how many runs of their program.
 *
 * A lost guard shows only at a size that is no multiple of the block, and a trace does not hold
 * sizes. So after each kernel's smallest test come the smallest with other code or another grid,
 * and then the rest, for as long as they are cheap. */
#ifndef SANITIZE_VISITS_H
#define SANITIZE_VISITS_H

#include "sanitize/log.h"
#include "trace/uses.h"

/* One run, of the tests of these uses. */
struct visit {
    GPtrArray *uses; /* struct kernel_use, borrowed, and in their first order */
    int skip, count; /* of the launches; a count of 0 is all */
};

/* A struct visit for each run. Beyond its start, each is likely to take under `share_s`. */
GArray *visits_plan(const GArray *uses, enum sanitizer_tool tool, double share_s);

#endif
