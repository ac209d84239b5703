/* The library that runs modules on a GPU. It is tied to a toolkit, so a wheel holds its sources. */
#ifndef SOURCE_CUDA_BACKEND_H
#define SOURCE_CUDA_BACKEND_H

#include "util/error.h"

/* The path of the one that was built with the runner, or null. */
char *cuda_backend_installed(void);

/* Whether its sources and nvcc are both here. */
bool cuda_backend_can_be_built(GError **error);

/* The path of one for this machine's toolkit and GPUs, which the first call compiles. */
char *cuda_backend_build(GError **error);

#endif
