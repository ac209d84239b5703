#include "kernels.h"

enum { BLOCK = 256, BATCH = 8 };

__device__ float tallies[128];
__device__ float corrections[32 << 20];

static __device__ unsigned place() {
    return blockIdx.x * BLOCK + threadIdx.x;
}

static __device__ float series(float x, int terms) {
    float sum = 0;
    for (int k = 0; k < terms; k++)
        sum = sum * x * 0.9f + 1;
    return sum;
}

__global__ void staged(const float *x, float *y) {
    __shared__ float tile[32][33];
    tile[threadIdx.x % 32][threadIdx.x / 32] = x[place() ^ 32];
    __syncthreads();
    y[place()] = series(tile[threadIdx.x % 32][threadIdx.x / 32 ^ 1], staged_terms);
}

static __global__ void batched(const float *x, float *y) {
    for (int k = 0; k < BATCH; k++) {
        unsigned i = blockIdx.x * BLOCK * BATCH + k * BLOCK + threadIdx.x;
        y[i] = series(x[i], batched_terms);
    }
}

__global__ void rotating(const float *x, float *y) {
    float sum = 0, value = x[place()];
#pragma unroll 1
    for (int turn = 0; turn < 4; turn++) {
        if (threadIdx.x / 32 % 4 == turn)
            for (int k = 0; k < rotating_terms; k++)
                sum = sum * value * 0.9f + 1;
    }
    y[place()] = sum;
}

namespace {
__global__ void stepped(const float *x, float *y) {
    float sum = 0, ratio = 0.9f * x[place()];
    for (int k = 0; k < stepped_terms; k++) {
        sum = sum * ratio + 1;
    }
    y[place()] = sum;
}
} // namespace

__global__ void tallied(const float *x, float *y) {
    float result = series(x[place()], tallied_terms);
    y[place()] = result;
}

__global__ void corrected(const float *x, float *y) {
    float sum = series(x[place()], corrected_terms);
    y[place()] = sum + corrections[place() * 2654435761u >> 14];
}

#define DEFINE_QUEUE(name, terms)                                                                  \
    void queue_##name(const float *x, float *y, cudaStream_t stream) {                             \
        int batch = name == batched ? BATCH : 1;                                                   \
        name<<<COUNT / BLOCK / batch, BLOCK, 0, stream>>>(x, y);                                   \
    }
KERNELS(DEFINE_QUEUE)
