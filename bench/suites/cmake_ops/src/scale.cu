#include "device.cuh"

__global__ void scale_kernel(float *x, int count, float factor) {
    for (int i = threadIdx.x; i < count; i += blockDim.x)
        x[i] *= factor;
}

values scale(values x, float factor) {
    return in_place(scale_kernel, x, factor);
}
