/* The little of CUPTI's and NVTX's binary interfaces that the tracer uses, so that it builds
 * without them and works with whichever copy a program brings. The records are the prefixes that
 * CUDA 12 and 13 share. tests/tracing/abi_check.cpp holds all this against NVIDIA's headers. */
#ifndef INJECT_ABI_H
#define INJECT_ABI_H

#include <stddef.h>
#include <stdint.h>

enum { OLDEST_CUPTI = 18, FIRST_UNKNOWN_CUPTI = 140000 };
enum { CUPTI_HAS_SUBSCRIBER = 39, FLUSH_UNFINISHED_TOO = 1, L2_SIZE_ATTRIBUTE = 38 };
enum { SMS_ATTRIBUTE = 16, SM_THREADS_ATTRIBUTE = 39, SM_SHARED_ATTRIBUTE = 81 };
enum { SM_REGISTERS_ATTRIBUTE = 82, SM_BLOCKS_ATTRIBUTE = 106, RESERVED_SHARED_ATTRIBUTE = 111 };
enum { RECORD_COPY = 1, RECORD_MEMSET = 2, RECORD_KERNEL = 10, RECORD_ALLOCATION = 49 };
enum { COPY_UP = 1, COPY_DOWN, COPY_UP_TO_ARRAY, COPY_DOWN_FROM_ARRAY, COPY_ON_HOST = 9 };
enum { MEMORY_PAGEABLE = 1, MEMORY_PINNED, MEMORY_DEVICE, MEMORY_STATIC = 6 };
enum { MEMORY_ALLOCATED = 1, MEMORY_RELEASED, GRAPH_FOR_DEVICE = 4 };
enum { DOMAIN_DRIVER = 1, DOMAIN_RUNTIME, DOMAIN_RESOURCE };
enum { CONTEXT_CREATED = 1, CONTEXT_ENDING, MODULE_LOADED = 6 };
enum { CALL_ENTERED, CALL_LEFT };

struct kernel_record {
    uint32_t kind;
    uint16_t cache_configuration, registers;
    uint32_t partitioning[2];
    uint64_t start, end, completed;
    uint32_t device, context, stream;
    uint32_t grid_and_block[6];
    uint32_t static_shared_bytes, dynamic_shared_bytes, local_bytes, all_local_bytes;
    uint32_t correlation;
    int64_t grid_id;
    const char *name;
};

/* Of a copy, or but for its first three bytes of a memset. */
struct memory_record {
    uint32_t kind;
    uint8_t direction, from_memory, to_memory, flags;
    uint64_t bytes, start, end;
    uint32_t device, context, stream, correlation;
};

struct allocation_record {
    uint32_t kind, operation, memory, correlation;
    uint64_t address, bytes, time;
};

/* The first arguments of cuMemMap and cuMemUnmap. */
struct mapping_arguments {
    uint64_t address;
    size_t bytes;
};

/* Of cuGraphInstantiateWithFlags. Those of cuGraphInstantiateWithParams point to the flags. */
struct instantiation_arguments {
    void *executable, *graph;
    union {
        uint64_t flags;
        const uint64_t *parameters;
    };
};

struct api_call {
    uint32_t site;
    const char *function;
    const void *arguments;
    const int *status;
    const char *symbol;
    void *context;
    uint32_t context_id;
    uint64_t *scratch;
    uint32_t correlation;
};

struct loaded_module {
    uint32_t id;
    size_t size;
    const char *cubin;
};

struct resource_event {
    void *context, *stream;
    const struct loaded_module *module;
};

typedef void event_handler(void *data, uint32_t domain, uint32_t id, const void *about);
typedef void buffer_giver(uint8_t **buffer, size_t *size, size_t *most_records);
typedef void buffer_taker(void *context, uint32_t stream, uint8_t *buffer, size_t size,
                          size_t used);

enum { NVTX_CALLBACKS = 1, NVTX_PLAIN_MODULE = 1, NVTX_DOMAIN_MODULE = 5 };
enum { TEXT_NARROW = 1, TEXT_WIDE, TEXT_REGISTERED };
enum nvtx_plain_slot {
    SLOT_START = 4,
    SLOT_START_NARROW,
    SLOT_START_WIDE,
    SLOT_END,
    SLOT_PUSH,
    SLOT_PUSH_NARROW,
    SLOT_PUSH_WIDE,
    SLOT_POP
};
enum nvtx_domain_slot {
    SLOT_DOMAIN_START = 2,
    SLOT_DOMAIN_END,
    SLOT_DOMAIN_PUSH,
    SLOT_DOMAIN_POP,
    SLOT_REGISTER_NARROW = 10,
    SLOT_REGISTER_WIDE,
    SLOT_DOMAIN_NARROW,
    SLOT_DOMAIN_WIDE
};

struct nvtx_event {
    uint16_t version, size;
    uint32_t category, colour_type, colour, payload_type, reserved;
    uint64_t payload;
    int32_t text_type;
    const void *text;
};

typedef void nvtx_function(void);
struct nvtx_callbacks {
    size_t size;
    int (*slots_of)(int module, nvtx_function ****slots, unsigned *count);
};

#endif
