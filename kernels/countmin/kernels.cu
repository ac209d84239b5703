/* A thread hashes a token, and increments or reads a counter in every row. Counting is bound by
 * atomics on the commonest words' counters in L2. */
#include "hashing.cuh"

enum { THREADS = 256 };

static __device__ __forceinline__ uint32_t key_of(const countmin_tokens &tokens, uint32_t token) {
    const uint2 bytes = extent(tokens, token);
    const head head = load_head(tokens.text, bytes);
    uint64_t hash = COUNTMIN_FNV_BASIS;
#pragma unroll
    for (uint32_t i = 0; i < EAGER_BYTES; i++) {
        const uint32_t word =
            __funnelshift_r(head.words[i / WORD], head.words[i / WORD + 1], 8 * bytes.x);
        if (i == 0 || i < bytes.y - bytes.x) /* no token is empty */
            hash = (hash ^ __byte_perm(word, 0, 0x4440 + i % WORD)) * COUNTMIN_FNV_PRIME;
    }
    return finish(tokens.text, bytes, hash);
}

/* Calls visit(counter) for the key's counter in each row. */
template <typename Counter, typename Visit>
static __device__ __forceinline__ void for_each_counter(const hashing &rows, Counter *table,
                                                        uint32_t key, Visit visit) {
#pragma unroll
    for (uint32_t row = 0; row < COUNTMIN_MOST_ROWS; row++) {
        if (row == rows.depth)
            return;
        const place place = place_in(rows, row, key);
        visit(table + (place.mixed + (row - place.quotient) * rows.width));
    }
}

__global__ void countmin_global_kernel(hashing rows, countmin_tokens tokens, uint32_t *sketch) {
    const uint32_t token = blockIdx.x * THREADS + threadIdx.x;
    if (token < tokens.count)
        for_each_counter(rows, sketch, key_of(tokens, token),
                         [](uint32_t *counter) { atomicAdd(counter, 1); });
}

__global__ void countmin_query_kernel(hashing rows, countmin_tokens queries, const uint32_t *sketch,
                                      uint32_t *estimates) {
    const uint32_t token = blockIdx.x * THREADS + threadIdx.x;
    if (token >= queries.count)
        return;
    uint32_t least = UINT32_MAX;
    for_each_counter(rows, sketch, key_of(queries, token),
                     [&](const uint32_t *counter) { least = min(least, *counter); });
    estimates[token] = least;
}

void countmin_count_and_query(kg_run *run, void (*count)(kg_run *, const hashing &, countmin_tokens,
                                                         uint32_t *)) {
    const countmin *problem = KG_STATE_OF(countmin, run);
    const hashing rows = hashing_for(problem->shape);
    uint32_t *sketches = KG_DATA(uint32_t, run, "sketches");
    kg_phase(run, "count");
    KG_CUDA(run, cudaMemsetAsync(sketches, 0, kg_count(run, "sketches") * sizeof *sketches,
                                 kg_stream(run)));
    for (int span = 0; span < problem->span_count; span++)
        if (problem->spans[span].count)
            count(run, rows, countmin_span_tokens(run, span), sketches + span * rows.counters);
    kg_phase(run, "query");
    const countmin_tokens queries = countmin_queries(run);
    countmin_query_kernel<<<kg_blocks(queries.count, THREADS), THREADS, 0, kg_stream(run)>>>(
        rows, queries, sketches, KG_DATA(uint32_t, run, "estimates"));
}

static void count(kg_run *run, const hashing &rows, countmin_tokens tokens, uint32_t *sketch) {
    countmin_global_kernel<<<kg_blocks(tokens.count, THREADS), THREADS, 0, kg_stream(run)>>>(
        rows, tokens, sketch);
}

void countmin_global_launch(kg_run *run) {
    countmin_count_and_query(run, count);
}
