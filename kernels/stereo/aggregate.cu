/* Path aggregation, bound by memory: each path reads the volume of matching costs and writes its
 * own. Population counts are slow, so the matching costs are computed once and not once a path.
 *
 * A warp follows one line of pixels with its costs in registers, two to a word, so that it needs
 * no barrier and Hopper's 16-bit pair instructions do the arithmetic. A
 * diagonal that leaves one side starts afresh at the other, which keeps the three downward paths,
 * and the three upward ones, near the same row, where they can share its costs in L2. */
#include "stereo.h"

enum { WARP = 32, THREADS = 128, COST_PIXELS = 8, COSTS_A_WORD = 4, BATCH = 8 };
enum : uint32_t { BOTH_HALVES = 0x10001 };

/* Selectors for __byte_perm(a, b), named by the halves or bytes that they pick. */
enum {
    HIGH_A_LOW_B = 0x5432,
    LOW_B_TWICE = 0x5454,
    HIGH_A_TWICE = 0x3232,
    WIDEN_LOW_BYTES = 0x4140,
    WIDEN_HIGH_BYTES = 0x4342,
    NARROW_HALVES = 0x6420
};

/* The horizontal lines are the longest, so they start first. */
static __constant__ int2 steps[] = {{1, 0}, {-1, 0}, {0, 1},  {0, -1},
                                    {1, 1}, {-1, 1}, {1, -1}, {-1, -1}};

/* A thread makes one word of costs for each of several pixels, which share most right codes. */
__global__ void stereo_cost_kernel(stereo problem, const uint32_t *__restrict__ census,
                                   uint32_t *__restrict__ costs) {
    const int words = blockDim.x, row = blockIdx.y * problem.width;
    const int x = (blockIdx.x * blockDim.y + threadIdx.y) * COST_PIXELS;
    const uint32_t *left = census + row, *right = left + stereo_pixels(&problem);
    uint32_t window[COST_PIXELS + COSTS_A_WORD - 1];
#pragma unroll
    for (int i = 0; i < (int)KG_COUNT(window); i++) {
        const int column = x + i - (COSTS_A_WORD * ((int)threadIdx.x + 1) - 1);
        window[i] = column >= 0 && column < problem.width ? right[column] : 0;
    }
#pragma unroll
    for (int i = 0; i < COST_PIXELS; i++) {
        const uint32_t code = left[min(x + i, problem.width - 1)];
        uint32_t word = 0;
#pragma unroll
        for (int k = 0; k < COSTS_A_WORD; k++)
            word = (word << 8) + __popc(code ^ window[i + k]);
        if (x + i < problem.width)
            costs[(row + x + i) * words + threadIdx.x] = word;
    }
}

static __device__ uint32_t warp_minimum(uint32_t value) {
#if __CUDA_ARCH__ >= 800
    return __reduce_min_sync(~0U, value);
#else
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        value = min(value, __shfl_xor_sync(~0U, value, distance));
    return value;
#endif
}

/* Moves a lane's pairs of path costs on by a pixel, and returns them as bytes. At either end of
 * the range a cost stands in for its missing neighbour, where the penalty keeps it from winning. */
template <int PAIRS>
static __device__ __forceinline__ uint32_t advance(uint32_t (&pairs)[PAIRS], uint32_t costs,
                                                   uint32_t small_penalty, uint32_t large_penalty) {
    const uint32_t first = pairs[0], last = pairs[PAIRS - 1], own = __vminu2(first, last);
    const uint32_t least = warp_minimum(__vminu2(own, __byte_perm(own, own, HIGH_A_LOW_B)));
    uint32_t between[PAIRS + 1];
    between[1] = __byte_perm(first, last, HIGH_A_LOW_B);
    between[0] = __byte_perm(__shfl_up_sync(~0U, last, 1), first,
                             threadIdx.x == 0 ? LOW_B_TWICE : HIGH_A_LOW_B);
    between[PAIRS] = __byte_perm(last, __shfl_down_sync(~0U, first, 1),
                                 threadIdx.x == WARP - 1 ? HIGH_A_TWICE : HIGH_A_LOW_B);
#pragma unroll
    for (int i = 0; i < PAIRS; i++) {
        const uint32_t beside = __vminu2(between[i], between[i + 1]);
        const uint32_t near = __viaddmin_u16x2(beside, small_penalty, pairs[i]);
        pairs[i] = __viaddmin_u16x2(least, large_penalty, near) - least +
                   __byte_perm(costs, 0, i ? WIDEN_HIGH_BYTES : WIDEN_LOW_BYTES);
    }
    return __byte_perm(pairs[0], pairs[PAIRS - 1], NARROW_HALVES);
}

