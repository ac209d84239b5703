/* The reference's FFT. */
#ifndef FSTAT_FFT_H
#define FSTAT_FFT_H

#include <complex.h>
#include <kernelgate.h>

/* The roots of unity for power-of-two lengths up to `longest`. */
const double complex *fft_roots_new(kg_run *run, size_t longest);

/* out[k] = sum of in[i] exp(-2 pi j i k / length). The two must not overlap. */
void fft(const double complex *roots, const double complex *in, size_t length, double complex *out);

#endif
