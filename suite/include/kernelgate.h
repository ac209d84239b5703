/* kernelgate.h: all that a workload needs, from C, C++ or CUDA.
 *
 * A workload is a shared module that exports descriptors with KG_MODULE. For each case the
 * runner calls, in a worker process:
 *
 *   setup      declare buffers, fill inputs, state the work done      host memory
 *   prepare    make plans, handles and textures (GPU only)            device memory
 *   launch     queue the timed work on kg_stream(), many times        device memory
 *   reference  compute the expected outputs                           host memory
 *   verify     test the actual outputs against known answers          host memory
 *
 * kg_data() returns the memory named on the right. The runner allocates, poisons, resets,
 * times, compares and frees. No call here returns an error: a failure ends the case.
 * Call these functions from the hook's own thread, except kg_fail and KG_CUDA. */
#ifndef KERNELGATE_H
#define KERNELGATE_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The runner loads only a module with this version and these sizes of structs. */
#define KG_INTERFACE_VERSION 1

#ifdef __cplusplus
#define KG_EXTERN_C extern "C"
#else
#define KG_EXTERN_C extern
#endif
#ifdef __CUDACC__
#include <cuda_runtime.h>
#define KG_INLINE static inline __host__ __device__ /* for code that .c and .cu files share */
#else
#define KG_INLINE static inline
#endif
#define KG_PRINTF(at) __attribute__((format(printf, at, (at) + 1)))
#define KG_NORETURN __attribute__((noreturn))
#define KG_COUNT(array) (sizeof(array) / sizeof((array)[0]))

typedef struct kg_run kg_run;   /* one case, in one process */
typedef struct kg_text kg_text; /* an open input file */
typedef void kg_hook(kg_run *run);

/* ---- Describing a workload ---- */

/* Declares a hook that a .cu file defines. It is null in the CPU module, which lacks that file. */
#define KG_GPU_HOOK(name) KG_EXTERN_C __attribute__((weak, visibility("hidden"))) kg_hook name

enum kg_flag {
    KG_HOST_BOUND = 1 << 0,    /* transfers, or anything else whose speed depends on the host */
    KG_SYNCHRONISES = 1 << 1,  /* launch waits or allocates: host clock, host-bound, no graph */
    KG_WHOLE_DEVICE = 1 << 2,  /* as above, but waits for all streams, such as a library's own */
    KG_NO_GRAPH = 1 << 3,      /* queue the launches one by one, for work that cannot be captured */
    KG_WARM_CACHE = 1 << 4,    /* do not evict L2 before each sample */
    KG_KNOWN_ANSWER = 1 << 5,  /* never timed: a fixed problem whose verify hook knows the answer */
    KG_PEER = 1 << 6,          /* someone else's code for the same problem: run only with --peers */
    KG_DEFAULT_STREAM = 1 << 7 /* it launches on the default stream, which becomes kg_stream() */
};

struct kg_param {
    const char *name;
    const char *value; /* the default */
    const char *help;
    bool tuning; /* changes how, not what, is computed, so the case stays comparable */
};

/* Parameter lists read "name=value name=value". Later ones win: the default, set, sweep, the
 * workload's size, the case's size, --set. A known answer takes only the first three. */
struct kg_case {
    const char *name;
    const char *set;
    const char *sweep; /* "n=1K,1M k=3,5": a case for each combination, named name:n=1K:k=3 */
    kg_hook *launch;
    kg_hook *prepare;
    kg_hook *reset; /* before each launch, untimed: for GPU state that is not in a buffer */
    kg_hook *cpu;   /* what a CPU run times; the reference if null */
    kg_hook *setup; /* these three replace the workload's */
    kg_hook *reference;
    kg_hook *verify;
    unsigned flags;
    const char *cpu_size;
    const char *small_size;
};

struct kg_workload {
    const char *name;
    const char *summary;
    kg_hook *setup;
    kg_hook *reference;
    kg_hook *gpu_reference; /* on a GPU, used in place of reference; sees device memory */
    kg_hook *verify;
    const struct kg_case *cases;
    size_t case_count;
    const struct kg_param *params;
    size_t param_count;
    const char *cpu_size;   /* parameters for a CPU run */
    const char *small_size; /* parameters for --small: tiny, and a multiple of no block size */
    size_t state_size;      /* bytes behind kg_state() */
    int problem_version;    /* raise it when the generated input changes: its cases become new */
};

