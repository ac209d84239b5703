/* Counts into a table a block. It is bound by the integer multiplications of hashing: about 26 wide
 * ones and 40 narrow ones a token. */
#include "hashing.cuh"

enum { THREADS = 1024, BATCH = 4 };

/* As one instruction, which the compiler would otherwise regroup into more. */
static __device__ __forceinline__ uint32_t multiply_add(uint32_t a, uint32_t b, uint32_t c) {
    asm("mad.lo.u32 %0, %1, %2, %0;" : "+r"(c) : "r"(a), "r"(b));
    return c;
}

/* FNV's prime is 2^40 + 435. Grouped so, a step takes three instructions after the XOR. */
static __device__ __forceinline__ uint2 hash_byte(uint2 hash, uint32_t byte) {
    constexpr uint32_t LOW = (uint32_t)COUNTMIN_FNV_PRIME;
    const uint32_t mixed = hash.x ^ byte;
    uint32_t carry;
    asm("{ .reg .u64 product; mul.wide.u32 product, %2, %3; mov.b64 {%0, %1}, product; }"
        : "=r"(hash.x), "=r"(carry)
        : "r"(mixed), "n"(LOW));
    return {hash.x, multiply_add(hash.y, LOW, multiply_add(mixed, 1 << 8, carry))};
}

/* By a token's length. A zero byte only multiplies the hash by FNV's prime, which has an inverse.
 * So every token is padded with zeros and hashed alike, and one product undoes the padding. */
struct paddings {
    uint4 masks[EAGER_BYTES + 1];
    uint64_t undoing[EAGER_BYTES + 1];
};

static __device__ void prepare(paddings &paddings) {
    constexpr uint64_t INVERSE = 0xCE965057AFF6957BULL;
    static_assert(INVERSE * COUNTMIN_FNV_PRIME == 1, "modulo 2^64");
    const int length = threadIdx.x;
    if (length > EAGER_BYTES)
        return;
    auto mask = [=](int word) { return __funnelshift_lc(~0U, 0, 8 * max(length - 4 * word, 0)); };
    paddings.masks[length] = {mask(0), mask(1), mask(2), 0};
    uint64_t undoing = 1;
    for (int i = length; i < EAGER_BYTES; i++)
        undoing *= INVERSE;
    paddings.undoing[length] = undoing;
}

static __device__ __forceinline__ uint32_t fingerprint(const uint8_t *text, uint2 extent,
                                                       const head &head, const paddings &paddings) {
    const uint32_t length = min(extent.y - extent.x, EAGER_BYTES);
    const uint4 loaded = paddings.masks[length];
    const uint32_t masks[] = {loaded.x, loaded.y, loaded.z};
    uint2 hash = {(uint32_t)COUNTMIN_FNV_BASIS, COUNTMIN_FNV_BASIS >> 32};
#pragma unroll
    for (uint32_t i = 0; i < EAGER_BYTES; i++) {
        const uint32_t w = i / WORD;
        const uint32_t word =
            __funnelshift_r(head.words[w], head.words[w + 1], 8 * extent.x) & masks[w];
        hash = hash_byte(hash, i % WORD ? __byte_perm(word, 0, 0x4440 + i % WORD) : word & 0xFF);
    }
    return finish(text, extent, ((uint64_t)hash.y << 32 | hash.x) * paddings.undoing[length]);
}

/* Tokens beyond the `present` ones add nothing. */
static __device__ __forceinline__ void count_batch(const hashing &rows, uint32_t *table,
                                                   const uint32_t (&keys)[BATCH], int present) {
    const uint32_t row_bytes = rows.width * WORD;
    uint32_t start = __cvta_generic_to_shared(table);
#pragma unroll
    for (uint32_t row = 0; row < COUNTMIN_MOST_ROWS; row++, start += row_bytes) {
        if (row == rows.depth)
            return;
#pragma unroll
        for (int i = 0; i < BATCH; i++) {
            const place place = place_in(rows, row, keys[i]);
            const uint32_t address =
                multiply_add(place.quotient, -row_bytes, multiply_add(place.mixed, WORD, start));
            asm volatile("red.shared.add.u32 [%0], %1;" ::"r"(address),
                         "r"((uint32_t)(i * THREADS < present))
                         : "memory");
        }
    }
}

/* Offsets are loaded a batch ahead, so that a thread waits for memory once a batch, not twice. */
__global__ void __launch_bounds__(THREADS, 1)
    countmin_shared_kernel(const __grid_constant__ hashing rows, countmin_tokens tokens,
                           uint32_t *sketch) {
    extern __shared__ uint32_t table[];
    __shared__ paddings paddings;
    uint32_t token = blockIdx.x * BATCH * THREADS + threadIdx.x;
    uint2 extents[BATCH];
    auto load_extent = [&](int i) {
        extents[i] = extent(tokens, min(token + i * THREADS, tokens.count - 1));
    };
    for (int i = 0; i < BATCH; i++)
        load_extent(i);
    prepare(paddings);
    for (uint32_t i = threadIdx.x; i < rows.counters; i += THREADS)
        table[i] = 0;
    __syncthreads();
    while (token < tokens.count) {
        head heads[BATCH];
        uint32_t keys[BATCH];
        const int present = tokens.count - token;
        token += gridDim.x * BATCH * THREADS;
#pragma unroll
        for (int i = 0; i < BATCH; i++)
            heads[i] = load_head(tokens.text, extents[i]);
#pragma unroll
        for (int i = 0; i < BATCH; i++) {
            keys[i] = fingerprint(tokens.text, extents[i], heads[i], paddings);
            load_extent(i);
        }
        count_batch(rows, table, keys, present);
    }
    __syncthreads();
    for (uint32_t i = threadIdx.x; i < rows.counters; i += THREADS)
        if (table[i])
            atomicAdd(&sketch[i], table[i]);
}

static size_t table_bytes(kg_run *run) {
    return countmin_counters(&KG_STATE_OF(countmin, run)->shape) * sizeof(uint32_t);
}

void countmin_shared_prepare(kg_run *run) {
    const size_t room = kg_device_info(run)->shared_bytes - sizeof(paddings);
    if (table_bytes(run) > room)
        kg_skip(run, "a sketch of %zu bytes exceeds a block's %zu bytes of shared memory",
                table_bytes(run), room);
    KG_CUDA(run, cudaFuncSetAttribute(countmin_shared_kernel,
                                      cudaFuncAttributeMaxDynamicSharedMemorySize,
                                      (int)table_bytes(run)));
}

static void count(kg_run *run, const hashing &rows, countmin_tokens tokens, uint32_t *sketch) {
    const unsigned blocks = min(kg_blocks(tokens.count, BATCH * THREADS),
                                (unsigned)kg_device_info(run)->multiprocessors);
    countmin_shared_kernel<<<blocks, THREADS, table_bytes(run), kg_stream(run)>>>(rows, tokens,
                                                                                  sketch);
}

void countmin_shared_launch(kg_run *run) {
    countmin_count_and_query(run, count);
}
