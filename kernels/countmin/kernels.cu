/* A thread hashes a token and increments a counter in every row. The global kernel is bound by
 * atomics on the commonest words' counters in L2.
 *
 * The shared kernel keeps a table a block, and is bound by the integer arithmetic of hashing. So
 * a token's first bytes are loaded as words and hashed without branches, remainders by the
 * Mersenne prime are a shift and an add, and remainders by the width are two multiplications. */
#include "countmin.h"

enum { THREADS = 256, SHARED_THREADS = 1024, WORD = sizeof(uint32_t), EAGER_WORDS = 3 };
static_assert((EAGER_WORDS + 1) * WORD <= COUNTMIN_TEXT_PADDING, "loads would pass the text's end");

/* A sketch's shape, in the form that the kernels want. */
struct hashing {
    uint32_t width, depth, counters;
    uint32_t reciprocal, shift; /* n / width is the high word of n * reciprocal, shifted */
    /* Doubled, so that a product's high word is its quotient by 2^31. */
    uint32_t multipliers[COUNTMIN_MOST_ROWS];
    uint64_t addends[COUNTMIN_MOST_ROWS];
};

/* The reciprocal is exact for n below 2^31 (Granlund and Montgomery, 1994). */
static hashing hashing_for(const countmin_shape &shape) {
    hashing rows = {shape.width, shape.depth, countmin_counters(&shape), 0, 0, {}, {}};
    rows.shift = 31 - __builtin_clz(shape.width - 1);
    rows.reciprocal = ((1ULL << (32 + rows.shift)) + shape.width - 1) / shape.width;
    for (uint32_t row = 0; row < shape.depth; row++) {
        rows.multipliers[row] = 2 * shape.multipliers[row];
        rows.addends[row] = 2 * shape.addends[row];
    }
    return rows;
}

/* For values below twice the prime. */
static __device__ uint32_t modulo_prime(uint32_t value) {
    return min(value, value - COUNTMIN_PRIME);
}

static __device__ uint2 extent(const countmin_tokens &tokens, uint32_t token) {
    return make_uint2(__ldg(&tokens.offsets[token]), __ldg(&tokens.offsets[token + 1]));
}

static __device__ __forceinline__ uint32_t fingerprint(const uint8_t *text, uint2 extent) {
    const uint32_t begin = extent.x, length = extent.y - begin;
    const uint32_t *aligned = (const uint32_t *)text + begin / WORD;
    uint32_t words[EAGER_WORDS + 1];
#pragma unroll
    for (int i = 0; i <= EAGER_WORDS; i++)
        words[i] = __ldg(aligned + i);
    uint64_t hash = COUNTMIN_FNV_BASIS;
#pragma unroll
    for (uint32_t i = 0; i < EAGER_WORDS * WORD; i++) {
        const uint32_t word = __funnelshift_r(words[i / WORD], words[i / WORD + 1], 8 * begin);
        if (i == 0 || i < length) /* no token is empty */
            hash = (hash ^ __byte_perm(word, 0, 0x4440 + i % WORD)) * COUNTMIN_FNV_PRIME;
    }
#pragma unroll 1
    for (uint32_t i = EAGER_WORDS * WORD; i < length; i++)
        hash = (hash ^ text[begin + i]) * COUNTMIN_FNV_PRIME;
    const uint64_t folded = (hash & COUNTMIN_PRIME) + (hash >> 31);
    return modulo_prime((folded & COUNTMIN_PRIME) + (folded >> 31));
}

/* Calls visit(counter) for the key's counter in each row. */
template <typename Counter, typename Visit>
static __device__ __forceinline__ void for_each_counter(const hashing &rows, Counter *table,
                                                        uint32_t key, Visit visit) {
#pragma unroll
    for (uint32_t row = 0; row < COUNTMIN_MOST_ROWS; row++) {
        if (row == rows.depth)
            return;
        const uint64_t doubled = (uint64_t)rows.multipliers[row] * key + rows.addends[row];
        const uint32_t mixed = modulo_prime((doubled >> 32) + ((uint32_t)doubled >> 1));
        const uint32_t quotient = __umulhi(mixed, rows.reciprocal) >> rows.shift;
        visit(table + (mixed + (row - quotient) * rows.width));
    }
}

