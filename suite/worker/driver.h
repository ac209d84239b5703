/* The few calls of NVIDIA's driver that the runner makes, declared here so that it builds without
 * the toolkit. A test holds them against cuda.h. */
#ifndef WORKER_DRIVER_H
#define WORKER_DRIVER_H

#include <stddef.h>

#define DRIVER_LIBRARY "libcuda.so.1"

enum {
    DRIVER_MULTIPROCESSORS = 16,
    DRIVER_L2_BYTES = 38,
    DRIVER_NON_BLOCKING_STREAM = 1,
    DRIVER_MAPPED_MEMORY = 2,
};

/* Each returns 0 or an error code. Handles are pointers. */
#define DRIVER_CALLS(CALL)                                                                         \
    CALL(cuInit, unsigned flags)                                                                   \
    CALL(cuGetErrorString, int error, const char **text)                                           \
    CALL(cuDriverGetVersion, int *version)                                                         \
    CALL(cuDeviceGet, int *device, int index)                                                      \
    CALL(cuDeviceGetName, char *name, int size, int device)                                        \
    CALL(cuDeviceGetUuid_v2, void *uuid, int device)                                               \
    CALL(cuDeviceGetAttribute, int *value, int attribute, int device)                              \
    CALL(cuDevicePrimaryCtxRetain, void **context, int device)                                     \
    CALL(cuCtxSetCurrent, void *context)                                                           \
    CALL(cuModuleLoadData, void **module, const void *image)                                       \
    CALL(cuModuleGetFunction, void **kernel, void *module, const char *name)                       \
    CALL(cuStreamCreate, void **stream, unsigned flags)                                            \
    CALL(cuStreamSynchronize, void *stream)                                                        \
    CALL(cuEventCreate, void **event, unsigned flags)                                              \
    CALL(cuEventRecord, void *event, void *stream)                                                 \
    CALL(cuEventElapsedTime, float *ms, void *start, void *stop)                                   \
    CALL(cuMemAlloc_v2, unsigned long long *address, size_t bytes)                                 \
    CALL(cuMemHostAlloc, void **memory, size_t bytes, unsigned flags)                              \
    CALL(cuMemsetD8Async, unsigned long long address, unsigned char value, size_t bytes,           \
         void *stream)                                                                             \
    CALL(cuLaunchKernel, void *kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z,          \
         unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,              \
         void *stream, void **arguments, void **extra)

#endif
