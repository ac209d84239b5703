/* The peer: the same round trip as two bare copies, with no wait between them. */
#include "transfer.h"

void transfer_bare_launch(kg_run *run) {
    void *device = kg_data(run, "device");
    size_t bytes = kg_count(run, "source");
    KG_CUDA(run, cudaMemcpyAsync(device, kg_data(run, "source"), bytes, cudaMemcpyHostToDevice,
                                 kg_stream(run)));
    KG_CUDA(run, cudaMemcpyAsync(kg_data(run, "copy"), device, bytes, cudaMemcpyDeviceToHost,
                                 kg_stream(run)));
    KG_CUDA(run, cudaStreamSynchronize(kg_stream(run)));
}
