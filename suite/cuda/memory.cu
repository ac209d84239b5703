/* Where a buffer lies moves some kernels by 5%, and what cudaMalloc returns depends on what earlier
 * cases freed. So each timed case lays its buffers out from the start of one arena. */
#include "cuda/device.cuh"

#include <algorithm>

enum { DEVICE_BYTES_PER_ARENA_BYTE = 32 };
static const size_t MOST_ARENA_BYTES = 1 << 30;
/* The alignments that cudaMalloc gives. */
static const size_t SMALL_ALIGNMENT = 512, PAGE_BYTES = 2 << 20;

static struct {
    char *start;
    size_t bytes, used_bytes, buffers;
} arena;

void memory_open_arena() {
    arena.bytes =
        std::min(MOST_ARENA_BYTES, device.info.memory_bytes / DEVICE_BYTES_PER_ARENA_BYTE);
    CHECK(cudaMalloc(&arena.start, arena.bytes));
}

/* Null if it does not fit. */
static void *take_from_arena(size_t bytes) {
    size_t alignment = bytes >= PAGE_BYTES / 2 ? PAGE_BYTES : SMALL_ALIGNMENT;
    size_t offset = (arena.used_bytes + alignment - 1) / alignment * alignment;
    if (offset > arena.bytes || bytes > arena.bytes - offset)
        return NULL;
    arena.used_bytes = offset + bytes;
    arena.buffers++;
    return arena.start + offset;
}

void *memory_allocate(size_t bytes, enum kg_memory memory) {
    bytes += !bytes;
    void *pointer = memory == KG_DEVICE ? take_from_arena(bytes) : NULL;
    if (pointer)
        return pointer;
    cudaError_t error =
        memory == KG_PINNED ? cudaMallocHost(&pointer, bytes) : cudaMalloc(&pointer, bytes);
    if (error == cudaErrorMemoryAllocation)
        cudaGetLastError(); /* the caller may do without */
    else
        device_check(error, "an allocation");
    return error == cudaSuccess ? pointer : NULL;
}

void memory_release(void *pointer, enum kg_memory memory) {
    if ((uintptr_t)pointer - (uintptr_t)arena.start >= arena.bytes)
        CHECK(memory == KG_PINNED ? cudaFreeHost(pointer) : cudaFree(pointer));
    else if (--arena.buffers == 0)
        arena.used_bytes = 0;
}

size_t memory_free_bytes() {
    size_t free_bytes, all_bytes;
    CHECK(cudaMemGetInfo(&free_bytes, &all_bytes));
    return free_bytes;
}

/* Every case has a plain launch, so this holds what its graph allocates too. */
size_t memory_take_pool_peak() {
    int index, has_pools;
    cudaMemPool_t pool;
    uint64_t bytes = 0, nothing = 0;
    CHECK(cudaGetDevice(&index));
    CHECK(cudaDeviceGetAttribute(&has_pools, cudaDevAttrMemoryPoolsSupported, index));
    if (!has_pools)
        return 0;
    CHECK(cudaDeviceGetDefaultMemPool(&pool, index));
    CHECK(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &bytes));
    CHECK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &nothing));
    return bytes;
}