/* Loads a batch ahead, since one line has no other work to cover memory's latency. */
template <typename Word>
static __device__ __forceinline__ void follow(const stereo &problem, const Word *costs, Word *path,
                                              int stride, int length) {
    const uint32_t small_penalty = problem.small_penalty * BOTH_HALVES;
    const uint32_t large_penalty = problem.large_penalty * BOTH_HALVES;
    uint32_t pairs[sizeof(Word) / 2] = {}, next[BATCH] = {};
    const auto load_batch = [&](int available) {
#pragma unroll
        for (int i = 0; i < BATCH; i++)
            if (i < available)
                next[i] = __ldg(costs + i * stride);
        costs += BATCH * stride;
    };
    const auto step = [&](uint32_t word) {
        __stcs(path, (Word)advance(pairs, word, small_penalty, large_penalty));
        path += stride;
    };
    for (load_batch(length); length >= BATCH; length -= BATCH) {
        uint32_t now[BATCH];
#pragma unroll
        for (int i = 0; i < BATCH; i++)
            now[i] = next[i];
        load_batch(length - BATCH);
#pragma unroll
        for (int i = 0; i < BATCH; i++)
            step(now[i]);
    }
#pragma unroll
    for (int i = 0; i < BATCH - 1; i++)
        if (i < length)
            step(next[i]);
}

/* A Word holds one lane's share of a pixel's disparities. */
template <typename Word>
__global__ void __launch_bounds__(THREADS)
    stereo_aggregate_kernel(stereo problem, const void *costs, void *path_costs) {
    const int2 step = steps[blockIdx.y];
    /* The shuffle tells the compiler that the whole warp takes the same branches. */
    const int line = __shfl_sync(~0U, blockIdx.x * blockDim.y + threadIdx.y, 0);
    if (line >= (step.y ? problem.width : problem.height))
        return;
    Word *volume = (Word *)path_costs + blockIdx.y * stereo_pixels(&problem) * WARP;
    const int entry = step.x > 0 ? 0 : problem.width - 1;
    int x = step.y ? line : entry, y = !step.y ? line : step.y > 0 ? 0 : problem.height - 1;
    for (int remaining = step.y ? problem.height : problem.width; remaining > 0; x = entry) {
        const int length = step.x ? min(remaining, problem.width - abs(x - entry)) : remaining;
        const int at = (y * problem.width + x) * WARP + threadIdx.x;
        follow(problem, (const Word *)costs + at, volume + at,
               (step.y * problem.width + step.x) * WARP, length);
        y += step.y * length;
        remaining -= length;
    }
}

void stereo_aggregate(kg_run *run) {
    const stereo problem = *KG_STATE_OF(stereo, run);
    uint32_t *costs = KG_DATA(uint32_t, run, "costs");
    const int words = problem.disparities / COSTS_A_WORD, groups = THREADS / words;
    const dim3 strips(kg_blocks(problem.width, groups * COST_PIXELS), problem.height);
    kg_phase(run, "cost");
    stereo_cost_kernel<<<strips, dim3(words, groups), 0, kg_stream(run)>>>(
        problem, KG_DATA(uint32_t, run, "census"), costs);

    const dim3 lines(kg_blocks(max(problem.width, problem.height), THREADS / WARP), problem.paths);
    const auto kernel = problem.disparities == 64 ? stereo_aggregate_kernel<uint16_t>
                                                  : stereo_aggregate_kernel<uint32_t>;
    kg_phase(run, "aggregate");
    kernel<<<lines, dim3(WARP, THREADS / WARP), 0, kg_stream(run)>>>(problem, costs,
                                                                     kg_data(run, "path_costs"));
}
