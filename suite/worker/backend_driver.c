/* A GPU through its driver alone. It names the device and reads the controls, which is all that
 * someone else's program needs. */
#include "worker/control_work.h"
#include "worker/driver.h"

#include <dlfcn.h>
#include <glib.h>

__asm__(".pushsection .rodata\n"
        "controls_ptx: .incbin \"suite/worker/controls.ptx\"\n"
        ".byte 0\n"
        ".popsection");
extern const char controls_ptx[] __attribute__((visibility("hidden")));

#define DECLARE(name, ...) int (*(name))(__VA_ARGS__);
static struct { DRIVER_CALLS(DECLARE) } driver;

static struct {
    int handle;
    struct kg_device info;
    void (*fail)(const char *message);
    void *stream, *start, *stop, *read_kernel, *probe_kernel, *probe;
    unsigned long long filler;
} gpu;

static const char *load_driver(void) {
#define ROW(name, ...) {#name, (void **)&driver.name},
    const struct {
        const char *name;
        void **address;
    } calls[] = {DRIVER_CALLS(ROW)};
    void *library = dlopen(DRIVER_LIBRARY, RTLD_NOW);
    if (!library)
        return "NVIDIA's driver, " DRIVER_LIBRARY ", cannot be loaded";
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++)
        if (!(*calls[i].address = dlsym(library, calls[i].name)))
            return dlerror();
    return NULL;
}

static const char *describe(int status) {
    const char *text = NULL;
    driver.cuGetErrorString(status, &text);
    return text ? text : "an unknown error";
}

static void check(int status, const char *call) {
    if (status)
        gpu.fail(g_strdup_printf("CUDA error: %s (at %s)", describe(status), call));
}
#define CALL(name, ...) check(driver.name(__VA_ARGS__), #name)

static int ask_about(int index, struct device_description *description) {
    uint8_t uuid[UUID_BYTES];
    int version = 0, multiprocessors = 0, l2_bytes = 0;
    int status = driver.cuInit(0);
    if (status || (status = driver.cuDeviceGet(&gpu.handle, index)) ||
        (status = driver.cuDriverGetVersion(&version)) ||
        (status = driver.cuDeviceGetUuid_v2(uuid, gpu.handle)) ||
        (status = driver.cuDeviceGetAttribute(&l2_bytes, DRIVER_L2_BYTES, gpu.handle)) ||
        (status =
             driver.cuDeviceGetAttribute(&multiprocessors, DRIVER_MULTIPROCESSORS, gpu.handle)))
        return status;
    description->info = gpu.info = (struct kg_device){
        .is_gpu = true, .index = index, .multiprocessors = multiprocessors, .l2_bytes = l2_bytes};
    write_uuid(description->uuid, uuid);
    write_version(description->driver, sizeof description->driver, version);
    return driver.cuDeviceGetName(description->name, sizeof description->name, gpu.handle);
}

static const char *identify(int index, struct device_description *description) {
    const char *problem = load_driver();
    int status = problem ? 0 : ask_about(index, description);
    return status ? describe(status) : problem;
}

static void open_device(void (*fail)(const char *message), bool timed) {
    (void)timed;
    void *context, *module;
    gpu.fail = fail;
    CALL(cuDevicePrimaryCtxRetain, &context, gpu.handle);
    CALL(cuCtxSetCurrent, context);
    CALL(cuModuleLoadData, &module, controls_ptx);
    CALL(cuModuleGetFunction, &gpu.read_kernel, module, "read_kernel");
    CALL(cuModuleGetFunction, &gpu.probe_kernel, module, "probe_kernel");
    CALL(cuStreamCreate, &gpu.stream, DRIVER_NON_BLOCKING_STREAM);
    CALL(cuEventCreate, &gpu.start, 0);
    CALL(cuEventCreate, &gpu.stop, 0);
    CALL(cuMemAlloc_v2, &gpu.filler, control_read_bytes(&gpu.info));
    CALL(cuMemsetD8Async, gpu.filler, 0, control_read_bytes(&gpu.info), gpu.stream);
    CALL(cuMemHostAlloc, &gpu.probe, sizeof(struct clock_probe), DRIVER_MAPPED_MEMORY);
    CALL(cuStreamSynchronize, gpu.stream);
}

static void launch(void *kernel, unsigned blocks, unsigned threads, void **arguments) {
    CALL(cuLaunchKernel, kernel, blocks, 1, 1, threads, 1, 1, 0, gpu.stream, arguments, NULL);
}

static void read_filler(void) {
    enum { VECTOR_BYTES = 16 };
    size_t vectors = control_read_bytes(&gpu.info) / VECTOR_BYTES;
    launch(gpu.read_kernel, gpu.info.multiprocessors * READ_BLOCKS_PER_SM, READ_THREADS,
           (void *[]){&gpu.filler, &vectors});
}

/* An untimed read goes first, to keep the device busy while the timed one is queued. */
static double time_read_ns(void) {
    float ms = 0;
    read_filler();
    CALL(cuEventRecord, gpu.start, gpu.stream);
    read_filler();
    CALL(cuEventRecord, gpu.stop, gpu.stream);
    CALL(cuStreamSynchronize, gpu.stream);
    CALL(cuEventElapsedTime, &ms, gpu.start, gpu.stop);
    return round(ms * 1e6);
}

static struct device_controls measure_controls(void) {
    double shortest_ns = INFINITY;
    launch(gpu.probe_kernel, 1, 1, (void *[]){(void *)&gpu.probe});
    for (int repeat = 0; repeat < TIMED_REPEATS; repeat++)
        shortest_ns = fmin(shortest_ns, time_read_ns());
    return control_readings(gpu.probe, control_read_bytes(&gpu.info), shortest_ns);
}

const struct backend driver_backend = {
    .identify = identify,
    .open = open_device,
    .measure_controls = measure_controls,
};
