/* The kernels in the cubins that a process loaded. */
#ifndef TRACE_CUBINS_H
#define TRACE_CUBINS_H

#include "util/error.h"

struct kernel_code {
    const char *path, *bytes;
    size_t size;
    guint32 index; /* of its symbol */
    guint32 registers, stack_bytes;
    const char *callees; /* a digest of the functions that it may call */
};

struct cubins;

/* The processes that trace into this folder will save their cubins there. */
bool cubins_ask(const char *folder, GError **error);

/* It passes over any file that is no cubin. Digests can be had after the files are removed. */
struct cubins *cubins_open(const GPtrArray *paths);
void cubins_free(struct cubins *cubins);

/* By its symbol's identity. Files and JIT compilers can give one symbol to different kernels: null
 * if their registers do not tell which is meant. */
const struct kernel_code *cubins_find(const struct cubins *cubins, const char *identity,
                                      guint32 registers);

char *kernel_code_digest(const struct kernel_code *code);
/* Interned, or null: one digest for all the kernels of that identity that have those registers, or
 * where none has, for all. */
const char *cubins_digest(const struct cubins *cubins, const char *identity, guint32 registers);

#endif
