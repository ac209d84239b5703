/* The peer: the same GEMMs in batched cuBLAS, with their slices gathered beforehand and no total.
 */
#include "gemms.cuh"

static double *slices;

template <typename Step> static void for_each_batch(kg_run *run, Step step) {
    const train *t = KG_STATE_OF(train, run);
    const int pairs = kg_count(run, "terms");
    for (int first = 0; first < pairs; first += t->batch)
        step(run, batch{first, min(t->batch, pairs - first), false},
             slices + (size_t)first * SLICES * t->rank * t->dimension);
}

void tensortrain_gemms_prepare(kg_run *run) {
    const train *t = KG_STATE_OF(train, run);
    tensortrain_prepare(run);
    KG_CUDA(run, cudaMalloc(&slices, kg_count(run, "terms") * SLICES * t->rank * t->dimension *
                                         sizeof *slices));
    kg_defer(
        run, [](void *memory) { cudaFree(memory); }, slices);
    for_each_batch(run, tensortrain_gather);
}

void tensortrain_gemms_launch(kg_run *run) {
    for_each_batch(run, tensortrain_multiply);
}
