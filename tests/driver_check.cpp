// Compiles only if worker/driver.h agrees with NVIDIA's header.
#include "worker/driver.h"

#include <cuda.h>
#include <type_traits>

template <typename... Ours, typename... Theirs>
constexpr bool are_passed_alike(int (*)(Ours...), CUresult (*)(Theirs...)) {
    return ((sizeof(Ours) == sizeof(Theirs) &&
             std::is_pointer_v<Ours> == std::is_pointer_v<Theirs>)&&...);
}

#define CHECK(name, ...)                                                                           \
    static_assert(are_passed_alike((int (*)(__VA_ARGS__)) nullptr, name), #name);
DRIVER_CALLS(CHECK)

static_assert((int)DRIVER_MULTIPROCESSORS == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
static_assert((int)DRIVER_L2_BYTES == CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
static_assert((int)DRIVER_NON_BLOCKING_STREAM == CU_STREAM_NON_BLOCKING);
static_assert(DRIVER_MAPPED_MEMORY == CU_MEMHOSTALLOC_DEVICEMAP);
