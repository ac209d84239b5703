/* Stands in for the driver and CUPTI. A program calls fake_launch and the like, and the tracer gets
 * the calls and, much later, the records that the real ones would give it. No time passes but on a
 * clock of its own, which the processes of a round share. */
#include "inject/abi.h"
#include "inject/tracer.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <search.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LAUNCH = 1, GRAPH_LAUNCH, QUEUE_COPY, COPY, WAIT, ALLOCATE, FREE, MAP, UNMAP };
enum { INSTANTIATE = UNMAP + 1, VERSION, CALLS };
enum { STREAMS = 16, ILLEGAL_ADDRESS = 700, NO_MORE_RECORDS = 12 };

static const char *const call_names[CALLS] = {"",
                                              "cuLaunchKernel",
                                              "cuGraphLaunch",
                                              "cuMemcpyAsync",
                                              "cuMemcpy",
                                              "cuCtxSynchronize",
                                              "cuMemAlloc_v2",
                                              "cuMemFree_v2",
                                              "cuMemMap",
                                              "cuMemUnmap",
                                              "cuGraphInstantiateWithFlags",
                                              "cuDriverGetVersion"};

union record {
    struct kernel_record kernel;
    struct memory_record memory;
    struct allocation_record allocation;
};

static struct clocks { uint64_t host, streams[STREAMS]; } own_clocks, *clocks = &own_clocks;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pid_t owner;
static event_handler *handler;
static void *handler_data;
static buffer_giver *giver;
static buffer_taker *taker;
static uint8_t *buffer;
static size_t size, used;
static uint32_t last_correlation;
size_t fake_dropped, fake_evictions;
unsigned fake_block, fake_registers = 32, fake_shared_bytes;
/* Of later work: its stream, its copies' bytes, and by how much its kernels start early. */
size_t fake_stream, fake_copied_bytes, fake_early_ns;
bool fake_spoilt, fake_records_go_elsewhere;

static void share_clocks(const char *folder) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/clocks", folder);
    int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0 || ftruncate(file, sizeof *clocks) != 0)
        abort();
    clocks = mmap(NULL, sizeof *clocks, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
}

static void tell_of_resource(uint32_t id, const struct loaded_module *module) {
    if (handler)
        handler(handler_data, DOMAIN_RESOURCE, id, &(struct resource_event){&lock, NULL, module});
}

static void inject(void) {
    const char *path = getenv("CUDA_INJECTION64_PATH"), *folder = getenv(TRACE_FOLDER_VARIABLE);
    owner = getpid();
    if (folder)
        share_clocks(folder);
    if (path)
        ((int (*)(void))dlsym(dlopen(path, RTLD_NOW), "InitializeInjection"))();
    tell_of_resource(CONTEXT_CREATED, NULL);
}

void fake_start(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, inject);
    if (owner != getpid()) {
        fputs("CUDA error: a fork cannot use the CUDA that its parent started\n", stderr);
        abort();
    }
}

static uint64_t tick(void) {
    return __atomic_add_fetch(&clocks->host, 1, __ATOMIC_SEQ_CST);
}

/* Gives the stream's next free time to work, and returns its start. */
static uint64_t occupy(uint64_t ns) {
    uint64_t *end = &clocks->streams[fake_stream % STREAMS], before = *end, start;
    do
        start = before > clocks->host ? before : tick();
    while (!__atomic_compare_exchange_n(end, &before, start + ns, false, __ATOMIC_SEQ_CST,
                                        __ATOMIC_SEQ_CST));
    return start;
}

static void catch_up(void) {
    for (int i = 0; i < STREAMS; i++)
        clocks->host = clocks->streams[i] > clocks->host ? clocks->streams[i] : clocks->host;
}

static void hand_over(void) {
    if (buffer)
        taker(NULL, 0, buffer, size, used);
    buffer = NULL;
    used = 0;
}

