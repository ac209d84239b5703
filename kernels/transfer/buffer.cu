/* A device buffer that takes the size of whatever is uploaded, with blocking copies.
 *
 * Large pinned copies are bound by the bus, pageable ones by the driver's staging copy on the host,
 * small ones by latency, and a change of size by cudaFree and cudaMalloc. */
#include "transfer.h"

static void copy_and_wait(kg_run *run, void *to, const void *from, size_t bytes,
                          cudaMemcpyKind kind) {
    KG_CUDA(run, cudaMemcpyAsync(to, from, bytes, kind, kg_stream(run)));
    KG_CUDA(run, cudaStreamSynchronize(kg_stream(run)));
}

static void release(kg_run *run, transfer *buffer) {
    KG_CUDA(run, cudaFree(buffer->device));
    buffer->device = NULL;
    buffer->bytes = 0;
}

static void upload(kg_run *run, const void *host, size_t bytes) {
    transfer *buffer = KG_STATE_OF(transfer, run);
    if (bytes != buffer->bytes) {
        release(run, buffer);
        KG_CUDA(run, cudaMalloc(&buffer->device, bytes));
        buffer->bytes = bytes;
        buffer->allocations++;
    }
    copy_and_wait(run, buffer->device, host, bytes, cudaMemcpyHostToDevice);
}

static void download(kg_run *run, void *host) {
    const transfer *buffer = KG_STATE_OF(transfer, run);
    copy_and_wait(run, host, buffer->device, buffer->bytes, cudaMemcpyDeviceToHost);
}

void transfer_buffer_prepare(kg_run *run) {
    kg_defer(
        run, [](void *buffer) { cudaFree(((transfer *)buffer)->device); }, kg_state(run));
}

/* Otherwise the previous launch's data would hide an upload that did nothing. */
void transfer_buffer_reset(kg_run *run) {
    const transfer *buffer = KG_STATE_OF(transfer, run);
    if (buffer->device)
        KG_CUDA(run, cudaMemsetAsync(buffer->device, 0, buffer->bytes, kg_stream(run)));
}

void transfer_round_trip_launch(kg_run *run) {
    kg_phase(run, "upload");
    upload(run, kg_data(run, "source"), kg_count(run, "source"));
    kg_phase(run, "download");
    download(run, kg_data(run, "copy"));
}

/* A third and then the rest, so that every upload changes the size. */
void transfer_reallocating_launch(kg_run *run) {
    uint8_t *source = KG_DATA(uint8_t, run, "source"), *copy = KG_DATA(uint8_t, run, "copy");
    size_t bytes = kg_count(run, "source"), first = bytes / 3;
    upload(run, source, first);
    download(run, copy);
    upload(run, source + first, bytes - first);
    download(run, copy + first);
}

/* Weighted by position, so that it notices words out of order. */
__global__ void transfer_checksum_kernel(const uint32_t *words, size_t count,
                                         unsigned long long *checksum) {
    unsigned long long sum = 0;
    for (size_t i = threadIdx.x; i < count; i += blockDim.x)
        sum += (i + 1) * words[i];
    atomicAdd(checksum, sum);
}

void transfer_resizing_launch(kg_run *run) {
    transfer *buffer = KG_STATE_OF(transfer, run);
    unsigned long long *checksums = KG_DATA(unsigned long long, run, "checksums");
    release(run, buffer);
    buffer->allocations = 0;
    KG_CUDA(run, cudaMemsetAsync(checksums, 0, TRANSFER_STEPS * sizeof *checksums, kg_stream(run)));
    for (size_t step = 0; step < TRANSFER_STEPS; step++) {
        size_t words = transfer_step_words[step];
        upload(run, KG_DATA(uint32_t, run, "source") + step, words * sizeof(uint32_t));
        transfer_checksum_kernel<<<1, 256, 0, kg_stream(run)>>>((const uint32_t *)buffer->device,
                                                                words, &checksums[step]);
        download(run, KG_DATA(uint32_t, run, "copy") + step * TRANSFER_ROW + TRANSFER_GUARD);
        KG_DATA(uint32_t, run, "allocations")[step] = buffer->allocations;
    }
}
