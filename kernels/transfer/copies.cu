/* Asynchronous copies. In duplex, two copy engines share the bus and the host's memory. A copy
 * within the device is bound by its memory: each byte is read and written. */
#include "transfer.h"

static void copy(kg_run *run, const char *to, const char *from, cudaStream_t stream) {
    KG_CUDA(run, cudaMemcpyAsync(kg_data(run, to), kg_data(run, from), kg_count(run, from),
                                 cudaMemcpyDefault, stream));
}

static cudaEvent_t new_event(kg_run *run) {
    cudaEvent_t event;
    KG_CUDA(run, cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    kg_defer(
        run, [](void *handle) { cudaEventDestroy((cudaEvent_t)handle); }, event);
    return event;
}

void transfer_duplex_prepare(kg_run *run) {
    transfer *state = KG_STATE_OF(transfer, run);
    cudaStream_t stream;
    KG_CUDA(run, cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    kg_defer(
        run, [](void *handle) { cudaStreamDestroy((cudaStream_t)handle); }, stream);
    state->second_stream = stream;
    state->forked = new_event(run);
    state->joined = new_event(run);
}

static void follow(kg_run *run, cudaStream_t follower, cudaStream_t leader, void *event) {
    KG_CUDA(run, cudaEventRecord((cudaEvent_t)event, leader));
    KG_CUDA(run, cudaStreamWaitEvent(follower, (cudaEvent_t)event));
}

void transfer_duplex_launch(kg_run *run) {
    const transfer *state = KG_STATE_OF(transfer, run);
    cudaStream_t first = kg_stream(run), second = (cudaStream_t)state->second_stream;
    follow(run, second, first, state->forked);
    copy(run, "copy", "source", first);
    copy(run, "fetched", "resident", second);
    follow(run, first, second, state->joined);
}

void transfer_device_launch(kg_run *run) {
    copy(run, "copy", "source", kg_stream(run));
}
