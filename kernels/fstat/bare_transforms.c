/* The problem that the cuFFT peer solves: the search's transforms, on noise. */
#include "fft.h"
#include "fstat.h"

#include <math.h>

void fstat_declare_transforms(kg_run *run) {
    const struct fstat *search = kg_state(run);
    size_t coarse = FSTAT_PAIR * search->length, padded = fstat_padded_length(search);
    size_t spectra = FSTAT_PAIR * padded * search->batch;
    kg_input(run, "modulated", KG_F64, coarse);
    kg_input(run, "steadied", KG_F32, spectra);
    kg_fill_random(run, "modulated", -1, 1);
    kg_fill_random(run, "steadied", -1, 1);
    kg_declare_plain(run, "widened", KG_STATE, KG_F64, 2 * coarse, 0, 0);
    /* A few dozen roundings of a typical output, which grows with the root of each length. */
    kg_output(run, "upsampled", KG_F64, 2 * coarse, 1e-14 * search->length, 0);
    kg_output(run, "spectra", KG_F32, spectra, 3e-6 * sqrt((double)padded), 0);
}

void fstat_transforms_reference(kg_run *run) {
    const struct fstat *search = kg_state(run);
    size_t length = search->length, fine = 2 * length, padded = fstat_padded_length(search);
    const double complex *roots = fft_roots_new(run, fine), *modulated = kg_data(run, "modulated");
    const float complex *steadied = kg_data(run, "steadied");
    double complex *upsampled = kg_data(run, "upsampled");
    float complex *spectra = kg_data(run, "spectra");
    double complex *in = kg_alloc(run, fine, sizeof *in), *out = kg_alloc(run, fine, sizeof *out);
    for (size_t series = 0; series < FSTAT_PATTERNS; series++) {
        fft(roots, modulated + series * length, length, in);
        fft(roots, in, fine, out);
        for (size_t k = 0; k < fine; k++) /* an inverse transform is a forward one, backwards */
            upsampled[series * fine + k] = out[(fine - k) % fine];
    }
    for (size_t first = 0; first < padded * FSTAT_PATTERNS * search->batch; first += padded) {
        for (size_t i = 0; i < padded; i++)
            in[i] = steadied[first + i];
        fft(roots, in, padded, out);
        for (size_t k = 0; k < padded; k++)
            spectra[first + k] = out[k];
    }
}
