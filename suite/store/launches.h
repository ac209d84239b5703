/* What is particular to times that come from a trace. */
#ifndef STORE_LAUNCHES_H
#define STORE_LAUNCHES_H

#include "store/results.h"

#define TRACE_TIMER "trace"
/* CUPTI runs the GPU's clock at its finest. */
#define TRACE_TICK_NS 32

/* Then its summed times say nothing, as in a program that loops for a fixed time. */
bool case_launches_vary(const struct case_result *result);
/* False for the total and the rest, which have no time per launch. */
bool case_has_launch_times(const struct case_result *result);
/* Puts each round's time per launch in the place of its sum. */
void case_use_launch_times(struct case_result *result);

/* A kernel's median time within it, which is 0 where it is not listed. */
double case_kernel_ns(const struct case_result *result, const char *kernel);

/* Whether two cases' `kin` make one kernel the other's successor. Either may be null. */
bool kin_agree(const json_t *one, const json_t *other);

#endif
