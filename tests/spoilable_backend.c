/* Stands in for the CUDA back end: the CPU's, in a process that a workload can spoil. */
#include "worker/backend.h"

#include <stdlib.h>

static bool is_spoilt(void) {
    return getenv("SPOILT");
}

const struct backend *cuda_backend(void) {
    static struct backend table;
    table = cpu_backend;
    table.is_spoilt = is_spoilt;
    return &table;
}
