/* Bound by reading one byte a sample, provided that shared-memory atomics keep up.
 *
 * The lane kernel gives each lane of a warp its own column of the table, so its own bank: no
 * input can cause a conflict. The warp kernel keeps a table a warp, and so measures contention. */
#include "histogram.h"

enum { WARP = 32, LANE_THREADS = 1024, WARP_THREADS = 192, LOADS_IN_FLIGHT = 4 };

/* Calls count(value) for this thread's share of the bytes. */
template <typename Count>
static __device__ __forceinline__ void for_each_byte(const uint8_t *bytes, size_t length,
                                                     Count count) {
    auto count_vector = [&](uint4 vector) {
        const uint32_t words[] = {vector.x, vector.y, vector.z, vector.w};
#pragma unroll
        for (int i = 0; i < 16; i++)
            count(__byte_perm(words[i / 4], 0, 0x4440 + i % 4));
    };
    const uint4 *vectors = (const uint4 *)bytes;
    const unsigned vector_count = length / sizeof(uint4), stride = gridDim.x * blockDim.x;
    const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned at = thread;
    for (; at + (LOADS_IN_FLIGHT - 1) * stride < vector_count; at += LOADS_IN_FLIGHT * stride) {
        uint4 loaded[LOADS_IN_FLIGHT];
#pragma unroll
        for (int i = 0; i < LOADS_IN_FLIGHT; i++)
            loaded[i] = __ldg(&vectors[at + i * stride]);
#pragma unroll
        for (int i = 0; i < LOADS_IN_FLIGHT; i++)
            count_vector(loaded[i]);
    }
    for (; at < vector_count; at += stride)
        count_vector(__ldg(&vectors[at]));
    if (thread < length % sizeof(uint4))
        count(bytes[vector_count * sizeof(uint4) + thread]);
}

__global__ void __launch_bounds__(LANE_THREADS)
    histogram_lane_kernel(const uint8_t *bytes, size_t length, int shift, uint32_t *counts) {
    __shared__ uint32_t table[HISTOGRAM_VALUES * WARP];
    for (unsigned i = threadIdx.x; i < HISTOGRAM_VALUES * WARP; i += LANE_THREADS)
        table[i] = 0;
    __syncthreads();
    uint32_t *column = table + threadIdx.x % WARP;
    for_each_byte(bytes, length, [=](unsigned value) { atomicAdd(&column[value * WARP], 1); });
    __syncthreads();
    if (threadIdx.x < HISTOGRAM_VALUES) {
        uint32_t total = 0;
        for (unsigned lane = 0; lane < WARP; lane++)
            total += table[threadIdx.x * WARP + (lane + threadIdx.x) % WARP];
        for (int distance = 1; distance < 1 << shift; distance *= 2)
            total += __shfl_down_sync(~0U, total, distance);
        if (total && threadIdx.x % (1 << shift) == 0)
            atomicAdd(&counts[threadIdx.x >> shift], total);
    }
}

__global__ void histogram_warp_kernel(const uint8_t *bytes, size_t length, int shift,
                                      uint32_t *partials) {
    __shared__ uint32_t tables[WARP_THREADS / WARP][HISTOGRAM_VALUES];
    const unsigned bins = HISTOGRAM_VALUES >> shift;
    uint32_t *table = tables[threadIdx.x / WARP];
    for (unsigned bin = threadIdx.x % WARP; bin < bins; bin += WARP)
        table[bin] = 0;
    __syncthreads();
    for_each_byte(bytes, length, [=](unsigned value) { atomicAdd(&table[value >> shift], 1); });
    __syncthreads();
    for (unsigned bin = threadIdx.x; bin < bins; bin += WARP_THREADS) {
        uint32_t total = 0;
        for (unsigned warp = 0; warp < WARP_THREADS / WARP; warp++)
            total += tables[warp][bin];
        partials[bin * gridDim.x + blockIdx.x] = total;
    }
}

/* One warp a bin. */
__global__ void histogram_merge_kernel(const uint32_t *partials, unsigned blocks,
                                       uint32_t *counts) {
    uint32_t total = 0;
    for (unsigned block = threadIdx.x; block < blocks; block += WARP)
        total += partials[blockIdx.x * blocks + block];
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        total += __shfl_down_sync(~0U, total, distance);
    if (threadIdx.x == 0)
        counts[blockIdx.x] = total;
}

static int bin_shift(kg_run *run) {
    return kg_count(run, "counts") == HISTOGRAM_VALUES ? 0 : 2;
}

void histogram_lane_launch(kg_run *run) {
    uint32_t *counts = KG_DATA(uint32_t, run, "counts");
    size_t length = kg_count(run, "bytes");
    unsigned blocks = min(kg_blocks(length, LANE_THREADS * sizeof(uint4)),
                          2U * kg_device_info(run)->multiprocessors);
    KG_CUDA(run,
            cudaMemsetAsync(counts, 0, kg_count(run, "counts") * sizeof *counts, kg_stream(run)));
    histogram_lane_kernel<<<blocks, LANE_THREADS, 0, kg_stream(run)>>>(
        KG_DATA(uint8_t, run, "bytes"), length, bin_shift(run), counts);
}

void histogram_warp_launch(kg_run *run) {
    uint32_t *partials = KG_DATA(uint32_t, run, "partials");
    unsigned bins = kg_count(run, "counts"), blocks = kg_count(run, "partials") / bins;
    histogram_warp_kernel<<<blocks, WARP_THREADS, 0, kg_stream(run)>>>(
        KG_DATA(uint8_t, run, "bytes"), kg_count(run, "bytes"), bin_shift(run), partials);
    histogram_merge_kernel<<<bins, WARP, 0, kg_stream(run)>>>(partials, blocks,
                                                              KG_DATA(uint32_t, run, "counts"));
}
