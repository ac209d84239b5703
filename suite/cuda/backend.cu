/* The CUDA back end's table, with the device and the operations on its buffers. */
#include "cuda/device.cuh"

#include <stdio.h>
#include <stdlib.h>

enum { THREADS = 256, BLOCKS_PER_SM = 8 };

struct device_state device;
static void (*report_failure)(const char *message);
static cudaStream_t own_stream;
static unsigned long long *digest_sum;

void device_fail(const char *message) {
    report_failure(message);
    abort();
}

void device_check(cudaError_t error, const char *call) {
    if (error == cudaSuccess)
        return;
    char message[512];
    snprintf(message, sizeof message, "CUDA error: %s (%s, at %s)", cudaGetErrorString(error),
             cudaGetErrorName(error), call);
    device_fail(message);
}

double ns_since_start(cudaEvent_t event) {
    float ms;
    CHECK(cudaEventElapsedTime(&ms, device.start, event));
    return round(ms * 1e6);
}

static const char *identify(int index, struct device_description *description) {
    cudaDeviceProp properties;
    int clock_khz = 0, driver = 0, toolkit = 0;
    cudaError_t error = cudaGetDeviceProperties(&properties, index);
    if (error != cudaSuccess)
        return cudaGetErrorString(error);
    cudaDeviceGetAttribute(&clock_khz, cudaDevAttrClockRate, index);
    cudaDriverGetVersion(&driver);
    cudaRuntimeGetVersion(&toolkit);
    device.info = {true,
                   index,
                   properties.major * 10 + properties.minor,
                   properties.multiProcessorCount,
                   properties.totalGlobalMem,
                   (size_t)properties.l2CacheSize,
                   properties.sharedMemPerBlockOptin,
                   clock_khz * 1e3};
    description->info = device.info;
    snprintf(description->name, sizeof description->name, "%s", properties.name);
    write_uuid(description->uuid, (const uint8_t *)properties.uuid.bytes);
    write_version(description->driver, sizeof description->driver, driver);
    write_version(description->toolkit, sizeof description->toolkit, toolkit);
    return NULL;
}

#define FOR_EACH_INDEX(index, count)                                                               \
    for (size_t index = blockIdx.x * blockDim.x + threadIdx.x; index < (count);                    \
         index += gridDim.x * blockDim.x)

__global__ void set_kernel(uint8_t *to, uint8_t value, size_t bytes) {
    size_t words = (uintptr_t)to % 8 ? 0 : bytes / 8;
    FOR_EACH_INDEX (word, words)
        ((uint64_t *)to)[word] = value * 0x0101010101010101ULL;
    FOR_EACH_INDEX (rest, bytes - words * 8)
        to[words * 8 + rest] = value;
}

__global__ void fill_random_kernel(void *to, struct random_fill fill) {
    FOR_EACH_INDEX (index, fill.count)
        random_fill_element(to, &fill, index);
}

__global__ void digest_kernel(const void *memory, size_t bytes, uint64_t salt,
                              unsigned long long *total) {
    unsigned long long sum = 0;
    FOR_EACH_INDEX (word, digest_words(bytes))
        sum += digest_term(memory, bytes, salt, word);
    for (int distance = 16; distance > 0; distance /= 2)
        sum += __shfl_down_sync(~0U, sum, distance);
    if (threadIdx.x % 32 == 0)
        atomicAdd(total, sum);
}

__global__ void count_wrong_kernel(struct kg_buffer spec, const void *actual, const void *expected,
                                   unsigned long long *total) {
    unsigned long long wrong = 0;
    FOR_EACH_INDEX (index, spec.count)
        wrong += element_is_wrong(&spec, actual, expected, index);
    if (wrong)
        atomicAdd(total, wrong);
}

static unsigned blocks_for(size_t count) {
    return min(kg_blocks(count + 1, THREADS), device.info.multiprocessors * BLOCKS_PER_SM);
}

static void set(void *to, uint8_t value, size_t bytes) {
    set_kernel<<<blocks_for(bytes / 8), THREADS, 0, device.stream>>>((uint8_t *)to, value, bytes);
}

static void fill_random(void *to, const struct random_fill *fill) {
    fill_random_kernel<<<blocks_for(fill->count), THREADS, 0, device.stream>>>(to, *fill);
}

static void add_to_digest(const void *memory, size_t bytes, uint64_t salt) {
    digest_kernel<<<blocks_for(bytes / 8), THREADS, 0, device.stream>>>(memory, bytes, salt,
                                                                        digest_sum);
}

static void count_wrong(const struct kg_buffer *spec, const void *actual, const void *expected) {
    count_wrong_kernel<<<blocks_for(spec->count), THREADS, 0, device.stream>>>(
        *spec, actual, expected, digest_sum);
}

static void copy(void *to, const void *from, size_t bytes) {
    CHECK(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, device.stream));
    CHECK(cudaStreamSynchronize(device.stream));
}

static uint64_t take_digest() {
    uint64_t sum;
    copy(&sum, digest_sum, sizeof sum);
    set(digest_sum, 0, sizeof sum);
    return sum;
}

static void wait_for_device() {
    CHECK(cudaGetLastError());
    CHECK(cudaDeviceSynchronize());
}

/* The legacy default stream waits for the per-thread ones and they for it, so it serves for code
 * that was built either way. */
static void *choose_stream(unsigned flags) {
    wait_for_device();
    return device.stream = flags & KG_DEFAULT_STREAM ? cudaStreamLegacy : own_stream;
}

static void open_device(void (*fail)(const char *message), bool timed) {
    report_failure = fail;
    CHECK(cudaSetDevice(device.info.index));
    CHECK(cudaStreamCreateWithFlags(&own_stream, cudaStreamNonBlocking));
    device.stream = own_stream;
    CHECK(cudaEventCreate(&device.start));
    CHECK(cudaEventCreate(&device.stop));
    CHECK(cudaMalloc(&digest_sum, sizeof *digest_sum));
    /* A kernel's first launch loads it, which would wait for ever under the gate. */
    set(digest_sum, 0, sizeof *digest_sum);
    add_to_digest(digest_sum, 0, 0);
    controls_open();
    timing_open();
    if (timed) { /* a profiler or a sanitizer should see the case's own kernels and allocations */
        memory_open_arena();
        controls_launches_have_slowed();
    }
    wait_for_device();
}

static bool is_spoilt() {
    timing_discard_plan();
    choose_stream(0); /* the default stream cannot be captured */
    return controls_launches_have_slowed();
}

extern "C" __attribute__((visibility("default"))) const struct backend *cuda_backend() {
    static const struct backend table = {
        .identify = identify,
        .open = open_device,
        .choose_stream = choose_stream,
        .allocate = memory_allocate,
        .release = memory_release,
        .copy = copy,
        .set = set,
        .fill_random = fill_random,
        .add_to_digest = add_to_digest,
        .count_wrong = count_wrong,
        .take_digest = take_digest,
        .wait = wait_for_device,
        .plan = timing_plan,
        .sample_ns = timing_sample_ns,
        .mark_phase = timing_mark_phase,
        .launches_block = timing_launches_block,
        .read_timer = controls_read_timer,
        .failure_hint = timing_failure_hint,
        .free_bytes = memory_free_bytes,
        .take_pool_peak = memory_take_pool_peak,
        .is_spoilt = is_spoilt,
        .measure_controls = controls_measure,
        .measure_peaks = peaks_measure,
    };
    return &table;
}
