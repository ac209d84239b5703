/* Lists the peaks in order, with no atomics and no sort: a block for each run of bins counts its
 * own, and the few that have any then write them after those of the runs before. */
#include "device.cuh"

#include <cub/block/block_scan.cuh>

struct bin_run {
    const float *f; /* the template's row */
    unsigned first, length, bins;
    float threshold;

    __device__ bin_run(const fstat &search, const float *statistic)
        : first(blockIdx.x % FSTAT_RUNS * search.run_length), length(search.run_length),
          bins(FSTAT_RUNS * search.run_length), threshold(search.threshold) {
        f = statistic + blockIdx.x / FSTAT_RUNS * bins;
    }

    __device__ bool has_peak(unsigned offset) const {
        const unsigned k = first + offset;
        return offset < length && f[k] >= threshold && k > 0 && k + 1 < bins && f[k] > f[k - 1] &&
               f[k] > f[k + 1];
    }
};

__global__ void fstat_count_kernel(const __grid_constant__ fstat search, const float *statistic,
                                   uint32_t *peaks) {
    if (peaks[blockIdx.x] == 0)
        return;
    const bin_run run(search, statistic);
    unsigned count = 0;
    for (unsigned offset = threadIdx.x; offset < run.length; offset += THREADS)
        count += run.has_peak(offset);
    count = block_sum(count);
    if (threadIdx.x == 0)
        peaks[blockIdx.x] = count;
}

static __device__ fstat_candidate describe(const fstat &search, unsigned k, float f) {
    const unsigned row = blockIdx.x / FSTAT_RUNS;
    const fstat_sky sky = search.skies[row / search.spindown_count];
    return {FSTAT_PI * (FSTAT_SKIPPED_RUNS * search.run_length + k) / search.length,
            search.spindowns[row % search.spindown_count], sky.declination, sky.ascension,
            sqrt(2 * (f - 2.0))};
}

/* The last block also writes the total and clears the rest of the list. */
__global__ void fstat_list_kernel(const __grid_constant__ fstat search, const float *statistic,
                                  const uint32_t *peaks, uint32_t *found,
                                  fstat_candidate *candidates) {
    const bool is_last = blockIdx.x == gridDim.x - 1;
    const unsigned own = peaks[blockIdx.x];
    if (own == 0 && !is_last)
        return;
    unsigned before = 0;
    for (unsigned block = threadIdx.x; block < blockIdx.x; block += THREADS)
        before += peaks[block];
    before = block_sum(before);
    if (is_last) {
        for (unsigned i = before + own + threadIdx.x; i < FSTAT_MOST_CANDIDATES; i += THREADS)
            candidates[i] = {};
        if (threadIdx.x == 0)
            *found = before + own;
    }
    if (own == 0)
        return;

    /* Each thread takes consecutive bins, so the threads' order is the list's. */
    __shared__ typename cub::BlockScan<unsigned, THREADS>::TempStorage storage;
    const bin_run run(search, statistic);
    const unsigned share = kg_blocks(run.length, THREADS), begin = threadIdx.x * share;
    unsigned at = 0;
    for (unsigned offset = begin; offset < begin + share; offset++)
        at += run.has_peak(offset);
    cub::BlockScan<unsigned, THREADS>(storage).ExclusiveSum(at, at);
    at += before;
    for (unsigned offset = begin; offset < begin + share; offset++)
        if (at < FSTAT_MOST_CANDIDATES && run.has_peak(offset))
            candidates[at++] = describe(search, run.first + offset, run.f[run.first + offset]);
}

void fstat_queue_candidates(kg_run *run) {
    const unsigned blocks = kg_count(run, "peaks");
    const float *statistic = KG_DATA(float, run, "statistic");
    uint32_t *peaks = KG_DATA(uint32_t, run, "peaks");
    fstat_count_kernel<<<blocks, THREADS, 0, kg_stream(run)>>>(search_of(run), statistic, peaks);
    fstat_list_kernel<<<blocks, THREADS, 0, kg_stream(run)>>>(
        search_of(run), statistic, peaks, KG_DATA(uint32_t, run, "found"),
        KG_DATA(fstat_candidate, run, "candidates"));
}
