#include "fstat.h"

#include <math.h>

static void expect_candidate(kg_run *run, size_t index, struct fstat_candidate expected) {
    const struct fstat_candidate *actual =
        KG_DATA(struct fstat_candidate, run, "candidates") + index;
    kg_expect_near(run, "a candidate's frequency", actual->frequency, expected.frequency, 0);
    kg_expect_near(run, "a candidate's spin-down", actual->spindown, expected.spindown, 0);
    kg_expect_near(run, "a candidate's declination", actual->declination, expected.declination, 0);
    kg_expect_near(run, "a candidate's ascension", actual->ascension, expected.ascension, 0);
    kg_expect_near(run, "a candidate's SNR", actual->snr, expected.snr, 0);
}

/* The list must be exactly the peaks of the F values beside it, in order, and then zeros. */
void fstat_verify_candidates(kg_run *run) {
    const struct fstat *search = kg_state(run);
    const float *f = kg_data(run, "statistic");
    size_t bins = fstat_bins(search), count = kg_count(run, "statistic"), peaks = 0;
    for (size_t i = 0; i < count; i++) {
        if (!(f[i] >= search->threshold))
            continue;
        size_t row = i / bins, k = i % bins;
        if (k == 0 || k == bins - 1 || fmaxf(f[i - 1], f[i + 1]) >= f[i])
            continue;
        const struct fstat_sky *sky = &search->skies[row / search->spindown_count];
        struct fstat_candidate peak = {
            .frequency = FSTAT_PI / search->length * (k + search->length / 64.0),
            .spindown = search->spindowns[row % search->spindown_count],
            .declination = sky->declination,
            .ascension = sky->ascension,
            .snr = sqrt(2.0 * f[i] - 4),
        };
        if (peaks < FSTAT_MOST_CANDIDATES)
            expect_candidate(run, peaks, peak);
        peaks++;
    }
    kg_expect_near(run, "candidates found", *KG_DATA(uint32_t, run, "found"), peaks, 0);
    for (size_t unused = peaks; unused < FSTAT_MOST_CANDIDATES; unused++)
        expect_candidate(run, unused, (struct fstat_candidate){0});
}

/* Sidelobes are candidates too, so the strongest one nearby must be the signal. */
static void expect_signal(kg_run *run, double bin, double statistic) {
    const struct fstat_candidate *candidates = kg_data(run, "candidates");
    const double bin_width = FSTAT_PI / (1 << 19);
    struct fstat_candidate best = {0};
    for (size_t i = 0; i < FSTAT_MOST_CANDIDATES; i++)
        if (fabs(candidates[i].frequency / bin_width - bin) < 1e5 && candidates[i].snr > best.snr)
            best = candidates[i];
    kg_expect_near(run, "the signal's bin", best.frequency / bin_width, bin, 1e-6);
    kg_expect_near(run, "the signal's F", best.snr * best.snr / 2 + 2, statistic, 0.01);
}

/* A signal of amplitude A gives A^2 N / 4 = 215.41 at best. The spline loses some near the band's
 * edge, and interbinning more on an odd bin. The figures are from a separate FP64 program. */
void fstat_verify_injections(kg_run *run) {
    bool interbinned = KG_STATE_OF(struct fstat, run)->padding == INTERBINNING;
    expect_signal(run, 200001, interbinned ? 181.28 : 215.35);
    expect_signal(run, 450000, 212.48);
    fstat_verify_candidates(run);
}

/* F is the sum of two unit exponentials. Over a few hours the two patterns are nearly in
 * proportion, so its variance is up to 4. */
void fstat_verify_noise(kg_run *run) {
    const struct fstat *search = kg_state(run);
    const float *f = kg_data(run, "statistic");
    double sum = 0, standard_error = sqrt(4.0 / search->samples);
    for (size_t k = 0; k < fstat_bins(search); k++)
        sum += f[k];
    kg_expect_near(run, "mean F", sum / fstat_bins(search), 2, 4 * standard_error);
    fstat_verify_candidates(run);
}
