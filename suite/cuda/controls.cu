/* Fixed work that tells the machine's state from the code's, and the read that evicts L2.
 * worker/controls.ptx holds the first two kernels for the driver. */
#include "cuda/device.cuh"

enum { EVICTED_L2_SIZES = 2, CHAINED_LAUNCHES = 128 };
static const double MOST_LAUNCH_SLOWDOWN = 0.05;
static const uint64_t PROBE_NS = 3000000; /* longer than a time slice */
static const uint64_t GAP_NS = 50000;     /* longer than the global timer's coarsest tick */

static uint4 *filler;
static size_t filler_bytes;
static struct clock_probe *probe;

/* The filler is zero, so nothing is ever written and the cache is left clean. */
__global__ void read_kernel(uint4 *vectors, size_t count) {
    unsigned seen = 0;
#pragma unroll 4
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
        uint4 vector = vectors[i];
        seen |= vector.x | vector.y | vector.z | vector.w;
    }
    if (seen)
        vectors[0].x = seen;
}

/* Watches the wall clock. It jumps when the GPU is given to another process, whoever owns that. */
__global__ void probe_kernel(struct clock_probe *result) {
    uint64_t first = global_ns(), last;
    while ((last = global_ns()) == first) /* start on a tick */
        ;
    struct clock_probe seen = {};
    for (long long last_cycle = clock64(); seen.total_ns < PROBE_NS;) {
        uint64_t now = global_ns();
        long long cycle = clock64();
        if (now == last)
            continue;
        if (now - last > GAP_NS)
            seen.lost_ns += now - last;
        else
            seen.own_cycles += cycle - last_cycle;
        seen.total_ns += now - last;
        last = now;
        last_cycle = cycle;
    }
    *result = seen;
}

__global__ void empty_kernel() {
}

__global__ void wait_kernel(long long cycles) {
    for (long long start = clock64(); clock64() - start < cycles;)
        ;
}

static unsigned blocks() {
    return device.info.multiprocessors * READ_BLOCKS_PER_SM;
}

static void read_filler(size_t offset, size_t bytes) {
    read_kernel<<<blocks(), READ_THREADS, 0, device.stream>>>(filler + offset / sizeof *filler,
                                                              bytes / sizeof *filler);
}

void controls_open() {
    filler_bytes = control_read_bytes(&device.info);
    CHECK(cudaMalloc(&filler, filler_bytes));
    CHECK(cudaMemsetAsync(filler, 0, filler_bytes, device.stream));
    CHECK(cudaHostAlloc(&probe, sizeof *probe, cudaHostAllocMapped));
}

/* The filler's end, so that the bandwidth control finds nothing cached at its start. */
void controls_evict_l2() {
    size_t bytes = EVICTED_L2_SIZES * device.info.l2_bytes;
    read_filler(filler_bytes - bytes, bytes);
}

struct device_controls controls_measure() {
    probe_kernel<<<1, 1, 0, device.stream>>>(probe);
    double read_ns = shortest_ns([] { read_filler(0, filler_bytes); });
    return control_readings(probe, filler_bytes, read_ns);
}

/* The waits span some microseconds. The first kernel gives the host time to queue them all. */
void controls_read_timer(double *times_ns) {
    enum { BATCH = 128, CYCLES_A_STEP = 16, QUEUEING_CYCLES = 2000000 };
    cudaEvent_t events[BATCH + 1];
    for (cudaEvent_t &event : events)
        CHECK(cudaEventCreate(&event));
    for (int first = 0; first < TIMER_READINGS; first += BATCH) {
        for (int i = 0; i <= BATCH; i++) {
            wait_kernel<<<1, 1, 0, device.stream>>>(i ? (first + i) * CYCLES_A_STEP
                                                      : QUEUEING_CYCLES);
            CHECK(cudaEventRecord(events[i], device.stream));
        }
        CHECK(cudaStreamSynchronize(device.stream));
        for (int i = 0; i < BATCH; i++) {
            float ms;
            CHECK(cudaEventElapsedTime(&ms, events[i], events[i + 1]));
            times_ns[first + i] = round(ms * 1e6);
        }
    }
    for (cudaEvent_t event : events)
        CHECK(cudaEventDestroy(event));
}

static double launch_chain_ns() {
    cudaGraph_t captured;
    cudaGraphExec_t chain;
    CHECK(cudaStreamBeginCapture(device.stream, cudaStreamCaptureModeRelaxed));
    for (int launch = 0; launch < CHAINED_LAUNCHES; launch++)
        empty_kernel<<<1, 1, 0, device.stream>>>();
    CHECK(cudaStreamEndCapture(device.stream, &captured));
    CHECK(cudaGraphInstantiateWithFlags(&chain, captured, 0));
    double elapsed_ns = shortest_ns([chain] { CHECK(cudaGraphLaunch(chain, device.stream)); });
    CHECK(cudaGraphExecDestroy(chain));
    CHECK(cudaGraphDestroy(captured));
    return elapsed_ns;
}

/* Once a process has used many streams or graphs, every later graph has longer gaps between its
 * kernels. */
bool controls_launches_have_slowed() {
    static double quickest_ns = INFINITY;
    double now_ns = launch_chain_ns();
    quickest_ns = fmin(quickest_ns, now_ns);
    return now_ns > (1 + MOST_LAUNCH_SLOWDOWN) * quickest_ns;
}
