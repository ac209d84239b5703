#pragma once

#include "ops.h"

/* Runs one block over a copy of the values, and brings them back. */
template <typename... Rest>
values in_place(void (*kernel)(float *, int, Rest...), values x, Rest... rest) {
    float *on_device;
    size_t bytes = x.size() * sizeof(float);
    cudaMalloc(&on_device, bytes);
    cudaMemcpy(on_device, x.data(), bytes, cudaMemcpyHostToDevice);
    kernel<<<1, 128>>>(on_device, (int)x.size(), rest...);
    cudaMemcpy(x.data(), on_device, bytes, cudaMemcpyDeviceToHost);
    cudaFree(on_device);
    return x;
}
