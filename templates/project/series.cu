#include "series.h"

static __global__ void series_kernel(const float *x, float *y, size_t count) {
    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        y[i] = series(x[i]);
}

void series_launch(kg_run *run) {
    size_t count = kg_count(run, "x");
    series_kernel<<<kg_blocks(count, 256), 256, 0, kg_stream(run)>>>(
        KG_DATA(float, run, "x"), KG_DATA(float, run, "y"), count);
}
