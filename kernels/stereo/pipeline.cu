/* The launcher, and the stages that touch each pixel once: census before the matching, median and
 * left-right check after it. They take a few microseconds each, from cache; the cost volumes of
 * aggregate.cu and select.cu take the rest. Grid layer 0 is the left view and layer 1 the right. */
#include "stereo.h"

enum { TILE_X = 32, TILE_Y = 8 };

static __device__ int2 thread_pixel() {
    return make_int2(blockIdx.x * TILE_X + threadIdx.x, blockIdx.y * TILE_Y + threadIdx.y);
}

static __device__ bool window_fits(const stereo &problem, int2 pixel, int reach_x, int reach_y) {
    return pixel.x >= reach_x && pixel.x < problem.width - reach_x && pixel.y >= reach_y &&
           pixel.y < problem.height - reach_y;
}

template <typename Pixel>
__global__ void stereo_census_kernel(stereo problem, const void *left, const void *right,
                                     uint32_t *census) {
    const int2 pixel = thread_pixel();
    if (!window_fits(problem, pixel, 0, 0))
        return;
    const int at = pixel.y * problem.width + pixel.x, side = 2 * STEREO_CENSUS_REACH_X + 1;
    const Pixel *centre = (const Pixel *)(blockIdx.z ? right : left) + at;
    uint32_t bits = 0;
    if (window_fits(problem, pixel, STEREO_CENSUS_REACH_X, STEREO_CENSUS_REACH_Y)) {
#pragma unroll
        for (int bit = 0; bit < STEREO_CENSUS_BITS; bit++) {
            const ptrdiff_t rows = (bit / side - STEREO_CENSUS_REACH_Y) * problem.width;
            const ptrdiff_t offset = rows + (bit % side - STEREO_CENSUS_REACH_X);
            bits = bits << 1 | (centre[offset] > centre[-offset]);
        }
    }
    census[blockIdx.z * stereo_pixels(&problem) + at] = bits;
}

static __device__ int middle(int a, int b, int c) {
    return max(min(a, b), min(max(a, b), c));
}

/* The median of nine is the middle of the rows' largest minimum, middle median and least maximum.
 */
static __device__ int median_of_nine(const uint16_t *centre, int width) {
    int low = 0, high = UINT16_MAX, middles[3];
    for (int i = 0; i < 3; i++) {
        const uint16_t *row = centre + (i - 1) * width;
        const int a = row[-1], b = row[0], c = row[1];
        low = max(low, min(a, min(b, c)));
        high = min(high, max(a, max(b, c)));
        middles[i] = middle(a, b, c);
    }
    return middle(low, middle(middles[0], middles[1], middles[2]), high);
}

__global__ void stereo_median_kernel(stereo problem, const uint16_t *winners, uint16_t *medians) {
    const int2 pixel = thread_pixel();
    const size_t at = blockIdx.z * stereo_pixels(&problem) + pixel.y * problem.width + pixel.x;
    if (window_fits(problem, pixel, 0, 0))
        medians[at] =
            window_fits(problem, pixel, 1, 1) ? median_of_nine(winners + at, problem.width) : 0;
}

__global__ void stereo_consistency_kernel(stereo problem, const void *left, const uint16_t *medians,
                                          void *disparity) {
    const int2 pixel = thread_pixel();
    if (!window_fits(problem, pixel, 0, 0))
        return;
    const uint16_t *right_map = medians + stereo_pixels(&problem);
    const int at = pixel.y * problem.width + pixel.x, value = medians[at];
    const int d = problem.subpixel ? value / STEREO_SUBPIXEL_SCALE : value;
    const bool agreed = pixel.x < d || abs(right_map[at - d] - d) <= 1;
    const bool valid = agreed && d != 0 && stereo_load(left, problem.input_bytes, at) != 0;
    stereo_store(disparity, problem.output_bytes, at, valid ? value : 0);
}

static void match(kg_run *run, const void *left, const void *right, void *disparity) {
    const stereo problem = *KG_STATE_OF(stereo, run);
    const dim3 tile(TILE_X, TILE_Y);
    const dim3 one_view(kg_blocks(problem.width, TILE_X), kg_blocks(problem.height, TILE_Y));
    const dim3 both_views(one_view.x, one_view.y, 2);
    const auto census_kernel =
        problem.input_bytes == 1 ? stereo_census_kernel<uint8_t> : stereo_census_kernel<uint16_t>;
    uint16_t *medians = KG_DATA(uint16_t, run, "medians");
    kg_phase(run, "census");
    census_kernel<<<both_views, tile, 0, kg_stream(run)>>>(problem, left, right,
                                                           KG_DATA(uint32_t, run, "census"));
    stereo_aggregate(run);
    kg_phase(run, "select");
    stereo_select(run);
    kg_phase(run, "filter");
    stereo_median_kernel<<<both_views, tile, 0, kg_stream(run)>>>(
        problem, KG_DATA(uint16_t, run, "winners"), medians);
    stereo_consistency_kernel<<<one_view, tile, 0, kg_stream(run)>>>(problem, left, medians,
                                                                     disparity);
}

static void copy(kg_run *run, const char *to, const char *from, int pixel_bytes) {
    KG_CUDA(run, cudaMemcpyAsync(kg_data(run, to), kg_data(run, from),
                                 stereo_pixels(KG_STATE_OF(stereo, run)) * pixel_bytes,
                                 cudaMemcpyDefault, kg_stream(run)));
}

void stereo_launch(kg_run *run) {
    const stereo *problem = KG_STATE_OF(stereo, run);
    if (!problem->host_buffers) {
        match(run, kg_data(run, "left"), kg_data(run, "right"), kg_data(run, "disparity"));
        return;
    }
    kg_phase(run, "upload");
    copy(run, "device_left", "left", problem->input_bytes);
    copy(run, "device_right", "right", problem->input_bytes);
    match(run, kg_data(run, "device_left"), kg_data(run, "device_right"),
          kg_data(run, "device_disparity"));
    kg_phase(run, "download");
    copy(run, "disparity", "device_disparity", problem->output_bytes);
}
