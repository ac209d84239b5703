/* What nvdisasm prints of one kernel. */
#ifndef EXPLAIN_LISTING_H
#define EXPLAIN_LISTING_H

#include "util/array.h"
#include "util/error.h"

struct source_place {
    const char *file; /* interned */
    int number;
};

struct listed_instruction {
    guint64 offset;
    /* Interned. Loads and stores are told apart by their bits, as in LDG.128, and conversions by
     * whether they involve FP64. */
    const char *kind;
    GArray *frames; /* struct source_place, the innermost of inlined calls first; may be null */
};

/* Its struct listed_instruction. `normalised` gets those and the labels, one a line, without what
 * any edit renumbers: addresses, registers and labels' numbers. */
GArray *listing_read(const char *listing, GString *normalised);

/* How many there are of each kind. */
json_t *listing_count(const GArray *instructions);

#endif
