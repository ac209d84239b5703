#include "worker/buffers.h"

#include <string.h>

enum { GUARD_BYTES = 256, GUARD = 0xCC, POISON_NAN = 0xFF, POISON_EXPECTED = 0xC3 };

const char *const type_names[] = {"u8",  "u16", "u32", "u64", "i8",   "i16",  "i32",
                                  "i64", "f32", "f64", "f16", "bf16", "e4m3", "e5m2"};

size_t type_size(enum kg_type type) {
    static const size_t sizes[] = {1, 2, 4, 8, 1, 2, 4, 8, 4, 8, 2, 2, 1, 1};
    return sizes[type];
}

static bool is_restored(const struct buffer *buffer) {
    return buffer->spec.role == KG_INOUT || buffer->spec.role == KG_STATE;
}

static bool is_filled(const struct buffer *buffer) {
    return buffer->spec.role == KG_INPUT || is_restored(buffer);
}

static uint8_t poison_for(const struct buffer *buffer, uint8_t integer_poison) {
    return type_is_real(buffer->spec.type) ? POISON_NAN : integer_poison;
}

static struct buffer *look_up(const struct case_run *run, const char *name) {
    for (size_t i = 0; i < run->buffers->len; i++)
        if (strcmp(buffer_at(run, i)->spec.name, name) == 0)
            return buffer_at(run, i);
    return NULL;
}

struct buffer *buffer_find(struct case_run *run, const char *name) {
    struct buffer *buffer = look_up(run, name);
    if (!buffer)
        case_stop(run, KG_FAILED, "setup declared no buffer '%s'", name);
    return buffer;
}

void buffers_reserve(struct case_run *run, double bytes) {
    double available = (double)run->public.device->memory_bytes;
    run->declared_bytes += bytes;
    if (run->declared_bytes > available)
        case_stop(run, KG_SKIPPED, "it needs at least %.1f GiB, and the device has %.1f GiB",
                  run->declared_bytes / (1 << 30), available / (1 << 30));
}

static const char *flaw_in(const struct case_run *run, const struct kg_buffer *spec) {
    if (run->view != VIEW_SETUP)
        return "must be declared in setup";
    if (look_up(run, spec->name))
        return "is declared twice";
    if (spec->type > KG_F8_E5M2 || spec->role > KG_OBSERVED || spec->memory > KG_PAGEABLE)
        return "has an unknown type, role or memory";
    if (!(spec->absolute >= 0 && spec->relative >= 0 && isfinite(spec->absolute + spec->relative)))
        return "needs finite tolerances of 0 or more";
    if (spec->pitch < spec->columns || spec->count % spec->pitch)
        return "must be whole rows, with a pitch of at least its columns";
    return NULL;
}

void buffer_declare(struct case_run *run, struct kg_buffer spec) {
    spec.columns = spec.columns ? spec.columns : MAX(spec.count, 1);
    spec.pitch = spec.pitch ? spec.pitch : spec.columns;
    const char *flaw = flaw_in(run, &spec);
    if (flaw)
        case_stop(run, KG_FAILED, "buffer '%s' %s", spec.name, flaw);
    struct buffer *buffer = g_new0(struct buffer, 1);
    buffer->spec = spec;
    buffer->spec.name = g_strdup(spec.name);
    buffer->owner = spec.memory == KG_DEVICE ? run->backend : &cpu_backend;
    g_ptr_array_add(run->buffers, buffer);
    if (buffer->owner == run->backend)
        buffers_reserve(run, (double)spec.count * (double)type_size(spec.type) *
                                 (is_restored(buffer) ? 2 : 1));
    if (__builtin_mul_overflow(spec.count, type_size(spec.type), &buffer->bytes))
        case_stop(run, KG_FAILED, "buffer '%s' is too large to address", spec.name);
}

static void *allocate(struct case_run *run, const struct buffer *buffer, enum kg_memory memory,
                      size_t extra) {
    void *pointer = backend_of_memory(run, memory)->allocate(buffer->bytes + extra, memory);
    if (!pointer)
        case_stop(run, KG_FAILED, "out of %s memory: cannot allocate %zu bytes for buffer '%s'",
                  memory == KG_DEVICE ? "device" : "host", buffer->bytes, buffer->spec.name);
    return pointer;
}

static void repeat_pattern(const struct backend *owner, uint8_t *to, size_t bytes, GBytes *source) {
    size_t length;
    const void *pattern = g_bytes_get_data(source, &length);
    owner->copy(to, pattern, MIN(length, bytes));
    for (size_t done = length; done < bytes; done *= 2)
        owner->copy(to + done, to, MIN(done, bytes - done));
}

