#include "signals.h"

namespace signals {
namespace {
/* Without the second barrier it is nearly always right: the next write waits for a load. */
__global__ void smooth_kernel(const float *from, float *to, int count) {
    __shared__ float tile[TILE];
#pragma unroll 1
    for (int start = blockIdx.x * TILE; start < count; start += gridDim.x * TILE) {
        int i = start + threadIdx.x;
        tile[threadIdx.x] = i < count ? from[i] : 0;
        __syncthreads();
        float sum = tile[threadIdx.x] + tile[TILE - 1 - threadIdx.x];
        if (i < count)
            to[i] = sum;
        __syncthreads(); /* before the tile is used again */
    }
}

template <int factor> __global__ void scale_kernel(const float *from, float *to, int count) {
    int index = blockIdx.x * TILE + threadIdx.x;
    if (index < count)
        to[index] = factor * from[index];
}
} // namespace

void smooth(const float *from, float *to, int count) {
    smooth_kernel<<<4, TILE>>>(from, to, count);
}

void scale(const float *from, float *to, int count) {
    scale_kernel<3><<<(count + TILE - 1) / TILE, TILE>>>(from, to, count);
}
} // namespace signals
