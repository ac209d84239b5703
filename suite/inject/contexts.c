/* The program's CUDA contexts, and the little that the tracer does in them. */
#include "inject/parts.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

enum { MOST_CONTEXTS = 64, EVICTED_L2_SIZES = 4 };

static struct {
    int (*enter)(void *context);
    int (*leave)(void **context);
    int (*wait)(void);
    int (*version)(int *version);
    int (*describe)(int status, const char **text);
    int (*device)(int *device);
    int (*attribute)(int *value, int attribute, int device);
    int (*allocate)(uint64_t *address, size_t bytes);
    int (*fill)(uint64_t address, unsigned value, size_t words);
} driver;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *contexts[MOST_CONTEXTS];
static struct filler {
    void *context;
    uint64_t address;
    size_t bytes;
} filler;

#define FIND(field, name) (driver.field = dlsym(library, name))

static bool find_driver(void) {
    void *library = driver.fill ? NULL : dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    return driver.fill ||
           (library && FIND(enter, "cuCtxPushCurrent_v2") && FIND(leave, "cuCtxPopCurrent_v2") &&
            FIND(wait, "cuCtxSynchronize") && FIND(describe, "cuGetErrorString") &&
            FIND(version, "cuDriverGetVersion") && FIND(device, "cuCtxGetDevice") &&
            FIND(attribute, "cuDeviceGetAttribute") && FIND(allocate, "cuMemAlloc_v2") &&
            FIND(fill, "cuMemsetD32_v2"));
}

static void replace(void *old, void *new) {
    pthread_mutex_lock(&lock);
    size_t i = 0;
    while (i < MOST_CONTEXTS && contexts[i] != old)
        i++;
    if (i < MOST_CONTEXTS)
        contexts[i] = new;
    pthread_mutex_unlock(&lock);
}

void contexts_add(void *context) {
    replace(NULL, context);
}

bool contexts_remove(void *context) {
    bool has_any = false;
    replace(context, NULL);
    if (filler.context == context)
        filler = (struct filler){0};
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < MOST_CONTEXTS; i++)
        has_any |= contexts[i] != NULL;
    pthread_mutex_unlock(&lock);
    return has_any;
}

static const char *explain(int status) {
    static _Thread_local char complaint[256];
    const char *text = NULL;
    if (status == 0)
        return NULL;
    driver.describe(status, &text);
    snprintf(complaint, sizeof complaint, "CUDA error: %s", text ? text : "unknown");
    return complaint;
}

/* Not under the lock, since the driver may call back. */
static const char *in_each_context(int (*act)(void *context)) {
    void *known[MOST_CONTEXTS], *left;
    int status = 0;
    pthread_mutex_lock(&lock);
    memcpy(known, contexts, sizeof known);
    pthread_mutex_unlock(&lock);
    is_own_call = true;
    for (size_t i = 0; i < MOST_CONTEXTS && status == 0; i++)
        if (known[i] && find_driver() && driver.enter(known[i]) == 0) {
            status = act(known[i]);
            driver.leave(&left);
        }
    is_own_call = false;
    return explain(status);
}

static int wait_in(void *context) {
    (void)context;
    return driver.wait();
}

const char *contexts_wait(void) {
    return in_each_context(wait_in);
}

bool contexts_call_driver(void) {
    int version;
    return find_driver() && driver.version(&version) == 0;
}

static int write_limits_in(void *context) {
    static const int attributes[] = {SMS_ATTRIBUTE,       SM_THREADS_ATTRIBUTE,
                                     SM_BLOCKS_ATTRIBUTE, SM_REGISTERS_ATTRIBUTE,
                                     SM_SHARED_ATTRIBUTE, RESERVED_SHARED_ATTRIBUTE};
    int device = 0, values[sizeof attributes / sizeof *attributes] = {0};
    char text[256];
    (void)context;
    driver.device(&device);
    for (size_t i = 0; i < sizeof values / sizeof *values; i++)
        driver.attribute(&values[i], attributes[i], device);
    snprintf(text, sizeof text,
             "{\"count\":%d,\"threads\":%d,\"blocks\":%d,\"registers\":%d,\"shared_bytes\":%d,"
             "\"reserved_bytes\":%d}",
             values[0], values[1], values[2], values[3], values[4], values[5]);
    output_line("limits", text);
    return 0;
}

void contexts_write_limits(void) {
    in_each_context(write_limits_in);
}

static int make_filler(void *context) {
    int device = 0, l2_bytes = 0;
    driver.device(&device);
    driver.attribute(&l2_bytes, L2_SIZE_ATTRIBUTE, device);
    filler.bytes = EVICTED_L2_SIZES * (size_t)l2_bytes;
    int status = driver.allocate(&filler.address, filler.bytes);
    filler.context = status == 0 ? context : NULL;
    return status;
}

/* The contexts share the cache, so one does it for all. */
static int evict_in(void *context) {
    int status = filler.context ? 0 : make_filler(context);
    if (filler.context != context)
        return status;
    status = driver.fill(filler.address, 0, filler.bytes / sizeof(uint32_t));
    return status ? status : driver.wait();
}

const char *kernelgate_trace_evict(void) {
    KEEP_ERRNO;
    const char *problem = contexts_wait();
    return problem ? problem : in_each_context(evict_in);
}
