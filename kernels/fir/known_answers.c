/* Responses that follow from the taps alone, without a convolution. */
#include "fir.h"

#include <complex.h>
#include <math.h>

/* A few roundings of a sum near 1. */
static double tolerance(const struct fir_problem *p) {
    return p->is_double ? 1e-13 : 2e-6;
}

static bool expect_sample(kg_run *run, int channel, int n, double expected, double allowed) {
    const struct fir_problem *p = kg_state(run);
    double actual = fir_get(p, kg_data(run, "filtered"), channel * p->filtered_pitch + n);
    return kg_expect(run, fabs(actual - expected) <= allowed,
                     "channel %d, sample %d: expected %.10g, actual %.10g", channel, n, expected,
                     actual);
}

void fir_verify_impulse(kg_run *run) {
    const struct fir_problem *p = kg_state(run);
    const void *taps = kg_data(run, "taps");
    for (int channel = 0; channel < p->channels; channel++)
        for (int n = 0; n < p->samples; n++) {
            long k = n - fir_impulse_at(channel);
            expect_sample(run, channel, n, k >= 0 && k < p->taps ? fir_get(p, taps, k) : 0, 0);
        }
}

/* The designed taps sum to 1. */
void fir_verify_constant(kg_run *run) {
    const struct fir_problem *p = kg_state(run);
    for (int channel = 0; channel < p->channels; channel++)
        for (int n = 0; n < p->samples; n++)
            expect_sample(run, channel, n, FIR_CONSTANT, tolerance(p));
}

void fir_verify_sine(kg_run *run) {
    const struct fir_problem *p = kg_state(run);
    const void *taps = kg_data(run, "taps");
    for (int channel = 0; channel < p->channels; channel++) {
        double step = FIR_SINE_STEP * (channel + 1);
        double complex gain = 0;
        for (int k = 0; k < p->taps; k++)
            gain += fir_get(p, taps, k) * cexp(-I * (step * k));
        double wanted = step < 2 * M_PI * kg_real(run, "cutoff", 0, 0.5) ? 1 : 0;
        kg_expect_near(run, "the low-pass gain", cabs(gain), wanted, 0.1);
        for (int n = 0; n < p->samples; n++)
            expect_sample(run, channel, n, cimag(gain * cexp(I * (step * n))), tolerance(p));
    }
}