#define KG_CASES(array) .cases = (array), .case_count = KG_COUNT(array)
#define KG_PARAMS(array) .params = (array), .param_count = KG_COUNT(array)

struct kg_module {
    uint32_t interface_version;
    uint32_t size, workload_size, case_size, param_size;
    const struct kg_workload *const *workloads;
    size_t workload_count;
    bool reserved; /* these bytes are part of every stored fingerprint */
};

/* Once a module: KG_MODULE(&first_workload, &second_workload); */
#define KG_MODULE(...)                                                                             \
    static const struct kg_workload *const kg_workloads[] = {__VA_ARGS__};                         \
    KG_EXTERN_C __attribute__((visibility("default"))) const struct kg_module kg_module_entry;     \
    const struct kg_module kg_module_entry = {                                                     \
        KG_INTERFACE_VERSION,       sizeof(struct kg_module),                                      \
        sizeof(struct kg_workload), sizeof(struct kg_case),                                        \
        sizeof(struct kg_param),    kg_workloads,                                                  \
        KG_COUNT(kg_workloads),     true}

/* ---- Buffers ---- */

enum kg_type {
    KG_U8,
    KG_U16,
    KG_U32,
    KG_U64,
    KG_I8,
    KG_I16,
    KG_I32,
    KG_I64,
    KG_F32,
    KG_F64,
    KG_F16,     /* as __half */
    KG_BF16,    /* as __nv_bfloat16 */
    KG_F8_E4M3, /* as __nv_fp8_e4m3 */
    KG_F8_E5M2  /* as __nv_fp8_e5m2 */
};

enum kg_role {
    KG_INPUT,   /* zero unless filled in setup; a launch must leave it alone */
    KG_OUTPUT,  /* poisoned, then compared with the reference's */
    KG_INOUT,   /* filled in setup, restored before each launch, compared */
    KG_STATE,   /* filled in setup, restored before each launch, not compared */
    KG_SCRATCH, /* poisoned, not compared */
    KG_OBSERVED /* poisoned; no reference can predict it, so the verify hook judges it */
};

enum kg_memory { KG_DEVICE, KG_PINNED, KG_PAGEABLE };

enum kg_picture { KG_NO_PICTURE, KG_GREY, KG_RGBA /* four elements a pixel */ };

/* An element passes if |actual - expected| <= absolute + relative * |expected|; NaN never does. */
struct kg_buffer {
    const char *name;
    enum kg_role role;
    enum kg_type type;
    size_t count; /* elements, padding included */
    double absolute, relative;
    size_t columns; /* elements a row, if it has rows */
    size_t pitch;   /* elements from row to row, if more than columns; padding is not compared */
    enum kg_picture picture;
    enum kg_memory memory;
};

struct kg_device {
    bool is_gpu;
    int index;
    int compute_capability; /* 90 for sm_90 */
    int multiprocessors;
    size_t memory_bytes, l2_bytes;
    size_t shared_bytes; /* the most that one block can opt in to */
    double max_clock_hz;
};

struct kg_image {
    size_t width, height;
    unsigned max_value;
    const uint16_t *pixels; /* the red channel of a colour image */
};

typedef void kg_range_task(void *data, size_t begin, size_t end);

/* The runner's side of the functions below, which document it. */
struct kg_api {
    size_t size;
    void (*stop)(kg_run *, int outcome, const char *format, va_list);
    void (*mismatch)(kg_run *, const char *format, va_list);
    const char *(*string)(kg_run *, const char *name);
    int64_t (*integer)(kg_run *, const char *name, int64_t low, int64_t high);
    double (*real)(kg_run *, const char *name, double low, double high);
    int (*choice)(kg_run *, const char *name, const char *choices);
    void (*declare)(kg_run *, const struct kg_buffer *, size_t struct_size);
    void *(*data)(kg_run *, const char *name);
    size_t (*count)(kg_run *, const char *name);
    void (*fill_random)(kg_run *, const char *name, double low, double high);
    void (*fill_repeat)(kg_run *, const char *name, const void *pattern, size_t bytes);
    void (*load)(kg_run *, const char *name, const char *path);
    void (*need_memory)(kg_run *, size_t bytes);
    void *(*alloc)(kg_run *, size_t count, size_t size);
    void (*defer)(kg_run *, void (*release)(void *), void *data);
    void (*parallel_for)(kg_run *, size_t count, kg_range_task *, void *data);
    void (*figure)(kg_run *, int kind, double amount, const char *unit);
    void (*phase)(kg_run *, const char *name);
    double (*elapsed_ns)(kg_run *);
    const void *(*read_file)(kg_run *, const char *param, size_t *bytes);
    const struct kg_image *(*read_image)(kg_run *, const char *param);
    kg_text *(*open_text)(kg_run *, const char *param);
    const char *(*next_line)(kg_run *, kg_text *);
    const char *(*next_word)(kg_run *, kg_text *, bool cross_lines);
    double (*parse_real)(kg_run *, kg_text *, const char *word, const char *what);
    int64_t (*parse_int)(kg_run *, kg_text *, const char *word, const char *what, int64_t low,
                         int64_t high);
    void (*reject_line)(kg_run *, kg_text *, const char *format, va_list);
    void (*fill_normal)(kg_run *, const char *name, double mean, double deviation);
};

