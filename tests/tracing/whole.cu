/* Does what its argument names, and prints the measures that a trace of that must give. */
#include <cuda.h>
#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>

#include <csignal>
#include <cstdio>
#include <map>
#include <string>
#include <sys/wait.h>
#include <unistd.h>

enum { STEPS = 10, MIB = 1 << 20 };

static __device__ void spin(long long cycles) {
    for (long long start = clock64(); clock64() - start < cycles;)
        ;
}

__global__ void work() {
    spin(40000);
}

__global__ void parent() {
#ifdef __CUDACC_RDC__
    work<<<1, 1>>>();
#endif
}

static void expect(const char *name, const char *measure, double value) {
    printf("%s %s %.0f\n", name, measure, value);
}

static void launch(int count, cudaStream_t stream = 0) {
    for (int i = 0; i < count; i++)
        work<<<1, 1, 0, stream>>>();
}

static void waits() {
    int pageable, *pinned, *device, *scratch;
    cudaEvent_t event;
    cudaEventCreate(&event);
    cudaMallocHost(&pinned, 4);
    cudaMalloc(&device, 8);
    for (int i = 0; i < 2 * STEPS; i++) /* start-up */
        cudaMemcpy(device, pinned, 4, cudaMemcpyHostToDevice);
    for (int step = 0; step < STEPS; step++) {
        launch(3);
        cudaEventRecord(event);
        cudaEventQuery(event);
        cudaStreamQuery(0);
        cudaStreamWaitEvent(0, event);
        cudaMemcpyAsync(pinned, device, 4, cudaMemcpyDeviceToHost);
        cudaMemcpy(device + 1, device, 4, cudaMemcpyDeviceToDevice);
        cudaMalloc(&scratch, 4);
        /* These seven block. */
        cudaEventSynchronize(event);
        cudaStreamSynchronize(0);
        cudaDeviceSynchronize();
        cudaMemcpy(pinned, device, 4, cudaMemcpyDeviceToHost);
        cudaMemcpy(device, &pageable, 4, cudaMemcpyDefault);
        cudaMemcpyAsync(&pageable, device, 4, cudaMemcpyDeviceToHost);
        cudaFree(scratch);
    }
    expect("total", "waits", 7 * STEPS);
    expect("total", "copied", 4 * (2 + 5) * STEPS);
}

static void use_virtual_memory(size_t bytes) {
    CUmemAllocationProp kind = {};
    CUmemGenericAllocationHandle handle;
    CUdeviceptr address;
    kind.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    kind.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    cuMemCreate(&handle, bytes, &kind, 0);
    cuMemAddressReserve(&address, 4 * bytes, 0, 0, 0);
    cuMemMap(address, bytes, 0, handle, 0);
    cuMemRelease(handle);
    launch(1);
    cudaDeviceSynchronize();
    cuMemUnmap(address, bytes);
}

static void use_pool(size_t bytes, cudaStream_t stream) {
    void *memory;
    cudaMallocAsync(&memory, bytes, stream);
    launch(1, stream);
    cudaFreeAsync(memory, stream);
}

template <typename Body> static cudaGraph_t capture(cudaStream_t stream, Body body) {
    cudaGraph_t graph;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    body();
    cudaStreamEndCapture(stream, &graph);
    return graph;
}

template <typename Body> static void replay(unsigned long long flags, Body body) {
    cudaStream_t stream;
    cudaGraphExec_t executable;
    cudaStreamCreate(&stream);
    cudaGraphInstantiateWithFlags(&executable, capture(stream, [&] { body(stream); }), flags);
    cudaGraphLaunch(executable, stream);
    cudaGraphLaunch(executable, stream);
    cudaStreamSynchronize(stream);
}

template <typename Body> static void in_range(const char *name, size_t bytes, Body body) {
    nvtxRangePushA(name);
    body(bytes);
    body(bytes);
    nvtxRangePop();
    expect((std::string("range/") + name).c_str(), "memory", bytes);
}

static void memory() {
    void *memory;
    cudaMalloc(&memory, 500 * MIB);
    cudaDeviceReset();
    cudaMalloc(&memory, 400 * MIB);
    in_range("plain", 100 * MIB, [&](size_t bytes) {
        cudaMalloc(&memory, bytes);
        launch(1);
        cudaFree(memory);
    });
    in_range("managed", 110 * MIB, [&](size_t bytes) {
        cudaMallocManaged(&memory, bytes);
        launch(1);
        cudaFree(memory);
    });
    in_range("pool", 121 * MIB, [](size_t bytes) { use_pool(bytes, 0); });
    in_range("virtual", 140 * MIB, use_virtual_memory);
    expect("total", "memory", 540 * MIB);
}

static void graph() {
    replay(0, [](cudaStream_t stream) { use_pool(128 * MIB, stream); });
    expect("total", "memory", 128 * MIB);
}

static void endings() {
    void (*const ways[])() = {[] { _exit(0); }, [] { quick_exit(0); }, [] { raise(SIGTERM); },
                              [] {
                                  char *const words[] = {(char *)"true", nullptr};
                                  execvp(*words, words);
                              }};
    for (auto end : ways)
        if (fork() == 0) {
            launch(STEPS);
            end();
        }
    while (wait(nullptr) > 0)
        ;
    expect("total", "launches", 4 * STEPS);
}

static void domains() {
    nvtxEventAttributes_t event = {NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE};
    nvtxDomainHandle_t library = nvtxDomainCreateA("library");
    event.messageType = NVTX_MESSAGE_TYPE_ASCII;
    event.message.ascii = "theirs";
    nvtxRangePushA("ours");
    nvtxDomainRangePushEx(library, &event);
    launch(1);
    nvtxRangePop();
    launch(2);
    nvtxDomainRangePop(library);
    expect("range/ours", "launches", 1);
    expect("range/theirs", "launches", 3);
}

static void nested() {
    parent<<<1, 1>>>();
}

static void device_graph() {
    replay(cudaGraphInstantiateFlagDeviceLaunch, [](cudaStream_t stream) { launch(2, stream); });
}

static void *from_cupti(const char *name) {
    void *library = dlopen("libcupti.so", RTLD_NOW | RTLD_NOLOAD);
    return dlsym(library, name);
}

static void detached() {
    launch(STEPS);
    cudaDeviceSynchronize();
    ((int (*)(unsigned))from_cupti("cuptiActivityFlushAll"))(1);
    ((int (*)())from_cupti("cuptiFinalize"))();
    launch(STEPS);
}

static void give_buffer(unsigned char **buffer, size_t *size, size_t *most) {
    *buffer = (unsigned char *)malloc(*size = MIB);
    *most = 0;
}

static void take_buffer(void *, unsigned, unsigned char *buffer, size_t, size_t) {
    free(buffer);
}

static void taken() {
    auto body = [](cudaStream_t stream) { launch(STEPS, stream); };
    replay(0, body);
    ((int (*)(unsigned))from_cupti("cuptiActivityFlushAll"))(1);
    ((int (*)(void *, void *))from_cupti("cuptiActivityRegisterCallbacks"))((void *)give_buffer,
                                                                            (void *)take_buffer);
    replay(0, body);
}

int main(int, char **argv) {
    const std::map<std::string, void (*)()> parts = {
        {"graph", graph},     {"waits", waits},       {"memory", memory},
        {"endings", endings}, {"domains", domains},   {"nested", nested},
        {"taken", taken},     {"detached", detached}, {"device", device_graph}};
    parts.at(argv[1])();
    return cudaDeviceSynchronize() != cudaSuccess;
}
