/* Stands in for PyTorch's allocator and for cuBLAS, as far as the tracer looks into them. Built
 * with PROFILER, it is the library that the allocator reports to. */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

void report(uint64_t address,
            int64_t bytes) __asm__("_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE");

#ifdef PROFILER
int64_t reported_bytes;

void report(uint64_t address, int64_t bytes) {
    reported_bytes += address ? bytes : 0;
}
#else
enum { MIB = 1 << 20, SPAN_BYTES = 100 * MIB, FIRST_SPAN = 1000 * MIB, WORKSPACE = 2000 * MIB };

void fake_allocate(uint64_t address, int64_t bytes, bool is_virtual);

struct data_pointer {
    uint64_t address, others[3];
};

static int64_t rounded(size_t bytes) {
    return (int64_t)(bytes + MIB - 1) / MIB * MIB;
}

static struct data_pointer allocate(void *self, size_t bytes) {
    static uint64_t next = FIRST_SPAN;
    (void)self;
    if (next == FIRST_SPAN)
        fake_allocate(FIRST_SPAN, SPAN_BYTES, false);
    report(next, rounded(bytes));
    next += rounded(bytes);
    return (struct data_pointer){.address = next - rounded(bytes)};
}

typedef struct data_pointer method(void *self, size_t bytes);
static method *const methods[] = {NULL, NULL, allocate};
static method *const *object = methods;
method *const **allocator __asm__("_ZN3c104cuda20CUDACachingAllocator9allocatorE") = &object;

uint64_t tensor_new(size_t bytes) {
    return (*allocator)[2](allocator, bytes).address;
}

void tensor_free(uint64_t address, size_t bytes) {
    report(address, -rounded(bytes));
}

int handle_new(void) {
    fake_allocate(WORKSPACE, SPAN_BYTES, false);
    return 0;
}
#endif
