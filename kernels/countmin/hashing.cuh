/* From a token to its column in each row. Its first bytes are loaded as words and hashed without
 * branches, remainders by the Mersenne prime are a shift and an add, and remainders by the width
 * are two multiplications. */
#ifndef COUNTMIN_HASHING_CUH
#define COUNTMIN_HASHING_CUH

#include "countmin.h"

enum { WORD = sizeof(uint32_t), EAGER_WORDS = 3, EAGER_BYTES = EAGER_WORDS * WORD };
static_assert(EAGER_BYTES + WORD <= COUNTMIN_TEXT_PADDING, "loads would pass the text's end");

/* A sketch's shape, in the form that the kernels want. */
struct hashing {
    uint32_t width, depth, counters;
    uint32_t reciprocal, shift; /* n / width is the high word of n * reciprocal, shifted */
    /* Doubled, so that a product's high word is its quotient by 2^31. */
    uint32_t multipliers[COUNTMIN_MOST_ROWS];
    uint64_t addends[COUNTMIN_MOST_ROWS];
};

/* The reciprocal is exact for n below 2^31 (Granlund and Montgomery, 1994). */
static inline hashing hashing_for(const countmin_shape &shape) {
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
static __device__ __forceinline__ uint32_t modulo_prime(uint32_t value) {
    return min(value, value - COUNTMIN_PRIME);
}

static __device__ __forceinline__ uint2 extent(const countmin_tokens &tokens, uint32_t token) {
    return make_uint2(__ldg(&tokens.offsets[token]), __ldg(&tokens.offsets[token + 1]));
}

/* The words that hold a token's first bytes. */
struct head {
    uint32_t words[EAGER_WORDS + 1];
};

static __device__ __forceinline__ head load_head(const uint8_t *text, uint2 extent) {
    const uint32_t *aligned = (const uint32_t *)text + extent.x / WORD;
    head head;
#pragma unroll
    for (int i = 0; i <= EAGER_WORDS; i++)
        head.words[i] = __ldg(aligned + i);
    return head;
}

/* Takes the hash of the first EAGER_BYTES on to the token's end, and reduces it. */
static __device__ __forceinline__ uint32_t finish(const uint8_t *text, uint2 extent,
                                                  uint64_t hash) {
#pragma unroll 1
    for (uint32_t at = extent.x + EAGER_BYTES; at < extent.y; at++)
        hash = (hash ^ text[at]) * COUNTMIN_FNV_PRIME;
    const uint64_t folded = (hash & COUNTMIN_PRIME) + (hash >> 31);
    return modulo_prime((folded & COUNTMIN_PRIME) + (folded >> 31));
}

/* The key's column is mixed - quotient * width. */
struct place {
    uint32_t mixed, quotient;
};

static __device__ __forceinline__ place place_in(const hashing &rows, uint32_t row, uint32_t key) {
    const uint64_t doubled = (uint64_t)rows.multipliers[row] * key + rows.addends[row];
    uint32_t low, high;
    asm("mov.b64 {%0, %1}, %2;" : "=r"(low), "=r"(high) : "l"(doubled));
    const uint32_t mixed = modulo_prime(high + (low >> 1));
    return {mixed, __umulhi(mixed, rows.reciprocal) >> rows.shift};
}

/* kernels.cu: calls count(run, rows, tokens, sketch) for each span that has tokens. */
void countmin_count_and_query(kg_run *run, void (*count)(kg_run *, const hashing &, countmin_tokens,
                                                         uint32_t *));

#endif
