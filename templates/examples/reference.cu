/* A reference on the GPU, for the project of `kernelgate init DIR`. Copy it there, declare
 * KG_GPU_HOOK(series_reference); in series.h, and set .gpu_reference = series_reference. */
#include "series.h"

static __global__ void closed_form(const float *x, float *y, size_t count) {
    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        y[i] = (1 - pow((double)x[i], (double)TERMS)) / (1.0 - x[i]);
}

void series_reference(kg_run *run) {
    size_t count = kg_count(run, "x");
    closed_form<<<kg_blocks(count, 256), 256, 0, kg_stream(run)>>>(KG_DATA(float, run, "x"),
                                                                   KG_DATA(float, run, "y"), count);
}
