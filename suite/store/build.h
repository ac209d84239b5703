/* What a case's code was built from and into. Texts are interned, and what is not known is null. */
#ifndef STORE_BUILD_H
#define STORE_BUILD_H

#include "store/labels.h"

struct built_kernel {
    const char *name;
    json_int_t registers, local_bytes, shared_bytes;
    const char *code; /* a traced kernel's: a digest of its machine code */
};

struct build {
    const char *compiler, *flags;
    const char *host_compiler, *code, *data; /* digests */
    GArray *libraries;                       /* const char *: their paths */
    GArray *system;  /* struct label: a library's digest, or a tool's version */
    GArray *kernels; /* struct built_kernel */
};

void build_clear(struct build *build);
/* Unless it has one of that name. The name need not be interned. */
void build_add_kernel(struct build *build, struct built_kernel kernel);
const struct built_kernel *build_kernel(const struct build *build, const char *name);

struct build build_from_json(const json_t *object);
json_t *build_to_json(const struct build *build);

#endif
