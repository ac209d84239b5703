/* The same kernels in a program that knows nothing of kernelgate. */
#include "kernels.h"

#define RUN(name, terms)                                                                           \
    for (int i = 0; i < 10; i++)                                                                   \
        queue_##name(x, y, 0);

int main() {
    float *x, *y;
    cudaMalloc(&x, COUNT * sizeof *x);
    cudaMalloc(&y, COUNT * sizeof *y);
    cudaMemset(x, 0x3e, COUNT * sizeof *x);
    KERNELS(RUN)
    return cudaDeviceSynchronize() != cudaSuccess;
}
