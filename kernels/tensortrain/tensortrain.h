#ifndef TENSORTRAIN_H
#define TENSORTRAIN_H

#include <kernelgate.h>

/* Buffers: the chains "a" and "b" in; "terms" and their sum "total" out. A chain is `cores` arrays
 * [left, s, right] of rank x dimension x rank, first index fastest. Term i + boundary * j is the
 * contraction with a's two outer indices fixed to i and b's to j: a ring has rank x rank terms,
 * and an open chain only the first. */
enum { TRAIN_MOST_CORES = 16, TRAIN_MOST_RANK = 1024, TRAIN_MOST_DIMENSION = 8 };
enum { TRAIN_WORKSPACE_BYTES = 32 << 20 }; /* what cuBLAS recommends for Hopper */

struct train {
    int cores, rank, dimension;
    int boundary;
    int batch; /* pairs of boundary indices that are contracted together */
    void *cublas;
};

KG_INLINE size_t train_core_size(const struct train *t) {
    return (size_t)t->rank * t->dimension * t->rank;
}

KG_INLINE size_t train_at(const struct train *t, int core, int left, int s, int right) {
    return core * train_core_size(t) + left + (size_t)t->rank * (s + t->dimension * right);
}

/* Sets the shape and returns both chains, a first; or null if the parameter "file" is empty. */
KG_EXTERN_C const double *tensortrain_read(kg_run *run, struct train *t);

KG_EXTERN_C kg_hook tensortrain_reference;
KG_EXTERN_C kg_hook tensortrain_contract;
KG_EXTERN_C kg_hook tensortrain_verify_ones;
KG_EXTERN_C kg_hook tensortrain_verify_every_index;

KG_GPU_HOOK(tensortrain_prepare);
KG_GPU_HOOK(tensortrain_batched_launch);
KG_GPU_HOOK(tensortrain_single_launch);
KG_GPU_HOOK(tensortrain_synchronised_launch);
KG_GPU_HOOK(tensortrain_gemms_prepare);
KG_GPU_HOOK(tensortrain_gemms_launch);

#endif
