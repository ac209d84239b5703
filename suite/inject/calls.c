/* Takes the program's calls of the driver. The runtime's calls end in those. */
#include "inject/parts.h"

#include <fnmatch.h>
#include <stdatomic.h>
#include <string.h>

enum { MOST_CALL_IDS = 2048, BUCKETS = 1 << 15, WAYS = 8, MOST_SITES_BETWEEN_LAUNCHES = 4096 };

enum call_kind {
    IGNORED,
    LAUNCHES_KERNEL,
    LAUNCHES_GRAPH,
    QUEUES_WORK,
    QUEUES_COPY_TO_DEVICE,
    QUEUES_COPY,
    COPIES,
    WAITS,
    ALLOCATES,
    MAPS,
    UNMAPS,
    BEGINS_CAPTURE,
    ENDS_CAPTURE,
    INSTANTIATES_BY_FLAGS,
    INSTANTIATES_BY_PARAMETERS,
    RESETS,
    DOES_NOTHING,
};

/* By name, since each release adds variants. The first match counts. */
static const struct {
    const char *pattern;
    enum call_kind kind;
} call_patterns[] = {
    {"cuLaunchKernel*", LAUNCHES_KERNEL},
    {"cuLaunchCooperativeKernel*", LAUNCHES_KERNEL},
    {"cuGraphLaunch*", LAUNCHES_GRAPH},
    {"cuLaunch*", QUEUES_WORK},
    {"cuMemset*", QUEUES_WORK},
    {"cuMemcpy*toDAsync*", QUEUES_COPY_TO_DEVICE},
    {"cuMemcpy*Async*", QUEUES_COPY},
    {"cuMemcpy*", COPIES},
    {"cudaDeviceReset*", RESETS},
    {"cuda*", IGNORED},
    {"cu*Synchronize*", WAITS},
    {"cuMemFreeAsync*", IGNORED},
    {"cuMemFree*", WAITS},
    {"cuMemAlloc*", ALLOCATES},
    {"cu*Array*Create*", ALLOCATES},
    {"cuMemMap", MAPS},
    {"cuMemUnmap", UNMAPS},
    {"cuStreamBeginCapture*", BEGINS_CAPTURE},
    {"cuStreamEndCapture*", ENDS_CAPTURE},
    {"cuGraphInstantiateWithFlags*", INSTANTIATES_BY_FLAGS},
    {"cuGraphInstantiateWithParams*", INSTANTIATES_BY_PARAMETERS},
    {"cuDevicePrimaryCtxReset*", RESETS},
    {"cuCtxDestroy*", RESETS},
    {"cuDriverGetVersion", DOES_NOTHING},
};

_Thread_local bool is_own_call;
static _Thread_local bool was_heard;
static enum call_kind call_kinds[DOMAIN_RUNTIME + 1][MOST_CALL_IDS];
static atomic_int captures;
static atomic_bool launches_on_device;
static _Atomic uint64_t kernels_launched, launch_calls;
static _Atomic uint32_t last_graph;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct call calls[BUCKETS][WAYS];

/* A place in a thread's program: its last two launches, and how many waits and copies ago. */
static _Thread_local struct {
    uint64_t launches[2], launch_calls;
    uint32_t steps;
} place;

static _Thread_local struct {
    uint32_t stack;
    uint64_t since_ns;
} waiting;

static void pass_launch(const void *what) {
    place.launches[0] = place.launches[1];
    place.launches[1] = (uintptr_t)what + 1;
    place.steps = 0;
    launch_calls++;
}

/* A thread that only waits or copies does so for the launches of the others. */
static uint32_t next_site(void) {
    if (!place.launches[1] && place.launch_calls != launch_calls) {
        place.launch_calls = launch_calls;
        place.steps = 0;
    }
    if (place.steps == MOST_SITES_BETWEEN_LAUNCHES)
        return 0;
    return (uint32_t)scramble(scramble(scramble(place.launches[0]) + place.launches[1]) +
                              ++place.steps) |
           1;
}

static bool is_less_needed(const struct call *one, const struct call *other) {
    bool is_done[] = {one->is_answered || !one->correlation,
                      other->is_answered || !other->correlation};
    return is_done[0] != is_done[1] ? is_done[0] : one->correlation < other->correlation;
}

/* A thread that seldom launches gets its records last of all, so answered calls go first. */
static void remember(const struct api_call *about, struct call call) {
    struct call *bucket = calls[scramble(about->correlation) % BUCKETS], *slot = bucket;
    call.correlation = about->correlation;
    call.setting = ranges_now();
    pthread_mutex_lock(&lock);
    for (int way = 1; way < WAYS && slot->correlation != call.correlation; way++)
        if (bucket[way].correlation == call.correlation || is_less_needed(&bucket[way], slot))
            slot = &bucket[way];
    *slot = call;
    pthread_mutex_unlock(&lock);
}

struct call calls_answer(uint32_t correlation) {
    struct call *bucket = calls[scramble(correlation) % BUCKETS], call = {0};
    pthread_mutex_lock(&lock);
    for (int way = 0; way < WAYS; way++)
        if (bucket[way].correlation == correlation) {
            call = bucket[way];
            bucket[way].is_answered = true;
        }
    pthread_mutex_unlock(&lock);
    return call;
}

static void enter_work(enum call_kind kind, const struct api_call *about) {
    struct call call = {.is_graph = kind == LAUNCHES_GRAPH, .is_blocking = kind == COPIES};
    if (kind == LAUNCHES_KERNEL || kind == LAUNCHES_GRAPH)
        pass_launch(kind == LAUNCHES_KERNEL ? about->symbol : NULL);
    else if (kind != QUEUES_WORK)
        call.site = next_site();
    call.stack = stacks_take(kind < QUEUES_COPY ? TRACE_WORK : TRACE_WAIT, about->function);
    tracer_note_work();
    remember(about, call);
}