struct kg_run {
    const struct kg_api *api;
    const struct kg_device *device;
    void *stream;
    void *state;
};

enum kg_outcome { KG_FAILED, KG_SKIPPED, KG_REJECTED };
enum kg_figure { KG_RATE, KG_COST, KG_METRIC, KG_BYTES, KG_FLOPS, KG_FP64, KG_SPECIAL, KG_FETCHES };

#define KG_FORWARD_(last, call)                                                                    \
    va_list arguments;                                                                             \
    va_start(arguments, last);                                                                     \
    call;                                                                                          \
    va_end(arguments)

/* ---- Ending a case, and judging its output ---- */

/* The code is wrong: the case is failed. */
KG_PRINTF(2) KG_NORETURN static inline void kg_fail(kg_run *run, const char *format, ...) {
    KG_FORWARD_(format, run->api->stop(run, KG_FAILED, format, arguments));
    __builtin_unreachable();
}

/* This device cannot run the case: it is skipped. */
KG_PRINTF(2) KG_NORETURN static inline void kg_skip(kg_run *run, const char *format, ...) {
    KG_FORWARD_(format, run->api->stop(run, KG_SKIPPED, format, arguments));
    __builtin_unreachable();
}

/* The user's parameters or files are wrong: the run ends with exit status 2. */
KG_PRINTF(2) KG_NORETURN static inline void kg_reject(kg_run *run, const char *format, ...) {
    KG_FORWARD_(format, run->api->stop(run, KG_REJECTED, format, arguments));
    __builtin_unreachable();
}

/* In verify: fails the case with the first message whose condition is false. Returns `holds`. */
KG_PRINTF(3) static inline bool kg_expect(kg_run *run, bool holds, const char *format, ...) {
    if (!holds) {
        KG_FORWARD_(format, run->api->mismatch(run, format, arguments));
    }
    return holds;
}

static inline bool kg_expect_near(kg_run *run, const char *what, double actual, double expected,
                                  double tolerance) {
    return kg_expect(run, __builtin_fabs(actual - expected) <= tolerance,
                     "%s: expected %.10g within %g, actual %.10g", what, expected, tolerance,
                     actual);
}

