/* What the check of a case found of its results: a GArray of struct output. */
#ifndef STORE_OUTPUTS_H
#define STORE_OUTPUTS_H

#include "util/array.h"
#include "util/error.h"

/* Its texts are interned. */
struct output {
    const char *name;             /* of the buffer */
    bool is_compared;             /* or else only a verify hook sees it, and the rest is zero */
    double absolute, relative;    /* the tolerance */
    double error, relative_error; /* the largest */
    const char *digest;           /* null if it varies between launches */
    const char *expected;         /* a digest of the reference's output, or null */
};

const struct output *output_named(const GArray *outputs, const char *name);

/* Each gives null for null. */
GArray *outputs_from_json(const json_t *object);
json_t *outputs_to_json(const GArray *outputs);

#endif
