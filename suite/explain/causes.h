/* Which kernels made a case slower, and why, from its `profile` (docs/causes.md). */
#ifndef EXPLAIN_CAUSES_H
#define EXPLAIN_CAUSES_H

#include "judge/comparison.h"

/* Returns whether they name a kernel. A profile against another base gives none. */
bool causes_add_clues(struct judged_case *judged);

#endif
