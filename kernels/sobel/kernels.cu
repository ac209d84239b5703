/* 32-bit pixels, one a thread. Each is read once and written once, but with so few loads in flight
 * these kernels wait on the latency of memory, not on its bandwidth.
 *
 * The direct kernel leaves the reuse of neighbours to the L1 cache. The tiled kernel stages a
 * tile and its halo in shared memory. */
#include "sobel.h"

enum { TILE = 32 };

static __device__ bool is_interior(const sobel &sobel, int x, int y) {
    return x > 0 && y > 0 && x < sobel.width - 1 && y < sobel.height - 1;
}

static __device__ bool is_edge(const int32_t *centre, int pitch, int threshold) {
    const int32_t *above = centre - pitch, *below = centre + pitch;
    int gx = above[1] - above[-1] + 2 * (centre[1] - centre[-1]) + below[1] - below[-1];
    int gy = above[-1] - below[-1] + 2 * (above[0] - below[0]) + above[1] - below[1];
    return gx * gx + gy * gy > threshold;
}

__global__ void sobel_direct_kernel(sobel sobel, const int32_t *image, int32_t *edges) {
    int x = blockIdx.x * TILE + threadIdx.x, y = blockIdx.y * TILE + threadIdx.y;
    if (x >= sobel.width || y >= sobel.height)
        return;
    int at = y * sobel.pitch + x;
    bool edge = is_interior(sobel, x, y) && is_edge(&image[at], sobel.pitch, sobel.threshold);
    edges[at] = edge ? SOBEL_EDGE : 0;
}

__global__ void sobel_tiled_kernel(sobel sobel, const int32_t *image, int32_t *edges) {
    enum { SIDE = TILE + 2 };
    __shared__ int32_t tile[SIDE * SIDE];
    int left = blockIdx.x * TILE, top = blockIdx.y * TILE;
    for (int i = threadIdx.y * TILE + threadIdx.x; i < SIDE * SIDE; i += TILE * TILE) {
        int x = left + i % SIDE - 1, y = top + i / SIDE - 1;
        if (x >= 0 && y >= 0 && x < sobel.width && y < sobel.height)
            tile[i] = image[y * sobel.pitch + x];
    }
    __syncthreads();
    int x = left + threadIdx.x, y = top + threadIdx.y;
    if (x >= sobel.width || y >= sobel.height)
        return;
    const int32_t *centre = &tile[(threadIdx.y + 1) * SIDE + threadIdx.x + 1];
    bool edge = is_interior(sobel, x, y) && is_edge(centre, SIDE, sobel.threshold);
    edges[y * sobel.pitch + x] = edge ? SOBEL_EDGE : 0;
}

static void find_edges(kg_run *run, const void *image, void *edges) {
    const sobel sobel = *KG_STATE_OF(struct sobel, run);
    dim3 grid(kg_blocks(sobel.width, TILE), kg_blocks(sobel.height, TILE)), block(TILE, TILE);
    switch (sobel.kernel) {
    case SOBEL_DIRECT:
        sobel_direct_kernel<<<grid, block, 0, kg_stream(run)>>>(sobel, (const int32_t *)image,
                                                                (int32_t *)edges);
        break;
    case SOBEL_TILED:
        sobel_tiled_kernel<<<grid, block, 0, kg_stream(run)>>>(sobel, (const int32_t *)image,
                                                               (int32_t *)edges);
        break;
    case SOBEL_BYTES: sobel_queue_bytes(run, (const uint8_t *)image, (uint8_t *)edges); break;
    }
}

void sobel_launch(kg_run *run) {
    find_edges(run, kg_data(run, "image"), kg_data(run, "edges"));
}

void sobel_transfers_launch(kg_run *run) {
    void *image = kg_data(run, "device_image"), *edges = kg_data(run, "device_edges");
    bool narrow = KG_STATE_OF(sobel, run)->kernel == SOBEL_BYTES;
    size_t bytes = kg_count(run, "image") * (narrow ? sizeof(uint8_t) : sizeof(int32_t));
    kg_phase(run, "upload");
    KG_CUDA(run, cudaMemcpyAsync(image, kg_data(run, "image"), bytes, cudaMemcpyHostToDevice,
                                 kg_stream(run)));
    kg_phase(run, "compute");
    find_edges(run, image, edges);
    kg_phase(run, "download");
    KG_CUDA(run, cudaMemcpyAsync(kg_data(run, "edges"), edges, bytes, cudaMemcpyDeviceToHost,
                                 kg_stream(run)));
}
