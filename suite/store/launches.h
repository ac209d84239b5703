/* What is particular to times that come from a trace. */
#ifndef STORE_LAUNCHES_H
#define STORE_LAUNCHES_H

#include "store/results.h"

#define TRACE_TIMER "trace"
/* Format 1 added up launches that overlap, so its times cannot stand for that timer's. */
#define SUMMED_TRACE_TIMER "summed trace"
#define KERNEL_PREFIX "kernel/"
#define SIZE_MARK ":grid="
/* CUPTI runs the GPU's clock at its finest. */
#define TRACE_TICK_NS 32
/* What happens less often in a program is put down to its starting and ending. */
enum { LEAST_RECURRENCES = 5 };

/* Then its summed times say nothing, as in a program that loops for a fixed time. */
bool case_launches_vary(const struct case_result *result);
/* False for a group of kernels, which has no time per launch. */
bool case_has_launch_times(const struct case_result *result);
/* Puts each round's time per launch in the place of its sum. */
void case_use_launch_times(struct case_result *result);

/* The kernel that a case is of, at one size or all, in a program or a test; or null. The caller
 * frees it. */
char *case_kernel(const struct case_result *result);

/* Memsets and copies within the device count as kernels, but the driver has their code. */
static inline bool kernel_has_code(const char *kernel) {
    return !g_str_has_suffix(kernel, " on device");
}

/* Whether it is a rest that has this kernel. It may be null. */
bool case_has_member(const struct case_result *result, const char *kernel);

/* A kernel's median time within it, which is 0 where it is not listed. */
double case_kernel_ns(const struct case_result *result, const char *kernel);

/* The median over its rounds. */
double case_manner(const struct case_result *result, enum manner manner);

#endif
