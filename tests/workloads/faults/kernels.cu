#include "faults.h"

enum { HALF = FAULT_VALUES / 2 };

__global__ void double_kernel(float *x, float *y, int first, enum fault fault) {
    faulty_double(x, y, first + threadIdx.x, fault);
}

void faults_prepare(kg_run *run) {
    struct faults_state *state = KG_STATE_OF(struct faults_state, run);
    void *petabyte;
    state->fault = fault_of(run);
    KG_CUDA(run,
            cudaStreamCreateWithFlags((cudaStream_t *)&state->other_stream, cudaStreamNonBlocking));
    if (state->fault == OUT_OF_MEMORY)
        KG_CUDA(run, cudaMalloc(&petabyte, (size_t)1 << 50));
}

void faults_launch(kg_run *run) {
    const struct faults_state *state = KG_STATE_OF(struct faults_state, run);
    enum fault fault = state->fault;
    float *x = KG_DATA(float, run, "x");
    float *y = fault == ILLEGAL_ADDRESS ? NULL : KG_DATA(float, run, "y");
    faults_on_host(fault);
    for (int first = 0; fault != NEVER_RUNS && first < FAULT_VALUES; first += HALF) {
        bool escapes = fault == ESCAPES || (fault == HALF_ESCAPES && first);
        cudaStream_t stream = escapes ? (cudaStream_t)state->other_stream : kg_stream(run);
        double_kernel<<<1, fault == BAD_GRID ? 4096 : HALF, 0, stream>>>(x, y, first, fault);
    }
    if (fault == SYNCHRONISES)
        KG_CUDA(run, cudaStreamSynchronize(kg_stream(run)));
}
