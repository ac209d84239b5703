/* What the parts of the CUDA back end share. A worker drives one device, on one stream. */
#ifndef CUDA_DEVICE_CUH
#define CUDA_DEVICE_CUH

#include "worker/control_work.h"

struct device_state {
    struct kg_device info;
    cudaStream_t stream;
    cudaEvent_t start, stop;
};
extern struct device_state device;

[[noreturn]] void device_fail(const char *message);
void device_check(cudaError_t error, const char *call);
#define CHECK(call) device_check(call, #call)

/* The time from the start event to a completed one, in whole nanoseconds. */
double ns_since_start(cudaEvent_t event);

/* An untimed launch goes first, to keep the device busy while the timed one is queued. */
template <typename Launch> static double shortest_ns(Launch launch) {
    double shortest = INFINITY;
    for (int repeat = 0; repeat < TIMED_REPEATS; repeat++) {
        launch();
        CHECK(cudaEventRecord(device.start, device.stream));
        launch();
        CHECK(cudaEventRecord(device.stop, device.stream));
        CHECK(cudaStreamSynchronize(device.stream));
        shortest = fmin(shortest, ns_since_start(device.stop));
    }
    return shortest;
}

static __device__ __forceinline__ uint64_t global_ns() {
    uint64_t now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

void memory_open_arena();
void *memory_allocate(size_t bytes, enum kg_memory memory);
size_t memory_free_bytes();
size_t memory_take_pool_peak();
void memory_release(void *pointer, enum kg_memory memory);

void timing_open();
bool timing_plan(const struct timed_work *work, kernel_visitor *visit);
void timing_discard_plan();
double timing_sample_ns(const struct timed_work *work, const struct sample_request *request);
void timing_mark_phase(size_t index);
bool timing_launches_block();
const char *timing_failure_hint();

void controls_open();
void controls_evict_l2();
struct device_controls controls_measure();
void controls_read_timer(double *times_ns);
/* Against the quickest of the earlier calls. */
bool controls_launches_have_slowed();

struct device_peaks peaks_measure();

#endif
