/* Which kernels made a case slower, and why, from its `profile` (docs/results.md).
 * Those times come from one process a side, so a kernel that did not change is listed only if it
 * moved by 1%, by 32 ns a launch, and by a tenth of the largest loss. */
#ifndef EXPLAIN_CAUSES_H
#define EXPLAIN_CAUSES_H

#include "judge/comparison.h"

/* Returns whether they name a kernel. A profile against another base gives none. */
bool causes_add_clues(struct judged_case *judged);

#endif