/* Runs the recorded fill, which gives the same bytes on the host and on the device. */
static void generate(const struct buffer *buffer, const struct backend *owner, void *to) {
    if (buffer->pattern) {
        repeat_pattern(owner, to, buffer->bytes, buffer->pattern);
    } else if (buffer->is_random) {
        if (buffer->spec.pitch > buffer->spec.columns)
            owner->set(to, poison_for(buffer, POISON_FIRST), buffer->bytes);
        owner->fill_random(to, &buffer->random);
    } else {
        owner->set(to, 0, buffer->bytes);
    }
}

void *buffer_initial(struct case_run *run, struct buffer *buffer) {
    if (buffer->initial && !buffer->is_reseeded)
        return buffer->initial;
    if (!buffer->initial)
        buffer->initial = allocate(run, buffer, KG_PAGEABLE, 0);
    generate(buffer, &cpu_backend, buffer->initial);
    buffer->is_reseeded = false;
    return buffer->initial;
}

static void require_fillable(struct case_run *run, const struct buffer *buffer) {
    if (run->view != VIEW_SETUP || !is_filled(buffer))
        case_stop(run, KG_FAILED,
                  "buffer '%s': only inputs and state are filled, and only in setup",
                  buffer->spec.name);
}

void buffer_fill_random(struct case_run *run, struct buffer *buffer, double low, double high,
                        bool is_normal) {
    const struct kg_buffer *spec = &buffer->spec;
    require_fillable(run, buffer);
    if (is_normal && !type_is_real(spec->type))
        case_stop(run, KG_FAILED, "buffer '%s': only a real type takes normal values", spec->name);
    g_clear_pointer(&buffer->pattern, g_bytes_unref);
    buffer->is_random = true;
    buffer->random = (struct random_fill){
        spec->type, spec->count, spec->columns, spec->pitch, g_str_hash(spec->name),
        low,        high,        is_normal};
    if (buffer->initial)
        generate(buffer, &cpu_backend, buffer->initial);
}

void buffer_fill_repeat(struct case_run *run, struct buffer *buffer, const void *pattern,
                        size_t bytes) {
    require_fillable(run, buffer);
    g_clear_pointer(&buffer->pattern, g_bytes_unref);
    buffer->pattern = bytes ? g_bytes_new(pattern, bytes) : NULL;
    if (buffer->initial)
        generate(buffer, &cpu_backend, buffer->initial);
}

void buffer_unwrite(struct case_run *run, struct buffer *buffer, void *copy, uint8_t poison) {
    if (is_filled(buffer))
        cpu_backend.copy(copy, buffer_initial(run, buffer), buffer->bytes);
    else
        cpu_backend.set(copy, poison_for(buffer, poison), buffer->bytes);
}

static void *expected_copy(struct case_run *run, struct buffer *buffer) {
    if (!buffer->expected) {
        buffer->expected = allocate(run, buffer, KG_PAGEABLE, 0);
        buffer_unwrite(run, buffer, buffer->expected, POISON_EXPECTED);
    }
    return buffer->expected;
}

static void download(struct case_run *run, struct buffer *buffer) {
    if (!buffer->actual) {
        buffer->actual = allocate(run, buffer, KG_PAGEABLE, 0);
        cpu_backend.set(buffer->actual, 0, buffer->bytes); /* page faults, on all cores */
    }
    buffer->owner->copy(buffer->actual, buffer->live, buffer->bytes);
}

void *buffer_view(struct case_run *run, struct buffer *buffer, enum view view) {
    if (view == VIEW_DEVICE)
        return buffer->live;
    if (view == VIEW_SETUP)
        require_fillable(run, buffer);
    if (view == VIEW_SETUP || buffer->spec.role == KG_INPUT)
        return buffer_initial(run, buffer);
    if (view == VIEW_REFERENCE)
        return expected_copy(run, buffer);
    if (!buffer->actual)
        download(run, buffer);
    return buffer->actual;
}

static void place(struct case_run *run, struct buffer *buffer) {
    size_t guard_bytes = run->options->guards ? GUARD_BYTES : 0;
    buffer->live = allocate(run, buffer, buffer->spec.memory, guard_bytes);
    buffer->owner->set((uint8_t *)buffer->live + buffer->bytes, GUARD, guard_bytes);
    if (buffer->initial)
        buffer->owner->copy(buffer->live, buffer->initial, buffer->bytes);
    else if (is_filled(buffer))
        generate(buffer, buffer->owner, buffer->live);
    if (is_restored(buffer)) {
        buffer->pristine = allocate(run, buffer, buffer->spec.memory, 0);
        buffer->owner->copy(buffer->pristine, buffer->live, buffer->bytes);
    }
}

