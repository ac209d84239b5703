/* A library's pool takes large spans from CUDA, and hands out pieces. CUPTI sees only the spans.
 * PyTorch tells its profiler of each piece, so the tracer listens in. */
#include "inject/parts.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <stdatomic.h>
#include <string.h>

/* c10::reportMemoryUsageToProfiler and c10::cuda::CUDACachingAllocator::allocator */
#define REPORT_SYMBOL "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE"
#define ALLOCATOR_SYMBOL "_ZN3c104cuda20CUDACachingAllocator9allocatorE"
#define TORCH_LIBRARY "libc10_cuda.so"

enum { MOST_FRAMES = 24 };

/* c10::Allocator::allocate follows the two destructors, and returns a c10::DataPtr. */
enum { ALLOCATE_SLOT = 2 };
struct data_pointer {
    void *data, *context, *deleter, *device;
};

static void (*report)(void *address, int64_t bytes, size_t used, size_t reserved, uint16_t device);
static struct data_pointer (*allocate)(void *allocator, size_t bytes);
static _Thread_local size_t asked_bytes;
static atomic_bool has_seen_piece;

/* The report has the size of the piece, which may be a megabyte more than was asked for. */
static struct data_pointer note_and_allocate(void *allocator, size_t bytes) {
    asked_bytes = bytes;
    return allocate(allocator, bytes);
}

static void note_and_report(void *address, int64_t bytes, size_t used, size_t reserved,
                            uint16_t device) {
    KEEP_ERRNO;
    if (tracer_is_here() && bytes > 0) {
        has_seen_piece = true;
        output_now(TRACE_PIECE, (uintptr_t)address,
                   asked_bytes && asked_bytes < (size_t)bytes ? asked_bytes : (size_t)bytes,
                   stacks_take(TRACE_PIECE, "pool"));
        asked_bytes = 0;
    } else if (tracer_is_here()) {
        output_now(TRACE_RETURN, (uintptr_t)address, 1, 0);
    }
    report(address, bytes, used, reserved, device);
}

static void watch_torch(void *library) {
    void ****allocator = (void ****)dlsym(library, ALLOCATOR_SYMBOL);
    report = dlsym(library, REPORT_SYMBOL);
    if (!report || !imports_divert(library, &(struct diversion){REPORT_SYMBOL, note_and_report}, 1))
        return;
    if (allocator && *allocator) {
        void **slot = **allocator + ALLOCATE_SLOT;
        allocate = *slot;
        imports_overwrite(slot, note_and_allocate);
    }
}

static int count_loads(struct dl_phdr_info *library, size_t size, void *count) {
    (void)size;
    *(uint64_t *)count = library->dlpi_adds;
    return 1;
}

static int has_name(struct dl_phdr_info *library, size_t size, void *part) {
    (void)size;
    return strstr(library->dlpi_name, part) != NULL;
}

static bool is_loaded(const char *part) {
    return dl_iterate_phdr(has_name, (void *)part);
}

void pools_watch(void) {
    static _Atomic uint64_t known_loads;
    static atomic_bool is_found;
    uint64_t loads = 0;
    dl_iterate_phdr(count_loads, &loads);
    if (is_found || atomic_exchange(&known_loads, loads) == loads || !is_loaded(TORCH_LIBRARY))
        return;
    void *library = dlopen(TORCH_LIBRARY, RTLD_LAZY | RTLD_NOLOAD);
    if (library && !atomic_exchange(&is_found, true))
        watch_torch(library);
}

struct frames {
    void *addresses[MOST_FRAMES];
    int count;
};

static int is_calling_cublas(struct dl_phdr_info *library, size_t size, void *data) {
    struct frames *frames = data;
    if (!has_name(library, size, "libcublas"))
        return false;
    for (const Elf64_Phdr *part = library->dlpi_phdr;
         part < library->dlpi_phdr + library->dlpi_phnum; part++)
        for (int i = 0; part->p_type == PT_LOAD && i < frames->count; i++)
            if ((uintptr_t)frames->addresses[i] - library->dlpi_addr - part->p_vaddr <
                part->p_memsz)
                return true;
    return false;
}

bool pools_is_setting_aside(void) {
    struct frames frames = {0};
    if (is_loaded("libcublas"))
        frames.count = backtrace(frames.addresses, MOST_FRAMES);
    return frames.count && dl_iterate_phdr(is_calling_cublas, &frames);
}

bool pools_hide_use(void) {
    static const char *const poolers[] = {"/cupy/", "xla_cuda",    "tensorflow",
                                          "librmm", "onnxruntime", "libpaddle"};
    for (size_t i = 0; i < sizeof poolers / sizeof *poolers; i++)
        if (is_loaded(poolers[i]))
            return true;
    return is_loaded(TORCH_LIBRARY) && !has_seen_piece;
}
