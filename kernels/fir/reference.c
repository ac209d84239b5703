/* Filters each channel whole, in FP64, whatever blocks the GPU takes it in. */
#include "fir.h"

enum { STRETCH = 512 }; /* samples at a time, to stay in the first-level cache */

struct filter {
    const struct fir_problem *problem;
    const void *taps, *signal, *history;
    void *filtered, *next_history;
};

static double sample_at(const struct filter *filter, size_t channel, int n) {
    const struct fir_problem *p = filter->problem;
    return n >= 0 ? fir_get(p, filter->signal, channel * p->signal_pitch + n)
                  : fir_get(p, filter->history, channel * p->history_pitch + (p->taps + n));
}

static void filter_stretch(const struct filter *filter, size_t channel, int start) {
    const struct fir_problem *p = filter->problem;
    int length = p->samples - start < STRETCH ? p->samples - start : STRETCH;
    double window[FIR_MOST_TAPS + STRETCH] = {0}, sums[STRETCH] = {0};
    double *x = window + FIR_MOST_TAPS;
    for (int n = 1 - p->taps; n < length; n++)
        x[n] = sample_at(filter, channel, start + n);
    for (int k = 0; k < p->taps; k++) {
        double tap = fir_get(p, filter->taps, k);
        for (int n = 0; n < length; n++)
            sums[n] += tap * x[n - k];
    }
    for (int n = 0; n < length; n++)
        fir_put(p, filter->filtered, channel * p->filtered_pitch + start + n, sums[n]);
}

static void filter_channels(void *data, size_t begin, size_t end) {
    const struct filter *filter = data;
    const struct fir_problem *p = filter->problem;
    for (size_t channel = begin; channel < end; channel++) {
        for (int start = 0; start < p->samples; start += STRETCH)
            filter_stretch(filter, channel, start);
        for (int k = 0; k < p->taps; k++)
            fir_put(p, filter->next_history, channel * p->history_pitch + k,
                    sample_at(filter, channel, p->samples - p->taps + k));
    }
}

void fir_reference(kg_run *run) {
    struct filter filter = {
        kg_state(run),           kg_data(run, "taps"),     kg_data(run, "signal"),
        kg_data(run, "history"), kg_data(run, "filtered"), kg_data(run, "next_history")};
    kg_parallel_for(run, filter.problem->channels, filter_channels, &filter);
}