static uint32_t call(uint32_t id, const char *symbol, const void *arguments) {
    struct api_call about = {.function = call_names[id],
                             .status = &(int){0},
                             .symbol = symbol,
                             .arguments = arguments,
                             .correlation =
                                 __atomic_add_fetch(&last_correlation, 3, __ATOMIC_SEQ_CST)};
    for (about.site = CALL_ENTERED; handler && about.site <= CALL_LEFT; about.site++) {
        if (about.site == CALL_LEFT && (id == WAIT || id == FREE))
            catch_up();
        handler(handler_data, DOMAIN_DRIVER, id, &about);
    }
    return about.correlation;
}

static void record(union record record) {
    size_t most;
    if (!giver || fake_records_go_elsewhere)
        return;
    pthread_mutex_lock(&lock);
    if (used + sizeof record > size)
        hand_over();
    if (!buffer)
        giver(&buffer, &size, &most);
    memcpy(buffer + used, &record, sizeof record);
    used += sizeof record;
    pthread_mutex_unlock(&lock);
}

static void record_kernel(const char *name, unsigned ns, unsigned blocks, uint32_t correlation) {
    uint64_t start = occupy(ns);
    record((union record){
        .kernel = {.kind = RECORD_KERNEL,
                   .registers = fake_registers,
                   .static_shared_bytes = fake_shared_bytes,
                   .start = start > clocks->host + fake_early_ns ? start - fake_early_ns : start,
                   .end = start + ns,
                   .stream = fake_stream,
                   .grid_and_block = {blocks, 1, 1, fake_block, 1, 1},
                   .correlation = correlation,
                   .name = name}});
}

/* Records outlive the caller's text. */
static const char *keep(const char *name) {
    static void *names;
    pthread_mutex_lock(&lock);
    int (*compare)(const void *, const void *) = (int (*)(const void *, const void *))strcmp;
    const char **kept = tfind(name, &names, compare);
    kept = kept ? kept : tsearch(strdup(name), &names, compare);
    pthread_mutex_unlock(&lock);
    return *kept;
}

void fake_launch(const char *name, unsigned ns, unsigned count, unsigned blocks, bool as_graph) {
    fake_start();
    const char *copy = keep(name);
    uint32_t of_graph = as_graph ? call(GRAPH_LAUNCH, NULL, NULL) : 0;
    for (unsigned i = 0; i < count; i++)
        record_kernel(copy, ns, blocks, as_graph ? of_graph : call(LAUNCH, copy, NULL));
}

void fake_load(const char *cubin, size_t bytes) {
    fake_start();
    tell_of_resource(MODULE_LOADED, &(struct loaded_module){0, bytes, cubin});
}

void fake_instantiate(unsigned flags) {
    fake_start();
    call(INSTANTIATE, NULL, &(struct instantiation_arguments){.flags = flags});
}

void fake_transfer(uint8_t direction, unsigned ns, bool is_blocking, bool is_pageable) {
    fake_start();
    uint32_t correlation = call(is_blocking ? COPY : QUEUE_COPY, NULL, NULL);
    uint64_t start = occupy(ns);
    record((union record){.memory = {RECORD_COPY, direction,
                                     .to_memory = is_pageable ? MEMORY_PAGEABLE : MEMORY_PINNED,
                                     .bytes = fake_copied_bytes, .start = start, .end = start + ns,
                                     .stream = fake_stream, .correlation = correlation}});
    if (is_blocking)
        catch_up();
}

void fake_copy(uint8_t direction, unsigned ns) {
    fake_transfer(direction, ns, false, false);
}

/* The host works for that long. */
void fake_host(unsigned ns) {
    fake_start();
    clocks->host += ns;
}

int cuCtxSynchronize(void) {
    call(WAIT, NULL, NULL);
    return fake_spoilt ? ILLEGAL_ADDRESS : 0;
}

void fake_wait(void) {
    fake_start();
    cuCtxSynchronize();
}

