/* The kernel that lost the most of a case's time, if it lost that in each launch. */
#ifndef EXPLAIN_SUSPECT_H
#define EXPLAIN_SUSPECT_H

#include "counters/launch.h"
#include "explain/assembly.h"
#include "judge/comparison.h"

/* Pairs are of the base and the candidate. */
struct suspect {
    json_t *entry; /* in the case's profile; null if there is no such kernel */
    const json_t *sm;
    const char *identities[2];          /* interned */
    const struct kernel_code *codes[2]; /* may be null */
    double launch_ns[2];                /* in the shape that the entry has */
    double share;                       /* of the loss of all the case's kernels */
    const char *roots[2];
    const GArray *launches[2]; /* those that were profiled on each side; may be null */
};

/* Puts what its counters say in its entry, and keeps its source lines. Returns whether it would
 * have had lines if it had been built with them. */
bool suspect_examine(const struct suspect *suspect, const struct assembly *assembly,
                     const struct comparison *comparison, const struct judged_case *judged);

#endif
