#include "device.cuh"

/* Each turn waits for the last, so the kernel takes about 5 µs. */
enum { TURNS = 1600 };

__global__ void chain_kernel(float *x, int count) {
    if (threadIdx.x >= count)
        return;
    float start = x[threadIdx.x], y = 0;
#pragma unroll 32
    for (int turn = 0; turn < TURNS; turn++)
        y = fmaf(y, 0.5f, start);
    x[threadIdx.x] = y;
}

values chain(values x) {
    return in_place(chain_kernel, x);
}