static __device__ __forceinline__ void count(const hashing &rows, uint32_t *table, uint32_t key) {
    for_each_counter(rows, table, key, [](uint32_t *counter) { atomicAdd(counter, 1); });
}

__global__ void countmin_global_kernel(hashing rows, countmin_tokens tokens, uint32_t *sketch) {
    const uint32_t token = blockIdx.x * THREADS + threadIdx.x;
    if (token < tokens.count)
        count(rows, sketch, fingerprint(tokens.text, extent(tokens, token)));
}

/* Offsets are loaded a token ahead, so that a thread waits for memory once a token, not twice. */
__global__ void __launch_bounds__(SHARED_THREADS)
    countmin_shared_kernel(hashing rows, countmin_tokens tokens, uint32_t *sketch) {
    extern __shared__ uint32_t table[];
    uint32_t token = blockIdx.x * SHARED_THREADS + threadIdx.x;
    uint2 next = extent(tokens, min(token, tokens.count - 1));
    for (uint32_t i = threadIdx.x; i < rows.counters; i += SHARED_THREADS)
        table[i] = 0;
    __syncthreads();
    while (token < tokens.count) {
        const uint2 current = next;
        token += gridDim.x * SHARED_THREADS;
        next = extent(tokens, min(token, tokens.count - 1));
        count(rows, table, fingerprint(tokens.text, current));
    }
    __syncthreads();
    for (uint32_t i = threadIdx.x; i < rows.counters; i += SHARED_THREADS)
        if (table[i])
            atomicAdd(&sketch[i], table[i]);
}

__global__ void countmin_query_kernel(hashing rows, countmin_tokens queries, const uint32_t *sketch,
                                      uint32_t *estimates) {
    const uint32_t token = blockIdx.x * THREADS + threadIdx.x;
    if (token >= queries.count)
        return;
    uint32_t least = UINT32_MAX;
    for_each_counter(rows, sketch, fingerprint(queries.text, extent(queries, token)),
                     [&](const uint32_t *counter) { least = min(least, *counter); });
    estimates[token] = least;
}

/* Calls count(rows, tokens, sketch) for each span that has tokens. */
template <typename Count> static void count_and_query(kg_run *run, Count count) {
    const countmin *problem = KG_STATE_OF(countmin, run);
    const hashing rows = hashing_for(problem->shape);
    uint32_t *sketches = KG_DATA(uint32_t, run, "sketches");
    kg_phase(run, "count");
    KG_CUDA(run, cudaMemsetAsync(sketches, 0, kg_count(run, "sketches") * sizeof *sketches,
                                 kg_stream(run)));
    for (int span = 0; span < problem->span_count; span++)
        if (problem->spans[span].count)
            count(rows, countmin_span_tokens(run, span), sketches + span * rows.counters);
    kg_phase(run, "query");
    const countmin_tokens queries = countmin_queries(run);
    countmin_query_kernel<<<kg_blocks(queries.count, THREADS), THREADS, 0, kg_stream(run)>>>(
        rows, queries, sketches, KG_DATA(uint32_t, run, "estimates"));
}

void countmin_global_launch(kg_run *run) {
    count_and_query(run, [=](hashing rows, countmin_tokens tokens, uint32_t *sketch) {
        countmin_global_kernel<<<kg_blocks(tokens.count, THREADS), THREADS, 0, kg_stream(run)>>>(
            rows, tokens, sketch);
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
    count_and_query(run, [=](hashing rows, countmin_tokens tokens, uint32_t *sketch) {
        const unsigned blocks =
            min(kg_blocks(tokens.count, SHARED_THREADS), 2U * kg_device_info(run)->multiprocessors);
        countmin_shared_kernel<<<blocks, SHARED_THREADS, table_bytes(run), kg_stream(run)>>>(
            rows, tokens, sketch);
    });
}
