/* The driver's calls in worker/driver.h, for a card that reads 3,000 GB/s at 1,500 MHz. Its clock
 * advances only by the work that it is given. */
#include "worker/control_work.h"
#include "worker/driver.h"

#include <stdlib.h>
#include <string.h>

enum { NO_DEVICE = 100, INVALID = 1, MULTIPROCESSORS = 132, L2_BYTES = 50 << 20 };

#define DECLARE(name, ...) int name(__VA_ARGS__);
DRIVER_CALLS(DECLARE)

static double now_ns;
static size_t allocated_bytes;

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */
/* clang-format off */
int cuInit(unsigned flags) { return getenv("FAKE_NO_DEVICE") ? NO_DEVICE : 0; }
int cuDriverGetVersion(int *version) { *version = getenv("FAKE_CUDA_12") ? 12040 : 13000; return 0; }
int cuDeviceGet(int *device, int index) { *device = 0; return index ? INVALID : 0; }
int cuDeviceGetName(char *name, int size, int device) { snprintf(name, size, "Fake GPU"); return 0; }
int cuDevicePrimaryCtxRetain(void **context, int device) { *context = &now_ns; return 0; }
int cuCtxSetCurrent(void *context) { return context ? 0 : INVALID; }
int cuModuleLoadData(void **module, const void *image) { *module = (void *)image; return 0; }
int cuStreamCreate(void **stream, unsigned flags) { *stream = &now_ns; return 0; }
int cuStreamSynchronize(void *stream) { return 0; }
int cuEventCreate(void **event, unsigned flags) { *event = calloc(1, sizeof now_ns); return 0; }
int cuEventRecord(void *event, void *stream) { *(double *)event = now_ns; return 0; }
int cuMemHostAlloc(void **memory, size_t bytes, unsigned flags) { *memory = malloc(bytes); return 0; }
/* clang-format on */

/* Runs on one card take turns, so each process of tests has its own. */
int cuDeviceGetUuid_v2(void *uuid, int device) {
    const char *owner = getenv("FAKE_OWNER");
    memset(uuid, 0xfa, UUID_BYTES);
    ((char *)uuid)[UUID_BYTES - 1] = owner && *owner ? owner[strlen(owner) - 1] : 0;
    return 0;
}

int cuGetErrorString(int error, const char **text) {
    *text = error == NO_DEVICE ? "no CUDA-capable device is detected" : "invalid argument";
    return 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int device) {
    *value = attribute == DRIVER_L2_BYTES ? L2_BYTES : MULTIPROCESSORS;
    return 0;
}

int cuModuleGetFunction(void **kernel, void *module, const char *name) {
    *kernel = (void *)name;
    return strstr(module, name) ? 0 : INVALID;
}

int cuEventElapsedTime(float *ms, void *start, void *stop) {
    *ms = (float)((*(double *)stop - *(double *)start) / 1e6);
    return 0;
}

int cuMemAlloc_v2(unsigned long long *address, size_t bytes) {
    *address = allocated_bytes = bytes;
    return 0;
}

int cuMemsetD8Async(unsigned long long address, unsigned char value, size_t bytes, void *stream) {
    return !value && bytes == allocated_bytes ? 0 : INVALID;
}

int cuLaunchKernel(void *kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                   void *stream, void **arguments, void **extra) {
    if (strcmp(kernel, "probe_kernel") == 0) {
        **(struct clock_probe **)arguments[0] = (struct clock_probe){3000000, 0, 4500000};
        return 0;
    }
    size_t bytes = 16 * *(size_t *)arguments[1];
    now_ns += (double)bytes / 3000;
    return bytes <= allocated_bytes && grid_x == 4 * MULTIPROCESSORS ? 0 : INVALID;
}
/* NOLINTEND(misc-unused-parameters) */
