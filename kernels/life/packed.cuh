/* One bit a cell. A row is a series of spans, and column c of a span is bit c / 8 of its word
 * c % 8: neighbouring columns are neighbouring words, with two shifts a span. */
#ifndef LIFE_PACKED_CUH
#define LIFE_PACKED_CUH

#include "life.h"

enum { WARP = 32 };
static const unsigned ALL_LANES = ~0U;

struct __align__(16) span {
    uint32_t word[LIFE_WORDS];
};

/* resident.cu. Returns whichever of the two boards holds the last generation. */
const span *life_run_generations(kg_run *run, span *board, span *spare);

#endif
