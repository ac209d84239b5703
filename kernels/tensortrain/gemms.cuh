/* The contraction as matrix products. Each sums over the leading indices of both operands, so it
 * is one column-major X'Y, and nothing is rearranged in between. */
#ifndef TENSORTRAIN_GEMMS_CUH
#define TENSORTRAIN_GEMMS_CUH

#include "tensortrain.h"

#include <cublas_v2.h>

/* A matrix for each pair of boundary indices; a stride of 0 shares one among all. */
struct matrices {
    double *first;
    long long stride;
};

/* Some pairs, and how to call cuBLAS for them. */
struct batch {
    int first, count;
    bool synchronises;
};

enum slice { FIRST_OF_A, FIRST_OF_B, LAST_OF_A, LAST_OF_B, SLICES };

/* Copies what each pair needs of the end cores to `slices`: [slice][pair][rank * dimension]. */
void tensortrain_gather(kg_run *run, batch pairs, double *slices);

/* Queues the 2 * cores - 1 products that lead from the slices to the pairs' terms. */
void tensortrain_multiply(kg_run *run, batch pairs, double *slices);

#endif
