/* The GPU's controls, as both back ends must run them for their readings to agree. */
#ifndef WORKER_CONTROL_WORK_H
#define WORKER_CONTROL_WORK_H

#include "worker/backend.h"

enum { READ_THREADS = 512, READ_BLOCKS_PER_SM = 4, TIMED_REPEATS = 3 };

struct clock_probe {
    uint64_t total_ns, lost_ns, own_cycles;
};

static inline size_t control_read_bytes(const struct kg_device *device) {
    enum { L2_SIZES = 5, LEAST_BYTES = 64 << 20 };
    size_t bytes = L2_SIZES * device->l2_bytes;
    return bytes > LEAST_BYTES ? bytes : (size_t)LEAST_BYTES;
}

static inline struct device_controls control_readings(const struct clock_probe *probe,
                                                      size_t read_bytes, double read_ns) {
    double own_ns = fmax(1, (double)(probe->total_ns - probe->lost_ns));
    struct device_controls readings = {1e3 * (double)probe->own_cycles / own_ns,
                                       (double)read_bytes / read_ns,
                                       (double)probe->lost_ns / (double)probe->total_ns};
    return readings;
}

#endif
