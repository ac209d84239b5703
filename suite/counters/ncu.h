/* Profiles launches with Nsight Compute's ncu. It leaves the GPU's clocks alone. */
#ifndef COUNTERS_NCU_H
#define COUNTERS_NCU_H

#include "counters/launch.h"
#include "source/source.h"

/* What is asked of one side. */
struct ncu_run {
    const struct source *source;
    json_t *cases;
    json_t *symbols;  /* identities as keys; the first launch of each shape is profiled */
    int launch_count; /* the program is ended once it has given that many */
    GArray *launches; /* the outcome, for the caller to release: struct counted_launch */
};

/* One after the other, and no more after one that gave nothing. The error says what to do. */
bool ncu_profile(struct ncu_run *runs, size_t count, GError **error);

#endif
