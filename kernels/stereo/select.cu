/* Winner takes all: a warp sums the paths of one pixel of one view and ranks its disparities.
 * Bound by the right view's loads, which run diagonally through the volumes. */
#include "stereo.h"

enum { WARP = 32, THREADS = 256, DISPARITY_BITS = 8, DISPARITY_MASK = (1 << DISPARITY_BITS) - 1 };

/* The two least keys. A key is a sum above its disparity, so ties go to the smaller one. */
struct ranking {
    uint32_t best = UINT32_MAX, second = UINT32_MAX;
};

static __device__ void enter(ranking &ranks, uint32_t key) {
    ranks.second = min(ranks.second, max(ranks.best, key));
    ranks.best = min(ranks.best, key);
}

static __device__ int unique_winner(ranking ranks, float uniqueness) {
    const int best = ranks.best & DISPARITY_MASK, second = ranks.second & DISPARITY_MASK;
    const bool clear = uniqueness * (float)(ranks.second >> DISPARITY_BITS) >=
                       (float)(ranks.best >> DISPARITY_BITS);
    return clear || abs(best - second) <= 1 ? best : 0;
}

static __device__ int path_sum(const stereo &problem, const uint8_t *cell) {
    int sum = 0;
    for (int path = 0; path < problem.paths; path++)
        sum += cell[path * stereo_pixels(&problem) * problem.disparities];
    return sum;
}

static __device__ int refine(const stereo &problem, const uint8_t *cells, int d) {
    if (d == 0 || d == problem.disparities - 1)
        return STEREO_SUBPIXEL_SCALE * d;
    const int below = path_sum(problem, cells + d - 1), above = path_sum(problem, cells + d + 1);
    const int curvature = below - 2 * path_sum(problem, cells + d) + above;
    return STEREO_SUBPIXEL_SCALE * d +
           (STEREO_SUBPIXEL_SCALE * (below - above) + curvature) / (2 * curvature);
}

__global__ void stereo_select_kernel(stereo problem, const uint8_t *path_costs, uint16_t *winners) {
    const size_t at = ((size_t)blockIdx.x * THREADS + threadIdx.x) / WARP;
    if (at >= stereo_pixels(&problem))
        return;
    const bool right = blockIdx.y;
    const uint8_t *cells = path_costs + at * problem.disparities;
    const int stride = right ? problem.disparities + 1 : 1;
    const int in_row = right ? problem.width - (int)at % problem.width : problem.disparities;
    ranking ranks;
    for (int d = threadIdx.x % WARP; d < min(in_row, problem.disparities); d += WARP)
        enter(ranks, path_sum(problem, cells + d * stride) << DISPARITY_BITS | d);
    for (int distance = WARP / 2; distance > 0; distance /= 2) {
        const uint32_t second = __shfl_xor_sync(~0U, ranks.second, distance);
        enter(ranks, __shfl_xor_sync(~0U, ranks.best, distance));
        enter(ranks, second);
    }
    const int d = unique_winner(ranks, problem.uniqueness);
    if (threadIdx.x % WARP == 0)
        winners[right * stereo_pixels(&problem) + at] =
            problem.subpixel && !right ? refine(problem, cells, d) : d;
}

void stereo_select(kg_run *run) {
    const stereo problem = *KG_STATE_OF(stereo, run);
    const dim3 blocks(kg_blocks(stereo_pixels(&problem), THREADS / WARP), 2);
    stereo_select_kernel<<<blocks, THREADS, 0, kg_stream(run)>>>(
        problem, KG_DATA(uint8_t, run, "path_costs"), KG_DATA(uint16_t, run, "winners"));
}