void buffers_place(struct case_run *run) {
    bool has_result = false;
    for (size_t i = 0; i < run->buffers->len; i++) {
        const struct buffer *buffer = buffer_at(run, i);
        bool is_judged = buffer_is_compared(buffer) ||
                         (buffer->spec.role == KG_OBSERVED && run->plan->variant.verify);
        has_result |= is_judged && buffer->bytes > 0;
        place(run, buffer_at(run, i));
    }
    if (!has_result)
        case_stop(run, KG_FAILED, "setup declared no output, so nothing could be checked");
    run->backend->wait();
}

void buffers_restore(struct case_run *run) {
    for (size_t i = 0; i < run->buffers->len; i++) {
        const struct buffer *buffer = buffer_at(run, i);
        if (buffer->pristine)
            buffer->owner->copy(buffer->live, buffer->pristine, buffer->bytes);
    }
}

void buffers_poison(struct case_run *run) {
    for (size_t i = 0; i < run->buffers->len; i++) {
        const struct buffer *buffer = buffer_at(run, i);
        if (!is_filled(buffer))
            buffer->owner->set(buffer->live, poison_for(buffer, run->poison), buffer->bytes);
    }
}

/* Each is written from where a launch would write it, which leaves the caches as the last launch
 * did. A download into lines that the CPU has just written takes up to four times as long. */
void buffers_poison_results(struct case_run *run) {
    for (size_t i = 0; i < run->buffers->len; i++) {
        const struct buffer *buffer = buffer_at(run, i);
        if (is_filled(buffer) || !buffer_is_result(buffer))
            continue;
        uint8_t poison = poison_for(buffer, run->poison);
        if (backend_of_memory(run, buffer->spec.memory) == run->backend)
            run->backend->set(buffer->live, poison, buffer->bytes);
        else
            memset(buffer->live, poison, buffer->bytes); /* on this thread alone */
        if (buffer->spec.memory == KG_PINNED)
            run->backend->wait(); /* the launch may write it from the host */
    }
}

void buffer_reseed(struct buffer *buffer) {
    buffer->random.seed++;
    generate(buffer, buffer->owner, buffer->pristine ? buffer->pristine : buffer->live);
    buffer->is_reseeded = true;
}

void buffers_forget_expected(struct case_run *run) {
    for (size_t i = 0; i < run->buffers->len; i++)
        if (buffer_at(run, i)->expected)
            buffer_unwrite(run, buffer_at(run, i), buffer_at(run, i)->expected, POISON_EXPECTED);
    run->has_expected = false;
}

void buffers_download(struct case_run *run) {
    for (size_t i = 0; i < run->buffers->len; i++)
        if (buffer_is_result(buffer_at(run, i)) || buffer_at(run, i)->actual)
            download(run, buffer_at(run, i));
}

const struct buffer *buffers_find_overrun(struct case_run *run) {
    for (size_t i = 0; run->options->guards && i < run->buffers->len; i++) {
        const struct buffer *buffer = buffer_at(run, i);
        uint8_t guard[GUARD_BYTES];
        buffer->owner->copy(guard, (uint8_t *)buffer->live + buffer->bytes, sizeof guard);
        for (size_t at = 0; at < sizeof guard; at++)
            if (guard[at] != GUARD)
                return buffer;
    }
    return NULL;
}

void buffers_free(struct case_run *run) {
    for (size_t i = 0; i < run->buffers->len; i++) {
        struct buffer *buffer = buffer_at(run, i);
        enum kg_memory memory = buffer->spec.memory;
        backend_of_memory(run, memory)->release(buffer->live, memory);
        backend_of_memory(run, memory)->release(buffer->pristine, memory);
        run->backend->release(buffer->expected_live, KG_DEVICE);
        cpu_backend.release(buffer->initial, KG_PAGEABLE);
        cpu_backend.release(buffer->expected, KG_PAGEABLE);
        cpu_backend.release(buffer->actual, KG_PAGEABLE);
        g_bytes_unref(buffer->pattern);
        g_free((char *)buffer->spec.name);
        g_free(buffer);
    }
    g_ptr_array_unref(run->buffers);
}
