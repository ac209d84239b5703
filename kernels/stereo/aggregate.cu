/* Path aggregation: a block follows one line of pixels, with a thread for each disparity. Bound by
 * two barriers a pixel. A diagonal line that leaves one side starts afresh at the other. */
#include "stereo.h"

enum { WARP = 32, MOST_DISPARITIES = 128, UNREACHABLE = 10000 };

static __constant__ int2 steps[] = {{1, 0}, {-1, 0}, {0, 1},  {0, -1},
                                    {1, 1}, {-1, 1}, {1, -1}, {-1, -1}};

__global__ void stereo_aggregate_kernel(stereo problem, const uint32_t *census,
                                        uint8_t *path_costs) {
    __shared__ int before[MOST_DISPARITIES], warp_least[MOST_DISPARITIES / WARP];
    const int2 step = steps[blockIdx.y];
    const int d = threadIdx.x, line = blockIdx.x, length = step.y ? problem.height : problem.width;
    if (line >= (step.y ? problem.width : problem.height))
        return;
    const uint32_t *right = census + stereo_pixels(&problem);
    uint8_t *volume = path_costs + blockIdx.y * stereo_pixels(&problem) * problem.disparities;
    int x = step.y ? line : step.x > 0 ? 0 : length - 1;
    int y = !step.y ? line : step.y > 0 ? 0 : length - 1;
    int carried = 0;
    for (int i = 0; i < length; i++, x += step.x, y += step.y) {
        if (x < 0 || x >= problem.width) {
            x -= step.x * problem.width;
            carried = 0;
        }
        const int at = y * problem.width + x;
        const int cost = carried + __popc(census[at] ^ (d <= x ? right[at - d] : 0));
        volume[(size_t)at * problem.disparities + d] = before[d] = cost;
        int least = cost;
        for (int distance = WARP / 2; distance > 0; distance /= 2)
            least = min(least, __shfl_xor_sync(~0U, least, distance));
        if (d % WARP == 0)
            warp_least[d / WARP] = least;
        __syncthreads();
        for (int warp = 0; warp < problem.disparities / WARP; warp++)
            least = min(least, warp_least[warp]);
        const int beside = min(d > 0 ? before[d - 1] : UNREACHABLE,
                               d + 1 < problem.disparities ? before[d + 1] : UNREACHABLE);
        carried = min(min(cost, beside + problem.small_penalty) - least, problem.large_penalty);
        __syncthreads();
    }
}

void stereo_aggregate(kg_run *run) {
    const stereo problem = *KG_STATE_OF(stereo, run);
    const dim3 lines(max(problem.width, problem.height), problem.paths);
    stereo_aggregate_kernel<<<lines, problem.disparities, 0, kg_stream(run)>>>(
        problem, KG_DATA(uint32_t, run, "census"), KG_DATA(uint8_t, run, "path_costs"));
}
