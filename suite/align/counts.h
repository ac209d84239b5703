/* Kernels whose launches differ from run to run, as under an autotuner, in a timed loop or a poll.
 */
#ifndef ALIGN_COUNTS_H
#define ALIGN_COUNTS_H

#include "store/results.h"

/* For a case that is one kernel, its own key. */
#define OWN_KERNEL ""

/* For each such kernel, what stands for its launches in every round of both sides. A kernel whose
 * launches did change is not among them. Keys are the names in `kernels_ns`. */
json_t *counts_settle(const struct case_result *base, const struct case_result *candidate);

struct launches {
    double count, ns;
};
/* Of such kernels that the other side lacks: their usual sum in a round. */
struct launches counts_unmatched(const struct case_result *side, const struct case_result *other);

/* Gives each round of a group the measures that those launches would have given it. */
void counts_apply(struct case_result *view, json_t *counts);

#endif