/* A negative size gives it back. */
void fake_allocate(uint64_t address, int64_t bytes, bool is_virtual) {
    fake_start();
    if (is_virtual) {
        call(bytes > 0 ? MAP : UNMAP, NULL, &(struct mapping_arguments){address, labs(bytes)});
        return;
    }
    uint32_t correlation = call(bytes > 0 ? ALLOCATE : FREE, NULL, NULL);
    record((union record){
        .allocation = {RECORD_ALLOCATION, bytes > 0 ? MEMORY_ALLOCATED : MEMORY_RELEASED,
                       MEMORY_DEVICE, correlation, address, labs(bytes), tick()}});
}

void fake_reset(void) {
    fake_start();
    tell_of_resource(CONTEXT_ENDING, NULL);
    tell_of_resource(CONTEXT_CREATED, NULL);
}

int cuDriverGetVersion(int *version) {
    *version = 0;
    call(VERSION, NULL, NULL);
    return 0;
}

int cuptiGetTimestamp(uint64_t *ns) {
    *ns = tick();
    return 0;
}

int cuptiFinalize(void) {
    hand_over();
    handler = NULL;
    giver = NULL;
    return 0;
}

int cuptiGetVersion(uint32_t *version) {
    *version = getenv("FAKE_FUTURE") ? FIRST_UNKNOWN_CUPTI : OLDEST_CUPTI;
    return 0;
}

int cuptiGetResultString(int status, const char **text) {
    *text = status == ILLEGAL_ADDRESS ? "an illegal memory access" : "a fake error";
    return 0;
}

int cuptiSubscribe(void **subscriber, event_handler *handle, void *data) {
    *subscriber = handler_data = data;
    handler = getenv("FAKE_PROFILER") ? NULL : handle;
    return handler ? 0 : CUPTI_HAS_SUBSCRIBER;
}

int cuptiGetCallbackName(uint32_t domain, uint32_t id, const char **name) {
    *name = domain == DOMAIN_DRIVER && id < CALLS ? call_names[id] : NULL;
    return !*name;
}

int cuptiActivityRegisterCallbacks(buffer_giver *give, buffer_taker *take) {
    giver = give;
    taker = take;
    return 0;
}

int cuptiActivityGetNextRecord(uint8_t *records, size_t length, void **next) {
    *next = *next ? (uint8_t *)*next + sizeof(union record) : records;
    return (uint8_t *)*next < records + length ? 0 : NO_MORE_RECORDS;
}

#define UNUSED __attribute__((unused))

int cuptiActivityGetNumDroppedRecords(UNUSED void *context, UNUSED uint32_t stream, size_t *count) {
    *count = fake_dropped;
    fake_dropped = 0;
    return 0;
}

int cuptiActivityFlushAll(UNUSED uint32_t flags) {
    pthread_mutex_lock(&lock);
    hand_over();
    pthread_mutex_unlock(&lock);
    return 0;
}

int cuMemsetD32_v2(UNUSED uint64_t address, UNUSED unsigned value, UNUSED size_t words) {
    fake_evictions++;
    fake_launch("eviction", 90000, 1, 1, false);
    return 0;
}

/* An H100's. */
int cuDeviceGetAttribute(int *value, int attribute, UNUSED int device) {
    static const int values[] = {
        [SMS_ATTRIBUTE] = 132,          [SM_THREADS_ATTRIBUTE] = 2048,
        [SM_BLOCKS_ATTRIBUTE] = 32,     [SM_REGISTERS_ATTRIBUTE] = 65536,
        [SM_SHARED_ATTRIBUTE] = 233472, [RESERVED_SHARED_ATTRIBUTE] = 1024};
    *value = values[attribute];
    return 0;
}

int cuGetErrorString(int status, const char **text) {
    return cuptiGetResultString(status, text);
}

#define SUCCEEDS(name)                                                                             \
    int name(void) {                                                                               \
        return 0;                                                                                  \
    }
SUCCEEDS(cuptiEnableCallback)
SUCCEEDS(cuptiActivityEnable)
SUCCEEDS(cuCtxPushCurrent_v2)
SUCCEEDS(cuCtxPopCurrent_v2)
SUCCEEDS(cuCtxGetDevice)
SUCCEEDS(cuMemAlloc_v2)
