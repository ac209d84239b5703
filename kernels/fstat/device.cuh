#ifndef FSTAT_DEVICE_CUH
#define FSTAT_DEVICE_CUH

#include "fstat.h"

#include <cuComplex.h>

enum { WARP = 32, THREADS = FSTAT_BLOCK };

static_assert(sizeof(fstat) < 4000, "the search is passed to kernels by value");

static inline const fstat &search_of(kg_run *run) {
    return *KG_STATE_OF(fstat, run);
}

static inline __device__ double2 operator+(double2 a, double2 b) {
    return {a.x + b.x, a.y + b.y};
}

static inline __device__ double2 operator*(double scale, double2 a) {
    return {scale * a.x, scale * a.y};
}

/* The sum over a block of THREADS, in every thread, added in a fixed order. */
template <typename Number> static __device__ Number block_sum(Number value) {
    __shared__ Number warp_sums[THREADS / WARP];
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        value += __shfl_xor_sync(~0U, value, distance);
    if (threadIdx.x % WARP == 0)
        warp_sums[threadIdx.x / WARP] = value;
    __syncthreads();
    Number sum = 0;
    for (Number part : warp_sums)
        sum += part;
    __syncthreads();
    return sum;
}

/* resample.cu: from "strain" to the "delays" and "resampled" series of one sky position. */
void fstat_queue_resampling(kg_run *run, unsigned sky);

/* spline.cu: from "upsampled" to "resampled". */
void fstat_queue_interpolation(kg_run *run);

/* transforms.cu */
void fstat_queue_coarse_transform(kg_run *run); /* "modulated" to the lower halves of "widened" */
void fstat_queue_fine_transform(kg_run *run);   /* "widened" to "upsampled" */
void fstat_queue_spectra(kg_run *run);          /* a batch of "steadied" to "spectra" */

/* candidates.cu: from "statistic", and the runs marked in "peaks", to "found" and "candidates". */
void fstat_queue_candidates(kg_run *run);

#endif
