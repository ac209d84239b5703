/* Takes CUPTI's records of work and of allocations. */
#include "inject/parts.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum { BUFFER_BYTES = 1 << 20, LEAST_STATIC_BYTES = 1 << 20 };

static _Atomic uint64_t kernels_recorded, records_lost; /* the first is without those of graphs */
static _Atomic uint32_t last_graph;

static void add_work(struct event *event, const struct call *call, const char *name, uint64_t end) {
    event->kind = TRACE_WORK;
    event->first = end - event->time;
    event->setting = call->setting;
    event->stack = call->stack;
    event->shape[SHAPE_NAME] = name_number(name);
    event->shape[SHAPE_IN_GRAPH] = call->is_graph;
    if (call->is_graph && call->correlation > last_graph)
        last_graph = call->correlation;
    if (event->time == 0 || end < event->time || !event->shape[SHAPE_NAME])
        records_lost++;
    else
        output_record(event);
}

static void take_kernel(const struct kernel_record *record) {
    struct call call = calls_answer(record->correlation);
    struct event event = {.time = record->start,
                          .second = record->stream,
                          .shape = {[SHAPE_REGISTERS] = record->registers,
                                    [SHAPE_LOCAL_BYTES] = record->local_bytes,
                                    [SHAPE_SHARED_BYTES] = record->static_shared_bytes +
                                                           record->dynamic_shared_bytes}};
    for (size_t i = 0; i < sizeof record->grid_and_block / sizeof *record->grid_and_block; i++)
        event.shape[SHAPE_GRID + i] = record->grid_and_block[i];
    kernels_recorded += !call.is_graph;
    add_work(&event, &call, record->name ? record->name : "unnamed", record->end);
}

static bool is_upload(const struct memory_record *copy) {
    return copy->direction == COPY_UP || copy->direction == COPY_UP_TO_ARRAY;
}

static bool is_download(const struct memory_record *copy) {
    return copy->direction == COPY_DOWN || copy->direction == COPY_DOWN_FROM_ARRAY;
}

/* A copy to pageable memory blocks whatever its name, and none within the device does. */
static bool blocks_host(const struct memory_record *copy, const struct call *call) {
    if (call->is_graph || call->is_answered)
        return false;
    return is_download(copy) ? call->is_blocking || copy->to_memory == MEMORY_PAGEABLE
                             : call->is_blocking && is_upload(copy);
}

static void take_memory(const struct memory_record *record) {
    struct call call = calls_answer(record->correlation);
    struct event event = {.time = record->start, .second = record->stream};
    if (record->kind == RECORD_MEMSET) {
        add_work(&event, &call, TRACE_MEMSET, record->end);
    } else if (record->direction != COPY_ON_HOST) {
        const char *name = is_download(record) ? TRACE_DOWNLOAD : TRACE_DEVICE_COPY;
        event.shape[SHAPE_COPIED_BYTES] = record->bytes;
        add_work(&event, &call, is_upload(record) ? TRACE_UPLOAD : name, record->end);
        if (blocks_host(record, &call))
            output_record(&(struct event){TRACE_WAIT, record->end, call.site,
                                          .setting = call.setting, .stack = call.stack});
    }
}

/* Libraries bring thousands of small variables, which no program asked for. */
static void take_allocation(const struct allocation_record *record) {
    struct call call = calls_answer(record->correlation);
    if (!call.is_unasked && record->memory >= MEMORY_DEVICE &&
        (record->memory < MEMORY_STATIC || record->bytes >= LEAST_STATIC_BYTES))
        output_record(&(struct event){
            record->operation == MEMORY_ALLOCATED ? TRACE_ALLOCATION : TRACE_RELEASE, record->time,
            record->address, record->bytes, .setting = call.setting, .stack = call.stack});
}

static void count_dropped(void *context, uint32_t stream) {
    size_t dropped = 0;
    cupti.count_dropped(context, stream, &dropped);
    records_lost += dropped;
}

static void give_buffer(uint8_t **buffer, size_t *size, size_t *most_records) {
    KEEP_ERRNO;
    *buffer = malloc(BUFFER_BYTES);
    *size = *buffer ? BUFFER_BYTES : 0;
    *most_records = 0;
}

#define UNUSED __attribute__((unused))

static void take_buffer(void *context, uint32_t stream, uint8_t *buffer, UNUSED size_t size,
                        size_t used) {
    KEEP_ERRNO;
    for (void *record = NULL; used && cupti.next_record(buffer, used, &record) == 0;) {
        uint32_t kind = *(uint32_t *)record;
        if (kind == RECORD_KERNEL)
            take_kernel(record);
        else if (kind == RECORD_COPY || kind == RECORD_MEMSET)
            take_memory(record);
        else if (kind == RECORD_ALLOCATION)
            take_allocation(record);
    }
    count_dropped(context, stream);
    free(buffer);
}

static void drop_buffer(UNUSED void *context, UNUSED uint32_t stream, uint8_t *buffer,
                        UNUSED size_t size, UNUSED size_t used) {
    free(buffer);
}

int records_subscribe(bool drops_all) {
    static const uint32_t kinds[] = {RECORD_KERNEL, RECORD_COPY, RECORD_MEMSET, RECORD_ALLOCATION};
    int status = cupti.set_buffers(give_buffer, drops_all ? drop_buffer : take_buffer);
    for (size_t i = 0; status == 0 && i < sizeof kinds / sizeof *kinds; i++)
        status = cupti.enable_records(kinds[i]);
    return status;
}

#define OTHER_PROFILER "; turn off any other profiler in it, such as torch.profiler or cupti-python"

/* A graph may be empty, so only the last must have given a record: what takes them keeps them. */
const char *records_flush(struct launched launched) {
    static char complaint[256];
    cupti.flush(FLUSH_UNFINISHED_TOO);
    count_dropped(NULL, 0);
    uint64_t recorded = kernels_recorded, lost = atomic_exchange(&records_lost, 0);
    if (lost)
        snprintf(complaint, sizeof complaint,
                 "CUPTI dropped %" PRIu64 " records, or gave them no time; free some memory, and "
                 "have the program wait for the GPU before it ends",
                 lost);
    else if (recorded < launched.kernels)
        snprintf(complaint, sizeof complaint,
                 "only %" PRIu64 " of its %" PRIu64 " launches were recorded" OTHER_PROFILER,
                 recorded, launched.kernels);
    else
        return last_graph < launched.last_graph
                   ? "its last launch of a graph was not recorded" OTHER_PROFILER
                   : NULL;
    return complaint;
}
