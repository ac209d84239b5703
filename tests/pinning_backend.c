/* Stands in for the CUDA back end: a launch takes 1 µs if this device has both read and poisoned
 * the pinned buffer since the last one, and 4 µs if that was left to the host. */
#include "worker/backend.h"

#include <stdio.h>

static const void *pinned;
static bool was_read, was_poisoned;

static const char *identify(int index, struct device_description *description) {
    cpu_backend.identify(index, description);
    description->info.is_gpu = true;
    snprintf(description->uuid, sizeof description->uuid, "pinning");
    return NULL;
}

static void *allocate(size_t bytes, enum kg_memory memory) {
    void *pointer = cpu_backend.allocate(bytes, memory);
    if (memory == KG_PINNED)
        pinned = pointer;
    return pointer;
}

static void set(void *to, uint8_t value, size_t bytes) {
    was_poisoned |= to == pinned;
    cpu_backend.set(to, value, bytes);
}

static void add_to_digest(const void *memory, size_t bytes, uint64_t salt) {
    was_read |= memory == pinned;
    cpu_backend.add_to_digest(memory, bytes, salt);
}

static double sample_ns(const struct timed_work *work, const struct sample_request *request) {
    double elapsed_ns = was_read && was_poisoned ? 1000 : 4000;
    was_read = was_poisoned = false;
    cpu_backend.sample_ns(work, request);
    return elapsed_ns;
}

const struct backend *cuda_backend(void) {
    static struct backend table;
    table = cpu_backend;
    table.identify = identify;
    table.allocate = allocate;
    table.set = set;
    table.add_to_digest = add_to_digest;
    table.sample_ns = sample_ns;
    return &table;
}
