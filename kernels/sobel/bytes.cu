/* 8-bit pixels. Bound by memory, two bytes a pixel, once the arithmetic is out of the way.
 *
 * A thread takes a patch of 16 x 8 pixels, one vector a row, with many loads in flight. The filter
 * is separable and runs in FP32, which has twice the integer rate and is exact here: no value
 * reaches 2^24. Byte permutations convert in and out, for about 13 instructions a pixel. */
#include "sobel.h"

enum { WARP = 32, WARPS = 4, ROWS = 8, WORDS = SOBEL_VECTOR / 4, SPAN = SOBEL_VECTOR + 2 };

struct __align__(16) pixel_vector {
    uint32_t word[WORDS];
};

struct loaded_row {
    pixel_vector middle;
    uint32_t left, right;
};

struct float_row {
    float level[SPAN];
};

/* Beyond the image it repeats pixels, which only the border would use. */
static __device__ loaded_row load_row(const sobel &sobel, const uint8_t *image, int x, int y) {
    const uint8_t *row = image + min(max(y, 0), sobel.height - 1) * sobel.pitch;
    return {*(const pixel_vector *)&row[x], row[max(x - 1, 0)],
            row[min(x + SOBEL_VECTOR, sobel.width - 1)]};
}

/* 32768 plus the byte. The offset cancels in both gradients. */
static __device__ float byte_as_float(uint32_t word, int byte) {
    return __uint_as_float(__byte_perm(word, 0x47000000, 0x7404 | byte << 4));
}

static __device__ float_row as_floats(const loaded_row &row) {
    float_row floats;
    floats.level[0] = byte_as_float(row.left, 0);
#pragma unroll
    for (int i = 0; i < SOBEL_VECTOR; i++)
        floats.level[i + 1] = byte_as_float(row.middle.word[i / 4], i % 4);
    floats.level[SPAN - 1] = byte_as_float(row.right, 0);
    return floats;
}

/* Two bytes, each 255 where its number is negative. __byte_perm cannot spread a sign. */
static __device__ uint32_t sign_bytes(float first, float second) {
    uint32_t bytes;
    asm("prmt.b32 %0, %1, %2, 0xFB;"
        : "=r"(bytes)
        : "r"(__float_as_uint(first)), "r"(__float_as_uint(second)));
    return bytes;
}

static __device__ pixel_vector find_edges(const float_row &above, const float_row &centre,
                                          const float_row &below, float threshold) {
    float sum[SPAN], difference[SPAN];
#pragma unroll
    for (int i = 0; i < SPAN; i++) {
        sum[i] = above.level[i] + 2 * centre.level[i] + below.level[i];
        difference[i] = above.level[i] - below.level[i];
    }
    auto margin = [&](int i) {
        float gx = sum[i + 2] - sum[i];
        float gy = difference[i] + 2 * difference[i + 1] + difference[i + 2];
        return threshold - gx * gx - gy * gy;
    };
    pixel_vector edges;
#pragma unroll
    for (int i = 0; i < SOBEL_VECTOR; i += 4)
        edges.word[i / 4] = __byte_perm(sign_bytes(margin(i), margin(i + 1)),
                                        sign_bytes(margin(i + 2), margin(i + 3)), 0x5410);
    return edges;
}

/* 255 in the columns that lie between the borders. */
static __device__ pixel_vector interior_columns(const sobel &sobel, int x) {
    pixel_vector mask;
#pragma unroll
    for (int w = 0; w < WORDS; w++)
        mask.word[w] = __funnelshift_lc(~0U, 0, 8 * max(sobel.width - 1 - (x + 4 * w), 0));
    if (x == 0)
        mask.word[0] &= ~0xFFU;
    return mask;
}

__global__ void __launch_bounds__(WARP *WARPS)
    sobel_bytes_kernel(sobel sobel, const uint8_t *__restrict__ image,
                       uint8_t *__restrict__ edges) {
    int x = (blockIdx.x * WARP + threadIdx.x) * SOBEL_VECTOR;
    int top = (blockIdx.y * WARPS + threadIdx.y) * ROWS;
    if (x >= sobel.width || top >= sobel.height)
        return;
    loaded_row patch[ROWS + 2];
#pragma unroll
    for (int row = 0; row < ROWS + 2; row++)
        patch[row] = load_row(sobel, image, x, top + row - 1);
    const pixel_vector columns = interior_columns(sobel, x);
    float_row above = as_floats(patch[0]), centre = as_floats(patch[1]);
#pragma unroll
    for (int row = 0; row < ROWS; row++) {
        int y = top + row;
        float_row below = as_floats(patch[row + 2]);
        pixel_vector found = find_edges(above, centre, below, sobel.threshold);
        uint32_t interior = y > 0 && y < sobel.height - 1 ? ~0U : 0;
#pragma unroll
        for (int w = 0; w < WORDS; w++)
            found.word[w] &= columns.word[w] & interior;
        if (y < sobel.height)
            *(pixel_vector *)&edges[y * sobel.pitch + x] = found;
        above = centre;
        centre = below;
    }
}

void sobel_queue_bytes(kg_run *run, const uint8_t *image, uint8_t *edges) {
    const sobel sobel = *KG_STATE_OF(struct sobel, run);
    dim3 grid(kg_blocks(sobel.width, WARP * SOBEL_VECTOR), kg_blocks(sobel.height, WARPS * ROWS));
    sobel_bytes_kernel<<<grid, dim3(WARP, WARPS), 0, kg_stream(run)>>>(sobel, image, edges);
}
