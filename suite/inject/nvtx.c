/* Takes NVTX's range calls. NVTX loads the library named by NVTX_INJECTION64_PATH, and lets it fill
 * the slots through which those calls go. */
#include "inject/parts.h"

#include <wchar.h>

enum { LONGEST_WIDE_TEXT = 1024, LONGEST_CHARACTER = 4 };

/* To UTF-8, whatever the program's locale. The result lasts until this thread's next call. */
static const char *from_wide(const wchar_t *wide) {
    static _Thread_local char text[LONGEST_WIDE_TEXT + LONGEST_CHARACTER];
    char *end = text;
    for (; wide && *wide && end < text + LONGEST_WIDE_TEXT; wide++) {
        uint32_t code = *wide;
        int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
        *end++ = (char)((more ? 0xff80U >> more : 0) | code >> 6 * more);
        while (more-- > 0)
            *end++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    }
    *end = '\0';
    return text;
}

/* A registered text's handle is the text itself. */
static const char *text_of(const struct nvtx_event *event) {
    if (!event || event->text_type < TEXT_NARROW || event->text_type > TEXT_REGISTERED)
        return NULL;
    return event->text_type == TEXT_WIDE ? from_wide(event->text) : event->text;
}

static int push_in(const void *domain, const struct nvtx_event *event) {
    return ranges_push(domain, text_of(event));
}

static int push_narrow(const char *text) {
    return ranges_push(NULL, text);
}

static int push_wide(const wchar_t *text) {
    return ranges_push(NULL, from_wide(text));
}

static int push(const struct nvtx_event *event) {
    return push_in(NULL, event);
}

static int pop(void) {
    return ranges_pop(NULL);
}

static uint64_t start_wide(const wchar_t *text) {
    return ranges_start(from_wide(text));
}

static uint64_t start(const struct nvtx_event *event) {
    return ranges_start(text_of(event));
}

#define UNUSED __attribute__((unused))

static uint64_t start_in(UNUSED void *domain, const struct nvtx_event *event) {
    return start(event);
}

static void end_in(UNUSED void *domain, uint64_t id) {
    ranges_end(id);
}

/* The handle of a text or a domain. */
static const char *keep_narrow(const char *text) {
    KEEP_ERRNO;
    return text ? name_keep(text) : NULL;
}

static const char *keep_wide(const wchar_t *text) {
    return keep_narrow(from_wide(text));
}

static const char *register_narrow(UNUSED void *domain, const char *text) {
    return keep_narrow(text);
}

static const char *register_wide(UNUSED void *domain, const wchar_t *text) {
    return keep_wide(text);
}

#define ROW(module, slot, function)                                                                \
    { module, slot, (nvtx_function *)(function) }

static const struct row {
    int module;
    unsigned slot;
    nvtx_function *function;
} rows[] = {
    ROW(NVTX_PLAIN_MODULE, SLOT_START, start),
    ROW(NVTX_PLAIN_MODULE, SLOT_START_NARROW, ranges_start),
    ROW(NVTX_PLAIN_MODULE, SLOT_START_WIDE, start_wide),
    ROW(NVTX_PLAIN_MODULE, SLOT_END, ranges_end),
    ROW(NVTX_PLAIN_MODULE, SLOT_PUSH, push),
    ROW(NVTX_PLAIN_MODULE, SLOT_PUSH_NARROW, push_narrow),
    ROW(NVTX_PLAIN_MODULE, SLOT_PUSH_WIDE, push_wide),
    ROW(NVTX_PLAIN_MODULE, SLOT_POP, pop),
    ROW(NVTX_DOMAIN_MODULE, SLOT_DOMAIN_START, start_in),
    ROW(NVTX_DOMAIN_MODULE, SLOT_DOMAIN_END, end_in),
    ROW(NVTX_DOMAIN_MODULE, SLOT_DOMAIN_PUSH, push_in),
    ROW(NVTX_DOMAIN_MODULE, SLOT_DOMAIN_POP, ranges_pop),
    ROW(NVTX_DOMAIN_MODULE, SLOT_REGISTER_NARROW, register_narrow),
    ROW(NVTX_DOMAIN_MODULE, SLOT_REGISTER_WIDE, register_wide),
    ROW(NVTX_DOMAIN_MODULE, SLOT_DOMAIN_NARROW, keep_narrow),
    ROW(NVTX_DOMAIN_MODULE, SLOT_DOMAIN_WIDE, keep_wide),
};

TRACER_EXPORT int InitializeInjectionNvtx2(const void *(*table_of)(uint32_t id)) {
    const struct nvtx_callbacks *callbacks = table_of(NVTX_CALLBACKS);
    for (const struct row *row = rows; callbacks && row < rows + sizeof rows / sizeof *rows;
         row++) {
        nvtx_function ***slots;
        unsigned count;
        if (callbacks->slots_of(row->module, &slots, &count) && row->slot < count &&
            slots[row->slot])
            *slots[row->slot] = row->function;
    }
    return callbacks != NULL;
}
