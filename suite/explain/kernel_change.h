/* One kernel of a profile, before and after. Returned strings are the caller's. */
#ifndef EXPLAIN_KERNEL_CHANGE_H
#define EXPLAIN_KERNEL_CHANGE_H

#include "util/error.h"

/* A profile is one process a side. Unchanged kernels differ by less than this between two. */
#define NOISE_SHARE 0.01
#define NOISE_NS_A_LAUNCH 32

struct kernel_change {
    const json_t *before, *after; /* one may be null, but only for kernel_has_changed */
    const json_t *sm;             /* may be null */
    const char *diff;             /* may be null */
    const json_t *counters;       /* may be null */
};

/* kernel_change.c */
/* For one of a profile's "kernels". */
struct kernel_change kernel_change_of(const json_t *entry, const json_t *sm);
/* In anything but its time. */
bool kernel_has_changed(const struct kernel_change *change);
/* False if either side does not know it. */
bool kernel_differs_in(const struct kernel_change *change, const char *key);
/* Such as "256 -> 32x4", for "grid" or "block". */
char *kernel_describe_size(const struct kernel_change *change, const char *key);
/* What differs in its launch and resources, and in its machine code. Null if nothing does. */
char *kernel_describe_launch(const struct kernel_change *change);
char *kernel_describe_code(const struct kernel_change *change);
/* Such as "LDG.128 4 -> 0, LDG.32 0 -> 16": the largest shifts among the instructions that match
 * the regular expression. */
char *kernel_describe_mix(const struct kernel_change *change, const char *pattern, size_t most);
/* How many of one side's instructions match it. */
double kernel_count(const json_t *kernel, const char *pattern);

/* likeliest.c: the end of a sentence, such as "likely because its block changed (256 -> 32)". */
char *kernel_likeliest_cause(const struct kernel_change *change);
struct instruction_kind {
    const char *pattern, *what; /* the first is empty for all instructions */
};
/* Those that that cause lies in, or null if it is not in the code. */
const struct instruction_kind *kernel_suspected_instructions(const struct kernel_change *change);

/* occupancy.c */
struct occupancy {
    double share; /* of an SM's warps; 0 if it is not known */
    const char *limit;
};
struct occupancy kernel_occupancy(const json_t *kernel, const json_t *sm);
/* The product of a "grid" or "block". */
double kernel_size(const json_t *kernel, const char *key);

#endif