/* The stack is taken now, while the device is still busy. */
static void enter_wait(const struct api_call *about) {
    waiting.stack = stacks_take(TRACE_WAIT, about->function);
    if (waiting.stack)
        cupti.now(&waiting.since_ns);
}

static void leave_wait(void) {
    uint64_t until_ns = waiting.since_ns;
    if (waiting.stack)
        cupti.now(&until_ns);
    output_now(TRACE_WAIT, next_site(), until_ns - waiting.since_ns, waiting.stack);
}

static void enter_call(enum call_kind kind, const struct api_call *about) {
    if (kind <= COPIES) {
        enter_work(kind, about);
    } else if (kind == WAITS) {
        enter_wait(about);
    } else if (kind == ALLOCATES || kind == MAPS) {
        pools_watch();
        remember(about, (struct call){.is_unasked = kind == ALLOCATES && pools_is_setting_aside(),
                                      .stack = stacks_take(TRACE_ALLOCATION, about->function)});
    } else if (kind == RESETS) {
        contexts_wait();
        cupti.flush(0);
    } else if (kind == DOES_NOTHING) {
        was_heard = true;
    }
}

static void leave_call(enum call_kind kind, const struct api_call *about) {
    const struct mapping_arguments *mapping = about->arguments;
    const struct instantiation_arguments *graph = about->arguments;
    if (kind == ENDS_CAPTURE && captures > 0)
        captures--;
    if (*about->status != 0)
        return;
    if (kind == LAUNCHES_KERNEL && captures == 0)
        kernels_launched++;
    else if (kind == LAUNCHES_GRAPH && captures == 0)
        last_graph = about->correlation;
    else if (kind == WAITS && !is_own_call)
        leave_wait();
    else if (kind == MAPS)
        output_now(TRACE_MAPPING, mapping->address, mapping->bytes,
                   stacks_take(TRACE_ALLOCATION, about->function));
    else if (kind == UNMAPS)
        output_now(TRACE_RELEASE, mapping->address, mapping->bytes, 0);
    else if (kind == BEGINS_CAPTURE)
        captures++;
    else if ((kind == INSTANTIATES_BY_FLAGS && graph->flags & GRAPH_FOR_DEVICE) ||
             (kind == INSTANTIATES_BY_PARAMETERS && *graph->parameters & GRAPH_FOR_DEVICE))
        launches_on_device = true;
}

/* The linker keeps the device's launch functions only in code that calls them. */
static void take_module(const struct loaded_module *module) {
    static const char *const launchers[] = {"cnpv2LaunchDevice", "cudaLaunchDevice"};
    for (size_t i = 0; i < sizeof launchers / sizeof *launchers; i++)
        if (memmem(module->cubin, module->size, launchers[i], strlen(launchers[i])))
            launches_on_device = true;
    survey_save(module);
}

static void take_resource(uint32_t id, const struct resource_event *event) {
    if (id == CONTEXT_CREATED)
        contexts_add(event->context);
    else if (id == CONTEXT_ENDING && !contexts_remove(event->context))
        output_now(TRACE_RELEASE, 0, UINT64_MAX, 0); /* CUPTI has no records of these */
    else if (id == MODULE_LOADED && event->module && event->module->cubin)
        take_module(event->module);
}

static void take_event(void *drops_all, uint32_t domain, uint32_t id, const void *about) {
    KEEP_ERRNO;
    const struct api_call *call = about;
    if (drops_all || !tracer_is_here())
        return;
    if (domain == DOMAIN_RESOURCE)
        take_resource(id, about);
    else if (domain <= DOMAIN_RUNTIME && id < MOST_CALL_IDS && call_kinds[domain][id])
        (call->site == CALL_LEFT ? leave_call : enter_call)(call_kinds[domain][id], call);
}

static enum call_kind kind_of_call(uint32_t domain, uint32_t id) {
    const char *name = NULL;
    if (cupti.name_event(domain, id, &name) != 0 || !name)
        return IGNORED;
    for (size_t i = 0; i < sizeof call_patterns / sizeof *call_patterns; i++)
        if (fnmatch(call_patterns[i].pattern, name, 0) == 0)
            return call_patterns[i].kind;
    return IGNORED;
}

int calls_subscribe(bool drops_all) {
    void *subscriber;
    memset(calls, 0, sizeof calls); /* so that no launch waits for a page */
    int status = cupti.subscribe(&subscriber, take_event, drops_all ? calls : NULL);
    for (uint32_t id = CONTEXT_CREATED; status == 0 && id <= CONTEXT_ENDING; id++)
        status = cupti.enable_event(true, subscriber, DOMAIN_RESOURCE, id);
    if (status == 0)
        cupti.enable_event(true, subscriber, DOMAIN_RESOURCE, MODULE_LOADED);
    for (uint32_t domain = DOMAIN_DRIVER; status == 0 && domain <= DOMAIN_RUNTIME; domain++)
        for (uint32_t id = 1; id < MOST_CALL_IDS; id++)
            if ((call_kinds[domain][id] = kind_of_call(domain, id)))
                cupti.enable_event(true, subscriber, domain, id);
    return status;
}

struct launched calls_launched(void) {
    return (struct launched){kernels_launched, last_graph};
}

/* Once CUPTI is detached, calls and records both stop, so their counts still agree. */
const char *calls_find_blindness(void) {
    was_heard = false;
    if (contexts_call_driver() && !was_heard)
        return "it detached CUPTI, as cuptiFinalize does; turn off any profiler in it";
    return launches_on_device ? "it launches kernels or graphs from the device, which CUPTI does "
                                "not record; time it with --exec"
                              : NULL;
}
