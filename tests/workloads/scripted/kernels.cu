#include "scripted.h"

enum { THREADS = 128 };

__global__ void chain_kernel(const uint32_t *from, uint32_t *to, size_t count, uint32_t steps) {
    size_t i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        to[i] = scripted_chain(from[i], steps);
}

void scripted_launch(kg_run *run) {
    const struct scripted *state = KG_STATE_OF(struct scripted, run);
    size_t count = kg_count(run, "values");
    for (uint32_t launch = 0; launch < state->launches; launch++)
        chain_kernel<<<kg_blocks(count, THREADS), THREADS, 0, kg_stream(run)>>>(
            KG_DATA(uint32_t, run, launch ? "values" : "seeds"), KG_DATA(uint32_t, run, "values"),
            count, state->steps);
}
