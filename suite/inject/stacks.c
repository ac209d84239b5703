/* Where the program makes its calls, when the runner asks. Each stack is written once. */
#include "inject/parts.h"

#include <execinfo.h>
#include <inttypes.h>
#include <limits.h>
#include <link.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NATIVE_FRAMES = 64, OWN_FRAMES = 96, BORROWED_FRAMES = 16 };
enum { MOST_STACKS = 1 << 15, SLOTS = 2 * MOST_STACKS, MOST_FILES = 256 };
#define MOST_SPENT_NS UINT64_C(5000000000)
/* Stacks of launches would make the very gaps that they are to explain, so they are spaced out. */
enum { PAUSE_IN_COSTS = 10, LEAST_PAUSE_NS = 50000, MOST_PAUSE_NS = 1000000 };

struct stack {
    const char *call;
    void *addresses[NATIVE_FRAMES];
    struct python_frame frames[OWN_FRAMES + BORROWED_FRAMES];
    size_t native_count, own_count, count; /* the last is of all Python's */
};

static char wanted[sizeof "kwap"];
static _Atomic uint64_t spent_ns, next_launch_ns;
static atomic_bool has_stopped;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct slot {
    uint64_t hash;
    uint32_t number;
} slots[SLOTS];
static uint32_t last_stack;
static struct file {
    uintptr_t start, end;
    uint32_t name;
} files[MOST_FILES];
static size_t file_count;

/* The first backtrace loads a library, which must not happen under an allocator's lock. */
void stacks_open(void) {
    char path[PATH_MAX];
    FILE *file = survey_find_path(path, TRACE_STACKS_FILE) ? fopen(path, "re") : NULL;
    if (!file)
        return;
    python_open();
    backtrace(&(void *){NULL}, 1);
    if (!fgets(wanted, sizeof wanted, file))
        *wanted = '\0';
    fclose(file);
}

/* The loader's name for a file may be relative, or be the one that a base was redirected from. */
static struct file find_mapping(uintptr_t address) {
    FILE *maps = fopen("/proc/self/maps", "re");
    struct file file = {0};
    char *line = NULL, *rest;
    size_t room = 0;
    while (maps && !file.name && getline(&line, &room, maps) > 0) {
        file.start = strtoull(line, &rest, 16);
        file.end = strtoull(rest + 1, &rest, 16);
        rest[strcspn(rest, "\n")] = '\0';
        if (file.start <= address && address < file.end)
            file.name = name_number(rest + strcspn(rest, "/"));
    }
    free(line);
    if (maps)
        fclose(maps);
    return file;
}

static uint32_t name_file(uintptr_t address) {
    for (size_t i = 0; i < file_count; i++)
        if (files[i].start <= address && address < files[i].end)
            return files[i].name;
    if (file_count == MOST_FILES)
        return 0;
    files[file_count] = find_mapping(address);
    return files[file_count++].name;
}

static int make_relative(struct dl_phdr_info *library, size_t size, void *data) {
    uintptr_t *address = data;
    (void)size;
    for (const Elf64_Phdr *part = library->dlpi_phdr;
         part < library->dlpi_phdr + library->dlpi_phnum; part++)
        if (part->p_type == PT_LOAD &&
            *address - library->dlpi_addr - part->p_vaddr < part->p_memsz) {
            *address -= library->dlpi_addr;
            return true;
        }
    return false;
}

/* A return address may be on the next line, and the byte before it is in the call. */
static void put_frames(FILE *text, const struct stack *stack) {
    for (size_t i = 0; i < stack->native_count; i++) {
        uintptr_t address = (uintptr_t)stack->addresses[i] - 1, in_file = address;
        if (dl_iterate_phdr(make_relative, &in_file))
            fprintf(text, "\t%c %u 0 %" PRIuPTR, FRAME_NATIVE, name_file(address), in_file);
    }
    for (size_t i = 0; i < stack->count; i++) {
        const struct python_frame *frame = &stack->frames[i];
        bool is_own = i < stack->own_count;
        fprintf(text, "\t%c %u %u %u", is_own ? FRAME_PYTHON : FRAME_BORROWED,
                python_name(frame->file, is_own), python_name(frame->function, is_own),
                python_line(frame, is_own));
    }
}

static uint32_t write_stack(const struct stack *stack) {
    char *frames = NULL;
    size_t bytes;
    FILE *text = open_memstream(&frames, &bytes);
    if (!text)
        return 0;
    put_frames(text, stack);
    bool is_whole = fclose(text) == 0;
    if (is_whole)
        output_format("stack\t%u%s\n", name_number(stack->call), frames);
    free(frames);
    return is_whole ? ++last_stack : 0;
}

static uint64_t mix(uint64_t hash, const void *words, size_t bytes) {
    for (uint64_t at = 0, word; at < bytes; at += sizeof word) {
        memcpy(&word, (const char *)words + at, sizeof word);
        hash = scramble(hash + word);
    }
    return hash;
}

static uint32_t number_stack(const struct stack *stack) {
    uint64_t hash = mix((uintptr_t)stack->call + stack->own_count, (const void *)stack->addresses,
                        stack->native_count * sizeof(void *));
    hash = mix(hash, stack->frames, stack->count * sizeof *stack->frames);
    pthread_mutex_lock(&lock);
    struct slot *slot = &slots[hash % SLOTS];
    while (slot->number && slot->hash != hash)
        slot = &slots[(slot - slots + 1) % SLOTS];
    if (!slot->number && last_stack < MOST_STACKS)
        *slot = (struct slot){hash, write_stack(stack)};
    uint32_t number = slot->number;
    pthread_mutex_unlock(&lock);
    return number;
}

/* Unwinding through a framework takes longer than its launch does. */
static void gather(struct stack *stack, bool is_launch) {
    stack->own_count = python_own_frames(stack->frames, OWN_FRAMES);
    stack->count =
        stack->own_count + python_main_frames(stack->frames + stack->own_count, BORROWED_FRAMES);
    stack->native_count =
        is_launch && stack->count ? 0 : backtrace(stack->addresses, NATIVE_FRAMES);
}

static uint64_t now_ns(void) {
    uint64_t ns = 0;
    cupti.now(&ns);
    return ns;
}

static void space_launches(uint64_t start_ns) {
    uint64_t pause_ns = PAUSE_IN_COSTS * (now_ns() - start_ns);
    pause_ns = pause_ns > LEAST_PAUSE_NS ? pause_ns : LEAST_PAUSE_NS;
    next_launch_ns = start_ns + (pause_ns < MOST_PAUSE_NS ? pause_ns : MOST_PAUSE_NS);
}

uint32_t stacks_take(enum trace_event kind, const char *call) {
    if (!*wanted || !strchr(wanted, kind) || has_stopped || is_own_call)
        return 0;
    uint64_t start_ns = now_ns();
    struct stack stack;
    if (kind == TRACE_WORK && start_ns < next_launch_ns)
        return 0;
    stack.call = call;
    gather(&stack, kind == TRACE_WORK);
    if (kind == TRACE_WORK)
        space_launches(start_ns);
    uint32_t number = number_stack(&stack);
    if ((!number || atomic_fetch_add(&spent_ns, now_ns() - start_ns) > MOST_SPENT_NS) &&
        !atomic_exchange(&has_stopped, true))
        output_line("unstacked", NULL);
    return number;
}
