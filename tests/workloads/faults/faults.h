#ifndef FAULTS_H
#define FAULTS_H

#include <kernelgate.h>

enum { FAULT_VALUES = 1000 };

/* In the order of FAULT_NAMES. Those from ILLEGAL_ADDRESS on exist only on a GPU. */
enum fault {
    NONE,
    OFF_BY_ONE,
    NOT_A_NUMBER,
    NEVER_RUNS,
    OVERRUN,
    CHANGED_INPUT,
    SEGFAULT,
    EXITS,
    ENDLESS,
    OUT_OF_MEMORY,
    TOO_LARGE,
    ILLEGAL_ADDRESS,
    BAD_GRID,
    SYNCHRONISES,
    ESCAPES,
    HALF_ESCAPES
};
#define FAULT_NAMES                                                                                \
    "none|off_by_one|nan|never_runs|overrun|changed_input|segfault|exits|endless|out_of_memory|"   \
    "too_large|illegal_address|bad_grid|synchronises|escapes|half_escapes"

struct faults_state {
    enum fault fault;
    void *other_stream;
};

static inline enum fault fault_of(kg_run *run) {
    return (enum fault)kg_choice(run, "fault", FAULT_NAMES);
}

/* Element i of y = 2x, with the faults that the host and the device share. */
KG_INLINE void faulty_double(float *x, float *y, int i, enum fault fault) {
    bool is_last = i == FAULT_VALUES - 1;
    if (!(is_last && fault == OFF_BY_ONE))
        y[i] = is_last && fault == NOT_A_NUMBER ? __builtin_nanf("") : 2 * x[i];
    if (is_last && fault == OVERRUN)
        y[i + 1] = 0;
    if (is_last && fault == CHANGED_INPUT)
        x[i] += 1;
    while (fault == ENDLESS && *(volatile float *)x >= 0)
        ;
}

KG_EXTERN_C void faults_on_host(enum fault fault);
KG_GPU_HOOK(faults_prepare);
KG_GPU_HOOK(faults_launch);

#endif
