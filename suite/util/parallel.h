#ifndef UTIL_PARALLEL_H
#define UTIL_PARALLEL_H

#include <kernelgate.h>

/* Covers [0, count) with ranges of at least `grain` items, on all cores. */
void parallel_for(size_t count, size_t grain, kg_range_task *task, void *data);

#endif
