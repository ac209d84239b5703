#ifndef FIR_H
#define FIR_H

#include <kernelgate.h>

/* Buffers: "taps", "signal" and "history" in; "filtered" and "next_history" out. All but the taps
 * have a row a channel, each buffer with its own pitch. A history is the last `taps` samples,
 * oldest first, so its first column is never needed. */
enum { FIR_MOST_TAPS = 2048, FIR_MOST_CHANNELS = 65535, FIR_MOST_VALUES = 1 << 28 };

struct fir_problem {
    int channels, samples, taps;
    int block; /* samples that one kernel filters */
    bool is_double;
    size_t signal_pitch, filtered_pitch, history_pitch; /* in elements */
    size_t device_signal_pitch, device_filtered_pitch;  /* the same, unless the host has the rows */
};

static inline double fir_get(const struct fir_problem *problem, const void *values, size_t at) {
    return problem->is_double ? ((const double *)values)[at] : ((const float *)values)[at];
}

static inline void fir_put(const struct fir_problem *problem, void *values, size_t at,
                           double value) {
    if (problem->is_double)
        ((double *)values)[at] = value;
    else
        ((float *)values)[at] = (float)value;
}

/* Numbers from a text file, line after line. */
struct fir_table {
    double *values; /* null if the parameter names no file */
    size_t count, columns;
    double peak; /* the largest magnitude */
};

KG_EXTERN_C struct fir_table fir_read_signal(kg_run *run);
KG_EXTERN_C struct fir_table fir_read_taps(kg_run *run);

/* The generated inputs that the known answers rely on. */
#define FIR_CONSTANT 0.75
#define FIR_SINE_STEP 0.11 /* radians a sample, times the channel's number from 1 */

/* Channel 0 has its impulse in the history, and the others further and further in. */
static inline long fir_impulse_at(int channel) {
    return 331L * channel - 7;
}

KG_EXTERN_C kg_hook fir_reference;
KG_EXTERN_C kg_hook fir_verify_impulse;
KG_EXTERN_C kg_hook fir_verify_constant;
KG_EXTERN_C kg_hook fir_verify_sine;

KG_GPU_HOOK(fir_direct_launch);
KG_GPU_HOOK(fir_launch);
KG_GPU_HOOK(fir_transfer_launch);

#endif
