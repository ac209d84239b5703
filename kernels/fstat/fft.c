#include "fft.h"

#include <math.h>

/* The roots for length n are at n/2 and up; each length takes every other one of the next. */
const double complex *fft_roots_new(kg_run *run, size_t longest) {
    double complex *roots = kg_alloc(run, longest, sizeof *roots);
    for (size_t k = 0; k < longest / 2; k++)
        roots[longest / 2 + k] = cexp(-2 * M_PI * I * k / longest);
    for (size_t at = longest / 2 - 1; at > 0; at--)
        roots[at] = roots[2 * at];
    return roots;
}

static void transform(const double complex *roots, const double complex *in, size_t stride,
                      size_t length, double complex *out) {
    size_t half = length / 2;
    if (half == 1) {
        out[0] = in[0] + in[stride];
        out[1] = in[0] - in[stride];
        return;
    }
    transform(roots, in, 2 * stride, half, out);
    transform(roots, in + stride, 2 * stride, half, out + half);
    for (size_t k = 0; k < half; k++) {
        double complex even = out[k], odd = roots[half + k] * out[half + k];
        out[k] = even + odd;
        out[half + k] = even - odd;
    }
}

void fft(const double complex *roots, const double complex *in, size_t length,
         double complex *out) {
    transform(roots, in, 1, length, out);
}
