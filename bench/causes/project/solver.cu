/* Two loops of short kernels, each in a range of its own. */
#include <nvtx3/nvToolsExt.h>

enum { COUNT = 4 << 20, BLOCK = 256, STEPS = 100 };

__global__ void relax(const float *from, float *to) {
    unsigned i = blockIdx.x * BLOCK + threadIdx.x;
    to[i] = (from[i] + from[i ^ 1]) / 2;
}

static void iterate(float *x, float *y) {
    for (int step = 0; step < STEPS; step++) {
        relax<<<COUNT / BLOCK, BLOCK>>>(x, y);
    }
}

static void smooth(float *x, float *spare) {
    for (int step = 0; step < STEPS; step++) {
        relax<<<COUNT / BLOCK, BLOCK>>>(x, spare);
    }
}

int main() {
    float *x, *y;
    cudaMalloc(&x, COUNT * sizeof *x);
    cudaMalloc(&y, COUNT * sizeof *y);
    cudaMemset(x, 0, COUNT * sizeof *x);
    nvtxRangePushA("iterate");
    iterate(x, y);
    nvtxRangePop();
    cudaDeviceSynchronize();
    nvtxRangePushA("smooth");
    smooth(x, y);
    nvtxRangePop();
    return cudaDeviceSynchronize() != cudaSuccess;
}
