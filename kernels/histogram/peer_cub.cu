/* The peer: CUB's DeviceHistogram on the same buffers. */
#include "histogram.h"

#include <cub/device/device_histogram.cuh>

static void *workspace;
static size_t workspace_bytes;

static void histogram_even(kg_run *run) {
    KG_CUDA(run, cub::DeviceHistogram::HistogramEven(
                     workspace, workspace_bytes, KG_DATA(const uint8_t, run, "bytes"),
                     KG_DATA(uint32_t, run, "counts"), (int)kg_count(run, "counts") + 1, 0,
                     (int)HISTOGRAM_VALUES, (int)kg_count(run, "bytes"), kg_stream(run)));
}

void histogram_cub_prepare(kg_run *run) {
    workspace = NULL; /* so that CUB only reports the size it needs */
    histogram_even(run);
    KG_CUDA(run, cudaMalloc(&workspace, workspace_bytes));
    kg_defer(
        run, [](void *memory) { cudaFree(memory); }, workspace);
}

void histogram_cub_launch(kg_run *run) {
    histogram_even(run);
}
