#include "device.cuh"

__global__ void total_kernel(float *x, int count) {
    float sum = 0;
    for (int i = threadIdx.x + 1; i < count; i += blockDim.x)
        sum += x[i];
    atomicAdd(x, sum);
}

float total(values x) {
    return in_place(total_kernel, x)[0];
}
