#ifndef FSTAT_DEVICE_CUH
#define FSTAT_DEVICE_CUH

#include "fstat.h"

#include <cufft.h>

enum { WARP = 32, THREADS = FSTAT_BLOCK };

/* Each transforms a pair of series, one for each antenna pattern. */
struct plans {
    cufftHandle coarse, fine, spectrum;
};

static inline const fstat &search_of(kg_run *run) {
    return *KG_STATE_OF(fstat, run);
}

static inline const plans &plans_of(kg_run *run) {
    return *(const plans *)search_of(run).gpu;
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

/* candidates.cu: from "statistic" to "found" and "candidates". */
void fstat_queue_candidates(kg_run *run);

#endif
