#include "countmin.h"

#include <string.h>

struct pass {
    const struct countmin_shape *shape;
    struct countmin_tokens tokens;
    uint32_t *sketch, *estimates;
};

static uint64_t fingerprint(struct countmin_tokens tokens, size_t token) {
    uint64_t hash = COUNTMIN_FNV_BASIS;
    for (uint32_t at = tokens.offsets[token]; at < tokens.offsets[token + 1]; at++)
        hash = (hash ^ tokens.text[at]) * COUNTMIN_FNV_PRIME;
    return hash % COUNTMIN_PRIME;
}

static uint32_t *counter(const struct pass *pass, uint32_t row, uint64_t key) {
    const struct countmin_shape *shape = pass->shape;
    uint32_t mixed = (shape->multipliers[row] * key + shape->addends[row]) % COUNTMIN_PRIME;
    return &pass->sketch[row * shape->width + mixed % shape->width];
}

/* Rows share no counters, so each can go to its own core. */
static void count_rows(void *data, size_t begin, size_t end) {
    const struct pass *pass = data;
    for (size_t token = 0; token < pass->tokens.count; token++) {
        uint64_t key = fingerprint(pass->tokens, token);
        for (size_t row = begin; row < end; row++)
            ++*counter(pass, row, key);
    }
}

static void estimate_range(void *data, size_t begin, size_t end) {
    const struct pass *pass = data;
    for (size_t token = begin; token < end; token++) {
        uint64_t key = fingerprint(pass->tokens, token);
        uint32_t least = UINT32_MAX;
        for (uint32_t row = 0; row < pass->shape->depth; row++) {
            uint32_t count = *counter(pass, row, key);
            least = count < least ? count : least;
        }
        pass->estimates[token] = least;
    }
}

void countmin_reference(kg_run *run) {
    const struct countmin *countmin = kg_state(run);
    const struct countmin_shape *shape = &countmin->shape;
    uint32_t *sketches = kg_data(run, "sketches");
    memset(sketches, 0, kg_count(run, "sketches") * sizeof *sketches);
    for (int span = 0; span < countmin->span_count; span++) {
        struct pass counting = {shape, countmin_span_tokens(run, span),
                                sketches + span * countmin_counters(shape), NULL};
        kg_parallel_for(run, shape->depth, count_rows, &counting);
    }
    struct pass querying = {shape, countmin_queries(run), sketches, kg_data(run, "estimates")};
    kg_parallel_for(run, querying.tokens.count, estimate_range, &querying);
}
