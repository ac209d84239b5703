/* Winner takes all, bound by reading each path's volume once, 16 bytes at a time.
 *
 * A block takes a row, D pixels at a time, and sums their paths into a D x D tile of shared
 * memory. Half its threads then rank the tile's rows for the left view. The others rank its
 * diagonals for the right view, and carry each unfinished diagonal on to the next tile. */
#include "stereo.h"

enum { DISPARITY_BITS = 8, DISPARITY_MASK = (1 << DISPARITY_BITS) - 1 };

/* A pixel's sums. An odd number of words puts neighbouring pixels in different banks. */
template <int D> union sums {
    uint16_t of[D];
    uint32_t pairs[D / 2 + 1];
};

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

static __device__ int refine(const uint16_t *sum_of, int d, int disparities) {
    if (d == 0 || d == disparities - 1)
        return STEREO_SUBPIXEL_SCALE * d;
    const int below = sum_of[d - 1], above = sum_of[d + 1];
    const int curvature = below - 2 * sum_of[d] + above;
    return STEREO_SUBPIXEL_SCALE * d +
           (STEREO_SUBPIXEL_SCALE * (below - above) + curvature) / (2 * curvature);
}

template <int D, int PATHS>
static __device__ void sum_paths(const uint8_t *cells, size_t volume_bytes, int pixels,
                                 sums<D> *tile) {
    constexpr int VECTORS = D / sizeof(uint4), PAIRS = sizeof(uint4) / 2;
    for (int at = threadIdx.x; at < pixels * VECTORS; at += 2 * D) {
        uint32_t pairs[PAIRS] = {};
#pragma unroll
        for (int path = 0; path < PATHS; path++) {
            const uint4 vector = __ldcs((const uint4 *)(cells + path * volume_bytes) + at);
            const uint32_t words[] = {vector.x, vector.y, vector.z, vector.w};
#pragma unroll
            for (int i = 0; i < PAIRS; i++)
                pairs[i] += __byte_perm(words[i / 2], 0, i % 2 ? 0x4342 : 0x4140);
        }
#pragma unroll
        for (int i = 0; i < PAIRS; i++)
            tile[at / VECTORS].pairs[at % VECTORS * PAIRS + i] = pairs[i];
    }
}

template <int D> static __device__ int left_winner(const stereo &problem, const sums<D> &pixel) {
    ranking ranks;
#pragma unroll 16
    for (int d = 0; d < D; d++)
        enter(ranks, pixel.of[d] << DISPARITY_BITS | d);
    const int d = unique_winner(ranks, problem.uniqueness);
    return problem.subpixel ? refine(pixel.of, d, D) : d;
}

/* Right pixel x, counted from the tile's start, meets left pixel x + d at disparity d. */
template <int D>
static __device__ void rank_diagonal(ranking &ranks, const sums<D> *tile, int pixels, int x) {
#pragma unroll 8
    for (int d = max(-x, 0); d < min(D, pixels - x); d++)
        enter(ranks, tile[x + d].of[d] << DISPARITY_BITS | d);
}

template <int D, int PATHS>
__global__ void __launch_bounds__(2 * D, 4)
    stereo_select_kernel(stereo problem, const uint8_t *path_costs, uint16_t *winners) {
    __shared__ sums<D> tile[D];
    const int row = blockIdx.x * problem.width, own = threadIdx.x % D;
    const bool right = threadIdx.x >= D;
    uint16_t *map = winners + right * stereo_pixels(&problem) + row;
    ranking carried;
    for (int start = 0; start < problem.width; start += D) {
        const int pixels = min(D, problem.width - start);
        sum_paths<D, PATHS>(path_costs + (row + start) * D, stereo_pixels(&problem) * D, pixels,
                            tile);
        __syncthreads();
        if (right && start > 0) {
            rank_diagonal(carried, tile, pixels, own - D);
            map[start + own - D] = unique_winner(carried, problem.uniqueness);
        }
        if (right && own < pixels) {
            carried = ranking();
            rank_diagonal(carried, tile, pixels, own);
            if (start + pixels == problem.width)
                map[start + own] = unique_winner(carried, problem.uniqueness);
        }
        if (!right && own < pixels)
            map[start + own] = left_winner(problem, tile[own]);
        __syncthreads();
    }
}

template <int D> static void select_among(kg_run *run, const stereo &problem) {
    const auto kernel =
        problem.paths == 4 ? stereo_select_kernel<D, 4> : stereo_select_kernel<D, 8>;
    kernel<<<problem.height, 2 * D, 0, kg_stream(run)>>>(
        problem, KG_DATA(uint8_t, run, "path_costs"), KG_DATA(uint16_t, run, "winners"));
}

void stereo_select(kg_run *run) {
    const stereo problem = *KG_STATE_OF(stereo, run);
    (problem.disparities == 64 ? select_among<64> : select_among<128>)(run, problem);
}
