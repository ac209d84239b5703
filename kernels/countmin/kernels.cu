/* A thread hashes a token and increments a counter in every row. The global kernel is bound by
 * atomics on the commonest words' counters in L2. The shared kernel keeps a table a block, and is
 * bound by the integer arithmetic of hashing. */
#include "countmin.h"

enum { THREADS = 256, SHARED_THREADS = 1024 };

static __device__ uint64_t fingerprint(const countmin_tokens &tokens, uint32_t token) {
    uint64_t hash = COUNTMIN_FNV_BASIS;
    for (uint32_t at = tokens.offsets[token]; at < tokens.offsets[token + 1]; at++)
        hash = (hash ^ tokens.text[at]) * COUNTMIN_FNV_PRIME;
    return hash % COUNTMIN_PRIME;
}

/* Calls visit(index) for the key's counter in each row. */
template <typename Visit>
static __device__ void for_each_counter(const countmin_shape &shape, uint64_t key, Visit visit) {
    for (uint32_t row = 0; row < shape.depth; row++) {
        const uint32_t mixed = (shape.multipliers[row] * key + shape.addends[row]) % COUNTMIN_PRIME;
        visit(row * shape.width + mixed % shape.width);
    }
}

__global__ void countmin_global_kernel(countmin_shape shape, countmin_tokens tokens,
                                       uint32_t *sketch) {
    const uint32_t token = blockIdx.x * THREADS + threadIdx.x;
    if (token < tokens.count)
        for_each_counter(shape, fingerprint(tokens, token),
                         [=](uint32_t index) { atomicAdd(&sketch[index], 1); });
}

__global__ void __launch_bounds__(SHARED_THREADS)
    countmin_shared_kernel(countmin_shape shape, countmin_tokens tokens, uint32_t *sketch) {
    extern __shared__ uint32_t table[];
    for (uint32_t i = threadIdx.x; i < countmin_counters(&shape); i += SHARED_THREADS)
        table[i] = 0;
    __syncthreads();
    for (uint32_t token = blockIdx.x * SHARED_THREADS + threadIdx.x; token < tokens.count;
         token += gridDim.x * SHARED_THREADS)
        for_each_counter(shape, fingerprint(tokens, token),
                         [=](uint32_t index) { atomicAdd(&table[index], 1); });
    __syncthreads();
    for (uint32_t i = threadIdx.x; i < countmin_counters(&shape); i += SHARED_THREADS)
        if (table[i])
            atomicAdd(&sketch[i], table[i]);
}

__global__ void countmin_query_kernel(countmin_shape shape, countmin_tokens queries,
                                      const uint32_t *sketch, uint32_t *estimates) {
    const uint32_t token = blockIdx.x * THREADS + threadIdx.x;
    if (token >= queries.count)
        return;
    uint32_t least = UINT32_MAX;
    for_each_counter(shape, fingerprint(queries, token),
                     [&](uint32_t index) { least = min(least, sketch[index]); });
    estimates[token] = least;
}

/* Calls count(shape, tokens, sketch) for each span that has tokens. */
template <typename Count> static void count_and_query(kg_run *run, Count count) {
    const countmin *problem = KG_STATE_OF(countmin, run);
    const countmin_shape &shape = problem->shape;
    uint32_t *sketches = KG_DATA(uint32_t, run, "sketches");
    kg_phase(run, "count");
    KG_CUDA(run, cudaMemsetAsync(sketches, 0, kg_count(run, "sketches") * sizeof *sketches,
                                 kg_stream(run)));
    for (int span = 0; span < problem->span_count; span++)
        if (problem->spans[span].count)
            count(shape, countmin_span_tokens(run, span),
                  sketches + span * countmin_counters(&shape));
    kg_phase(run, "query");
    const countmin_tokens queries = countmin_queries(run);
    countmin_query_kernel<<<kg_blocks(queries.count, THREADS), THREADS, 0, kg_stream(run)>>>(
        shape, queries, sketches, KG_DATA(uint32_t, run, "estimates"));
}

void countmin_global_launch(kg_run *run) {
    count_and_query(run, [=](countmin_shape shape, countmin_tokens tokens, uint32_t *sketch) {
        countmin_global_kernel<<<kg_blocks(tokens.count, THREADS), THREADS, 0, kg_stream(run)>>>(
            shape, tokens, sketch);
    });
}

static size_t table_bytes(kg_run *run) {
    return countmin_counters(&KG_STATE_OF(countmin, run)->shape) * sizeof(uint32_t);
}

void countmin_shared_prepare(kg_run *run) {
    if (table_bytes(run) > kg_device_info(run)->shared_bytes)
        kg_skip(run, "a sketch of %zu bytes exceeds a block's %zu bytes of shared memory",
                table_bytes(run), kg_device_info(run)->shared_bytes);
    KG_CUDA(run, cudaFuncSetAttribute(countmin_shared_kernel,
                                      cudaFuncAttributeMaxDynamicSharedMemorySize,
                                      (int)table_bytes(run)));
}

void countmin_shared_launch(kg_run *run) {
    count_and_query(run, [=](countmin_shape shape, countmin_tokens tokens, uint32_t *sketch) {
        const unsigned blocks =
            min(kg_blocks(tokens.count, SHARED_THREADS), 2U * kg_device_info(run)->multiprocessors);
        countmin_shared_kernel<<<blocks, SHARED_THREADS, table_bytes(run), kg_stream(run)>>>(
            shape, tokens, sketch);
    });
}
