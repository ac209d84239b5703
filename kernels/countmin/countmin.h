#ifndef COUNTMIN_H
#define COUNTMIN_H

#include <kernelgate.h>

/* Buffers: "text" and "offsets" hold the tokens to count, "query_text" and "query_offsets" those
 * to look up. Token t is the bytes from offset t up to offset t + 1. "sketches" has a table of
 * depth rows and width columns for each span, and "estimates" answers from the first table. */
enum {
    COUNTMIN_MOST_ROWS = 16,
    COUNTMIN_TEXT_PADDING = 16, /* bytes after the last token, so that kernels can load words */
    COUNTMIN_PRIME = 0x7FFFFFFF
};
#define COUNTMIN_FNV_BASIS 14695981039346656037ULL
#define COUNTMIN_FNV_PRIME 1099511628211ULL

/* With x a token's 64-bit FNV-1a hash modulo the prime, its column in row j is
 * (multipliers[j] * x + addends[j]) mod prime mod width. */
struct countmin_shape {
    uint32_t width, depth;
    uint32_t multipliers[COUNTMIN_MOST_ROWS], addends[COUNTMIN_MOST_ROWS];
};

struct countmin_tokens {
    const uint8_t *text;
    const uint32_t *offsets;
    uint32_t count;
};

struct countmin_span {
    uint32_t first, count;
};

struct countmin {
    struct countmin_shape shape;
    struct countmin_span spans[3]; /* all the tokens, then perhaps each half */
    int span_count;
};

KG_INLINE uint32_t countmin_counters(const struct countmin_shape *shape) {
    return shape->width * shape->depth;
}

static inline struct countmin_tokens countmin_span_tokens(kg_run *run, int span) {
    const struct countmin_span *range = &KG_STATE_OF(struct countmin, run)->spans[span];
    struct countmin_tokens tokens = {KG_DATA(uint8_t, run, "text"),
                                     KG_DATA(uint32_t, run, "offsets") + range->first,
                                     range->count};
    return tokens;
}

static inline struct countmin_tokens countmin_queries(kg_run *run) {
    struct countmin_tokens tokens = {KG_DATA(uint8_t, run, "query_text"),
                                     KG_DATA(uint32_t, run, "query_offsets"),
                                     (uint32_t)kg_count(run, "estimates")};
    return tokens;
}

#ifndef __CUDACC__
/* A token is a longest run of bytes other than ASCII white space. */
struct countmin_tokens countmin_split(kg_run *run, const char *text, size_t length);
/* The tokens of the "file" parameter; none if it names no file. */
struct countmin_tokens countmin_read(kg_run *run);
struct countmin_tokens countmin_generate(kg_run *run, uint32_t count);
/* Declares two buffers, and fills them with `count` tokens by cycling through `source`. */
void countmin_declare_tokens(kg_run *run, const char *text_name, const char *offsets_name,
                             struct countmin_tokens source, uint32_t count);

extern const char countmin_published_text[];
kg_hook countmin_verify_row_sums, countmin_verify_published, countmin_verify_guarantees;
kg_hook countmin_reference;
#endif

KG_GPU_HOOK(countmin_global_launch);
KG_GPU_HOOK(countmin_shared_prepare);
KG_GPU_HOOK(countmin_shared_launch);

#endif
