/* The device that a command measures on. */
#ifndef SOURCE_DEVICE_H
#define SOURCE_DEVICE_H

#include "source/nvml.h"
#include "store/results.h"

enum { DEVICE_CPU = -1 };

struct device {
    int index; /* of the GPU, or DEVICE_CPU */
    struct machine machine;
    char *backend;  /* the library that drives a GPU; null where the driver itself does */
    int cuda_major; /* the newest CUDA that the driver runs */
    struct nvml *nvml;
    int lock;
    char *shared_folder; /* for what all sides' programs must have alike; null until one needs it */
};

/* `name` is "cpu", "cuda" or "cuda:N". Null picks the first GPU, or else, if `may_use_cpu`, the
 * CPU. */
struct device *device_open(const char *name, bool may_use_cpu, bool runs_modules, GError **error);
/* As a traced program would get it, with only the cause in an error. */
struct device *device_open_gpu(const char *name, GError **error);
void device_close(struct device *device);

/* The start of a worker's job on it. */
json_t *device_job(const struct device *device, const char *kind);

/* What CUDA_VISIBLE_DEVICES must be for a program to see this GPU alone. The caller frees it. */
char *device_visible_name(const struct device *device);

/* Waits until no other kernelgate is timing on this GPU, and holds it until it is closed. Those
 * that only check outputs pass `alone` false, and can run together. */
bool device_take_turn(struct device *device, bool alone, GError **error);

#endif
