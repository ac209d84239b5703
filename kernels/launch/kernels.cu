/* Bound by the driver and the host, since the kernels are one thread that does nothing. A replayed
 * graph leaves the host out, and is bound by how fast the GPU starts one kernel after another. */
#include "launch.h"

__global__ void launch_empty_kernel() {
}

/* Not atomic: a context's stream runs one kernel at a time. */
__global__ void launch_counting_kernel(uint32_t *counter) {
    ++*counter;
}

static void queue_kernel(const launch *launch, int context, size_t request, cudaStream_t stream) {
    if (launch_counts(launch, request))
        launch_counting_kernel<<<1, 1, 0, stream>>>(&launch->counters[context]);
    else
        launch_empty_kernel<<<1, 1, 0, stream>>>();
}

static bool launch_and_wait(const launch *launch, int context, size_t request) {
    cudaStream_t stream = (cudaStream_t)launch->streams[context];
    if (cudaSetDevice(launch->device) != cudaSuccess)
        return false;
    queue_kernel(launch, context, request, stream);
    return cudaGetLastError() == cudaSuccess && cudaStreamSynchronize(stream) == cudaSuccess;
}

static launch *clear_counters(kg_run *run) {
    launch *launch = KG_STATE_OF(struct launch, run);
    launch->counters = KG_DATA(uint32_t, run, "counters");
    KG_CUDA(run, cudaMemsetAsync(launch->counters, 0, kg_count(run, "counters") * sizeof(uint32_t),
                                 kg_stream(run)));
    return launch;
}

void launch_pool_prepare(kg_run *run) {
    launch *launch = KG_STATE_OF(struct launch, run);
    launch->device = kg_device_info(run)->index;
    for (void *&handle : launch->streams) {
        cudaStream_t stream;
        KG_CUDA(run, cudaStreamCreate(&stream));
        handle = stream;
        kg_defer(
            run, [](void *created) { cudaStreamDestroy((cudaStream_t)created); }, stream);
    }
}

void launch_pool_launch(kg_run *run) {
    const launch *launch = clear_counters(run);
    KG_CUDA(run, cudaStreamSynchronize(kg_stream(run)));
    launch_pool_serve(launch->pool, launch_and_wait, KG_DATA(int32_t, run, "statuses"));
}

void launch_chain_launch(kg_run *run) {
    const launch *launch = clear_counters(run);
    for (size_t request = 0; request < launch->requests; request++)
        queue_kernel(launch, 0, request, kg_stream(run));
}
