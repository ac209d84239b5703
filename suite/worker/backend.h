/* What a device must do for the worker. The CPU's is built in; CUDA's is a module that exports
 * `cuda_backend()`; the driver's has only identify, open and measure_controls. After open(), a
 * failure goes to its `fail` function and does not return. */
#ifndef WORKER_BACKEND_H
#define WORKER_BACKEND_H

#include "worker/patterns.h"

#include <stdio.h>
#include <time.h>

enum { MOST_PHASE_MARKS = 1024, TIMER_READINGS = 512, UUID_BYTES = 16 };

/* Work with one of these is gated, and launched without a graph. */
#define UNCAPTURED_FLAGS (KG_NO_GRAPH | KG_DEFAULT_STREAM)

struct device_description {
    struct kg_device info;
    char name[256], uuid[48], driver[16], toolkit[16];
};

typedef void work_step(void *data);

struct timed_work {
    work_step *launch;
    void *data;
    unsigned flags; /* enum kg_flag */
};

struct sample_request {
    work_step *before; /* queued just before the start, to poison */
    work_step *after;  /* queued just after the stop, to digest */
    bool replay;       /* through the captured graph if there is one, and ungated: not a timing */
    double *marks_ns;  /* if set, receives each phase mark's time from the start */
};

struct kernel_resources {
    const char *name;
    int registers;
    size_t local_bytes, shared_bytes;
};
typedef void kernel_visitor(void *data, const struct kernel_resources *kernel);

struct device_controls {
    double clock_mhz, memory_gb_s;
    double lost_share; /* of the probe's time, which the device gave to another process */
};

/* Each a second. */
struct device_peaks {
    double fp32_flops, fp64_flops, special_results, texture_fetches;
};

struct backend {
    /* Returns null, or why there is no such device. Makes no context. */
    const char *(*identify)(int index, struct device_description *description);
    void (*open)(void (*fail)(const char *message), bool timed);
    /* Moves all later work to the stream that a case with these flags uses, and returns that. */
    void *(*choose_stream)(unsigned flags);

    /* Returns null when memory has run out. */
    void *(*allocate)(size_t bytes, enum kg_memory memory);
    void (*release)(void *pointer, enum kg_memory memory);
    /* Between any two memories; complete on return. */
    void (*copy)(void *to, const void *from, size_t bytes);
    /* These four are only queued. */
    void (*set)(void *to, uint8_t value, size_t bytes);
    void (*fill_random)(void *to, const struct random_fill *fill);
    void (*add_to_digest)(const void *memory, size_t bytes, uint64_t salt);
    /* Adds one to the digest for each wrong element. */
    void (*count_wrong)(const struct kg_buffer *spec, const void *actual, const void *expected);
    /* The sum of what was added since the last call. */
    uint64_t (*take_digest)(void);
    /* Waits for every stream. */
    void (*wait)(void);

    /* Chooses how to sample work that has been warmed up, and visits its kernels. Returns false
     * if the work puts nothing on the stream. */
    bool (*plan)(const struct timed_work *work, kernel_visitor *visit);
    double (*sample_ns)(const struct timed_work *work, const struct sample_request *request);
    void (*mark_phase)(size_t index);
    /* Whether every launch waits for its kernel, as under a profiler: then nothing can be gated. */
    bool (*launches_block)(void);
    /* Times TIMER_READINGS waits of finely spread lengths, which shows the timer's tick. */
    void (*read_timer)(double *times_ns);
    /* What to add to a failure that happens right now, or null. */
    const char *(*failure_hint)(void);

    /* These two are null on the CPU. The device's free memory, and the most that the default pool
     * has lent at once since the last call. */
    size_t (*free_bytes)(void);
    size_t (*take_pool_peak)(void);

    /* These three are null on the CPU. The first is asked after each timed case: has the work so
     * far left this process slower than a new one would be? */
    bool (*is_spoilt)(void);
    struct device_controls (*measure_controls)(void);
    struct device_peaks (*measure_peaks)(void);
};

KG_EXTERN_C const struct backend cpu_backend, driver_backend;

static inline void write_version(char *text, size_t size, int cuda_version) {
    snprintf(text, size, "%d.%d", cuda_version / 1000, cuda_version % 1000 / 10);
}

/* As nvidia-smi prints it. */
static inline void write_uuid(char *text, const uint8_t *uuid) {
    text += sprintf(text, "GPU");
    for (int i = 0; i < UUID_BYTES; i++) {
        bool starts_group = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
        text += sprintf(text, "%s%02x", starts_group ? "-" : "", uuid[i]);
    }
}

static inline double clock_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

#endif