/* For libraries that return zero on success, such as cuBLAS and cuFFT. */
#define KG_CHECK(run, call)                                                                        \
    do {                                                                                           \
        int kg_status = (int)(call);                                                               \
        if (kg_status != 0)                                                                        \
            kg_fail(run, "%s returned %d", #call, kg_status);                                      \
    } while (0)

/* ---- Parameters: a value that is malformed or out of range is rejected ---- */

static inline const char *kg_string(kg_run *run, const char *name) {
    return run->api->string(run, name);
}

/* Takes the suffixes K, M and G, as powers of 1024. */
static inline int64_t kg_int(kg_run *run, const char *name, int64_t low, int64_t high) {
    return run->api->integer(run, name, low, high);
}

static inline double kg_real(kg_run *run, const char *name, double low, double high) {
    return run->api->real(run, name, low, high);
}

/* The value's position in a list such as "uniform|skewed|constant". */
static inline int kg_choice(kg_run *run, const char *name, const char *choices) {
    return run->api->choice(run, name, choices);
}

/* ---- Memory ---- */

/* In setup. The case is skipped if its buffers exceed the device's memory. */
static inline void kg_declare(kg_run *run, struct kg_buffer buffer) {
    run->api->declare(run, &buffer, sizeof buffer);
}

static inline void kg_declare_plain(kg_run *run, const char *name, enum kg_role role,
                                    enum kg_type type, size_t count, double absolute,
                                    double relative) {
    struct kg_buffer buffer = {name,     role, type, count,         absolute,
                               relative, 0,    0,    KG_NO_PICTURE, KG_DEVICE};
    kg_declare(run, buffer);
}

static inline void kg_input(kg_run *run, const char *name, enum kg_type type, size_t count) {
    kg_declare_plain(run, name, KG_INPUT, type, count, 0, 0);
}

static inline void kg_output(kg_run *run, const char *name, enum kg_type type, size_t count,
                             double absolute, double relative) {
    kg_declare_plain(run, name, KG_OUTPUT, type, count, absolute, relative);
}

/* With the tolerance that is usual for the type: PyTorch's, or one step of an FP8 type. */
static inline void kg_output_usual(kg_run *run, const char *name, enum kg_type type, size_t count) {
    static const double absolute[] = {1e-5, 1e-7, 1e-5, 1e-5, 1.0 / 512, 1.0 / 65536};
    static const double relative[] = {1.3e-6, 1e-7, 1e-3, 1.6e-2, 0.125, 0.25};
    bool is_real = type >= KG_F32 && type <= KG_F8_E5M2;
    kg_output(run, name, type, count, is_real ? absolute[type - KG_F32] : 0,
              is_real ? relative[type - KG_F32] : 0);
}

static inline void kg_scratch(kg_run *run, const char *name, enum kg_type type, size_t count) {
    kg_declare_plain(run, name, KG_SCRATCH, type, count, 0, 0);
}

/* A buffer's memory as the current hook should see it. What setup writes there is uploaded.
 * Device memory is aligned as by cudaMalloc. */
static inline void *kg_data(kg_run *run, const char *name) {
    return run->api->data(run, name);
}
#define KG_DATA(type, run, name) ((type *)kg_data(run, name))

static inline size_t kg_count(kg_run *run, const char *name) {
    return run->api->count(run, name);
}

/* In setup: uniform values from low to high inclusive, seeded by the buffer's name and made on
 * the device. The padding of a pitched buffer gets poison. */
static inline void kg_fill_random(kg_run *run, const char *name, double low, double high) {
    run->api->fill_random(run, name, low, high);
}

/* The same with normally distributed values, up to six deviations from the mean, for a real type.
 */
static inline void kg_fill_normal(kg_run *run, const char *name, double mean, double deviation) {
    run->api->fill_normal(run, name, mean, deviation);
}

/* In setup: copies the pattern and repeats it to the buffer's end, on the device. */
static inline void kg_fill_repeat(kg_run *run, const char *name, const void *pattern,
                                  size_t bytes) {
    run->api->fill_repeat(run, name, pattern, bytes);
}

/* In setup or reference: reads a raw file, as `kernelgate check --dump` writes, into a buffer. */
static inline void kg_load(kg_run *run, const char *name, const char *path) {
    run->api->load(run, name, path);
}

/* In setup: device memory that the workload will allocate itself, such as CUDA arrays. */
static inline void kg_need_memory(kg_run *run, size_t bytes) {
    run->api->need_memory(run, bytes);
}

/* Zeroed host memory. From setup or prepare it lasts for the case, otherwise for the hook. */
static inline void *kg_alloc(kg_run *run, size_t count, size_t size) {
    return run->api->alloc(run, count, size);
}

/* Calls release(data) when the case ends, last deferred first. */
static inline void kg_defer(kg_run *run, void (*release)(void *), void *data) {
    run->api->defer(run, release, data);
}

/* The workload's state_size bytes, zero at the start of each case. */
static inline void *kg_state(kg_run *run) {
    return run->state;
}
#define KG_STATE_OF(type, run) ((type *)kg_state(run))

/* ---- Numbers of 16 and 8 bits, for references in plain C ---- */

struct kg_narrow_ {
    int mantissa_bits, least_exponent;
    unsigned sign, largest;
};

KG_INLINE struct kg_narrow_ kg_narrow_of_(enum kg_type type) {
    struct kg_narrow_ f16 = {10, -14, 0x8000, 0x7BFF}, bf16 = {7, -126, 0x8000, 0x7F7F};
    struct kg_narrow_ e4m3 = {3, -6, 0x80, 0x7E}, e5m2 = {2, -14, 0x80, 0x7B};
    return type == KG_F16 ? f16 : type == KG_BF16 ? bf16 : type == KG_F8_E4M3 ? e4m3 : e5m2;
}

KG_INLINE double kg_double_of_(uint64_t bits) {
    double value;
    __builtin_memcpy(&value, &bits, sizeof value);
    return value;
}

/* The value of an element of KG_F16, KG_BF16 or an FP8 type. */
KG_INLINE double kg_from_bits(enum kg_type type, unsigned bits) {
    struct kg_narrow_ format = kg_narrow_of_(type);
    unsigned size = bits & (format.sign - 1), field = size >> format.mantissa_bits;
    int steps_up = field ? (int)field - 1 : 0;
    uint64_t exponent = 1023 + format.least_exponent + steps_up - format.mantissa_bits;
    double value =
        (size - ((unsigned)steps_up << format.mantissa_bits)) * kg_double_of_(exponent << 52);
    if (size > format.largest)
        value = kg_double_of_(
            (size == format.largest + 1 && type != KG_F8_E4M3 ? 0x7FF0ULL : 0x7FF8ULL) << 48);
    return bits & format.sign ? -value : value;
}

/* The nearest such element, ties to even. FP8 saturates, as CUDA's types do. */
KG_INLINE unsigned kg_to_bits(enum kg_type type, double value) {
    struct kg_narrow_ format = kg_narrow_of_(type);
    uint64_t bits;
    __builtin_memcpy(&bits, &value, sizeof bits);
    uint64_t size = bits << 1 >> 1;
    if (size > 0x7FFULL << 52)
        return format.sign - 1;
    int exponent = (int)(size >> 52) - 1023, dropped = 52 - format.mantissa_bits;
    if (exponent < format.least_exponent) {
        dropped += format.least_exponent - exponent;
        exponent = format.least_exponent;
    }
    uint64_t digits = (size & ((1ULL << 52) - 1)) | 1ULL << 52, code = 0;
    if (dropped < 54)
        code = (digits + (1ULL << (dropped - 1)) - 1 + (digits >> dropped & 1)) >> dropped;
    code += (uint64_t)(exponent - format.least_exponent) << format.mantissa_bits;
    if (code > format.largest)
        code = format.largest + (format.sign > 0x80);
    return (unsigned)code | (bits >> 63 ? format.sign : 0);
}

/* ---- Running ---- */

static inline const struct kg_device *kg_device_info(kg_run *run) {
    return run->device;
}

/* Covers [0, count) with ranges on all cores, or on one while being timed. */
static inline void kg_parallel_for(kg_run *run, size_t count, kg_range_task *task, void *data) {
    run->api->parallel_for(run, count, task, data);
}

/* In launch or reference: the named phase starts here. Phases are timed in samples of their own. */
static inline void kg_phase(kg_run *run, const char *name) {
    run->api->phase(run, name);
}

/* In verify: the round's median time, or 0 when the case is only being checked. */
static inline double kg_elapsed_ns(kg_run *run) {
    return run->api->elapsed_ns(run);
}

/* Counter-based random bits (SplitMix64), the same on host and device. */
KG_INLINE uint64_t kg_random(uint64_t seed, uint64_t index) {
    uint64_t bits = seed * 0xD1342543DE82EF95ULL + (index + 1) * 0x9E3779B97F4A7C15ULL;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9ULL;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBULL;
    return bits ^ (bits >> 31);
}

/* Uniform in [0, 1). */
KG_INLINE double kg_uniform(uint64_t seed, uint64_t index) {
    return (double)(kg_random(seed, index) >> 11) / 9007199254740992.0;
}

/* ---- Work done by one launch, from setup or verify. The first rate or cost heads the table. ----
 */

/* Shown as units a second: kg_rate(run, width * height, "pixels"). "B" and "FLOP" are units too. */
static inline void kg_rate(kg_run *run, double amount, const char *unit) {
    run->api->figure(run, KG_RATE, amount, unit);
}

/* Shown as time a unit: kg_cost(run, instances, "instance"). */
static inline void kg_cost(kg_run *run, double amount, const char *unit) {
    run->api->figure(run, KG_COST, amount, unit);
}

/* A value that the workload measured itself, shown as it is: kg_metric(run, us, "µs p99"). */
static inline void kg_metric(kg_run *run, double value, const char *unit) {
    run->api->figure(run, KG_METRIC, value, unit);
}

/* The least device-memory traffic and FP32 arithmetic, for the share of the device's limits. */
static inline void kg_demand(kg_run *run, double bytes, double flops) {
    run->api->figure(run, KG_BYTES, bytes, "B");
    run->api->figure(run, KG_FLOPS, flops, "FLOP");
}

/* The least FP64 arithmetic, outside the tensor cores. */
static inline void kg_demand_fp64(kg_run *run, double flops) {
    run->api->figure(run, KG_FP64, flops, "FLOP");
}

/* The least results of the special-function units: roots, reciprocals, exponentials, sines. */
static inline void kg_demand_special(kg_run *run, double results) {
    run->api->figure(run, KG_SPECIAL, results, "results");
}

/* The least texture fetches. A trilinear one counts as two. */
static inline void kg_demand_texture(kg_run *run, double fetches) {
    run->api->figure(run, KG_FETCHES, fetches, "fetches");
}

/* ---- Input files, in setup ----
 * Each takes the name of a parameter that holds a path, and returns null if that is empty. The
 * file's contents become part of the problem. A path "@data/NAME" is in $KERNELGATE_TEST_DATA,
 * and skips the case when that is unset. Files hold at most 1 GiB. */

static inline const void *kg_read_file(kg_run *run, const char *param, size_t *bytes) {
    return run->api->read_file(run, param, bytes);
}

/* PGM or PPM, binary or plain, 8 or 16 bits. */
static inline const struct kg_image *kg_read_image(kg_run *run, const char *param) {
    return run->api->read_image(run, param);
}

/* Text, without its byte-order mark, line ends, blank lines and # comments. */
static inline kg_text *kg_open_text(kg_run *run, const char *param) {
    return run->api->open_text(run, param);
}

/* Moves to the next line and returns it whole, or null at the end of the file. */
static inline const char *kg_next_line(kg_run *run, kg_text *text) {
    return run->api->next_line(run, text);
}

/* The next word of this line, or null at its end. Valid until the line changes. */
static inline const char *kg_line_word(kg_run *run, kg_text *text) {
    return run->api->next_word(run, text, false);
}

/* The next word on this or a later line, or null at the end of the file. */
static inline const char *kg_next_word(kg_run *run, kg_text *text) {
    return run->api->next_word(run, text, true);
}

/* A word as a finite number. A null or malformed word is rejected with its line and `what`. */
static inline double kg_parse_real(kg_run *run, kg_text *text, const char *word, const char *what) {
    return run->api->parse_real(run, text, word, what);
}

static inline int64_t kg_parse_int(kg_run *run, kg_text *text, const char *word, const char *what,
                                   int64_t low, int64_t high) {
    return run->api->parse_int(run, text, word, what, low, high);
}

/* kg_reject, with the file and the current line in front. */
KG_PRINTF(3)
KG_NORETURN static inline void kg_reject_line(kg_run *run, kg_text *text, const char *format, ...) {
    KG_FORWARD_(format, run->api->reject_line(run, text, format, arguments));
    __builtin_unreachable();
}

/* ---- CUDA ---- */

#ifdef __CUDACC__
static inline cudaStream_t kg_stream(kg_run *run) {
    return (cudaStream_t)run->stream;
}

#define KG_CUDA(run, call)                                                                         \
    do {                                                                                           \
        cudaError_t kg_error = (call);                                                             \
        if (kg_error != cudaSuccess)                                                               \
            kg_fail(run, "%s: %s", #call, cudaGetErrorString(kg_error));                           \
    } while (0)

/* Blocks that cover `count` items. */
KG_INLINE unsigned kg_blocks(size_t count, size_t per_block) {
    return (unsigned)((count + per_block - 1) / per_block);
}

#ifndef KG_BUILD_FLAGS
#define KG_BUILD_FLAGS "" /* define it to have reports show when the flags changed */
#endif
#define KG_QUOTE_(text) #text
#define KG_VERSION_(major, minor, build) KG_QUOTE_(major) "." KG_QUOTE_(minor) "." KG_QUOTE_(build)
#define KG_EXPORT_ extern "C" __attribute__((weak, visibility("default")))

/* The last error belongs to a copy of the runtime, so only the module can see its own. */
KG_EXPORT_ const char *kg_module_cuda_error(void) {
    cudaError_t error = cudaGetLastError();
    return error == cudaSuccess ? NULL : cudaGetErrorString(error);
}

KG_EXPORT_ const char *kg_module_toolkit(void) {
    return KG_VERSION_(__CUDACC_VER_MAJOR__, __CUDACC_VER_MINOR__, __CUDACC_VER_BUILD__);
}

KG_EXPORT_ const char *kg_module_flags(void) {
    return KG_BUILD_FLAGS;
}
#endif

#endif
