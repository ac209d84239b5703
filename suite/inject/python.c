/* Reads CPython's frames from its memory. The interpreter's own functions need the GIL, which
 * another thread may hold while it waits for a lock that the caller has. A thread's frames stand
 * still while it is in C. Those of another thread may go at any time, so the kernel copies them. */
#include "inject/parts.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum { OLDEST_MINOR = 10, INSTRUCTION_BYTES = 2, REFERENCE_TAGS = 3 };
enum { TYPE = 8, LENGTH = 16, CONTENTS = 32, CODE_BYTES = 144, MOST_FRAME_BYTES = 104 };
enum { MOST_LETTERS = 4096, WIDEST_LETTER = 4, MOST_TABLE_BYTES = 1 << 20 };

/* Offsets. tests/test_stacks.py reads frames of each release that is installed. */
static const struct layout {
    int thread_frame, c_frame;             /* the second is -1 where there is no such step */
    int previous, code, instruction;       /* in a frame */
    int first_line, file, function, table; /* in code */
    int instructions;                      /* 0 where a frame holds an index, and no pointer */
    int ascii_letters, other_letters;      /* in a string */
} layouts[] = {
    {24, -1, 24, 32, 96, 40, 104, 112, 120, 0, 48, 72},
    {56, 8, 48, 32, 56, 72, 112, 120, 136, 184, 48, 72},
    {56, 0, 8, 0, 56, 68, 112, 120, 136, 192, 40, 56},
    {72, -1, 8, 0, 56, 68, 112, 120, 136, 200, 40, 56},
    {72, -1, 8, 0, 56, 68, 112, 120, 136, 208, 40, 56},
};

static const struct layout *layout;
static const char *(*this_thread)(void);
static const void *code_type, *string_type, *bytes_type;
static const char *_Atomic main_thread;

void python_open(void) {
    const char *(*version)(void) = dlsym(RTLD_DEFAULT, "Py_GetVersion");
    const char *number = version ? version() : "";
    size_t row = strncmp(number, "3.", 2) ? SIZE_MAX : strtoul(number + 2, NULL, 10) - OLDEST_MINOR;
    this_thread = dlsym(RTLD_DEFAULT, "PyGILState_GetThisThreadState");
    code_type = dlsym(RTLD_DEFAULT, "PyCode_Type");
    string_type = dlsym(RTLD_DEFAULT, "PyUnicode_Type");
    bytes_type = dlsym(RTLD_DEFAULT, "PyBytes_Type");
    if (this_thread && row < sizeof layouts / sizeof *layouts)
        layout = &layouts[row];
}

static bool copy(void *to, const char *from, size_t bytes, bool is_own) {
    if (!from)
        return false;
    if (is_own)
        return memcpy(to, from, bytes);
    return process_vm_readv(getpid(), &(struct iovec){to, bytes}, 1,
                            &(struct iovec){(char *)from, bytes}, 1, 0) == (ssize_t)bytes;
}

static const char *pointer_at(const char *object, int offset) {
    const char *pointer;
    memcpy((void *)&pointer, object + offset, sizeof pointer);
    return pointer;
}

static int32_t number_at(const char *object, int offset) {
    int32_t number;
    memcpy(&number, object + offset, sizeof number);
    return number;
}

static const char *follow(const char *object, int offset, bool is_own) {
    const char *pointer;
    return object && copy((void *)&pointer, object + offset, sizeof pointer, is_own) ? pointer
                                                                                     : NULL;
}

/* What is not code is the interpreter's own frame, or is of a build without the GIL. */
static bool read_frame(const char *fields, bool is_own, struct python_frame *frame) {
    const char *tagged = pointer_at(fields, layout->code);
    const char *code = tagged - ((uintptr_t)tagged & REFERENCE_TAGS);
    char head[CODE_BYTES];
    if (follow(code, TYPE, is_own) != code_type || !copy(head, code, sizeof head, is_own))
        return false;
    *frame = (struct python_frame){
        pointer_at(head, layout->file), pointer_at(head, layout->function),
        pointer_at(head, layout->table), number_at(head, layout->first_line),
        layout->instructions
            ? (int32_t)(pointer_at(fields, layout->instruction) - code - layout->instructions)
            : number_at(fields, layout->instruction) * INSTRUCTION_BYTES};
    return true;
}

static size_t walk(const char *thread, bool is_own, struct python_frame *frames, size_t most) {
    const char *frame = follow(thread, layout->thread_frame, is_own);
    char fields[MOST_FRAME_BYTES];
    size_t count = 0;
    if (layout->c_frame >= 0)
        frame = follow(frame, layout->c_frame, is_own);
    for (; most && copy(fields, frame, layout->instruction + sizeof frame, is_own); most--) {
        count += read_frame(fields, is_own, &frames[count]);
        frame = pointer_at(fields, layout->previous);
    }
    return count;
}

static bool is_main_thread(void) {
    static _Thread_local int is_main = -1;
    if (is_main < 0)
        is_main = syscall(SYS_gettid) == getpid();
    return is_main;
}

size_t python_own_frames(struct python_frame *frames, size_t most) {
    const char *thread = layout ? this_thread() : NULL;
    if (is_main_thread())
        main_thread = thread;
    return thread ? walk(thread, true, frames, most) : 0;
}

size_t python_main_frames(struct python_frame *frames, size_t most) {
    const char *thread = main_thread;
    return thread && !is_main_thread() ? walk(thread, false, frames, most) : 0;
}

/* A file's name keeps each byte that is not UTF-8 as a surrogate. */
static char *put_letter(char *at, uint32_t letter) {
    bool is_byte = letter < 0x80 || letter >> 7 == 0xdc80 >> 7;
    int more = is_byte ? 0 : 1 + (letter >= 0x800) + (letter >= 0x10000);
    *at++ = (char)(more ? 0xff80U >> more | letter >> 6 * more : letter);
    while (more--)
        *at++ = (char)(0x80 | (letter >> 6 * more & 0x3f));
    return at;
}

uint32_t python_name(const char *string, bool is_own) {
    char head[CONTENTS + sizeof(int32_t)];
    if (!copy(head, string, sizeof head, is_own) || pointer_at(head, TYPE) != string_type)
        return 0;
    uint32_t state = number_at(head, CONTENTS), length = number_at(head, LENGTH);
    size_t width = state >> 2 & 7;
    bool is_compact = state >> 5 & 1, is_ascii = state >> 6 & 1;
    if (!is_compact || width > WIDEST_LETTER || length > MOST_LETTERS)
        return 0;
    char *letters = calloc(2 * length + 1, WIDEST_LETTER);
    const char *from = string + (is_ascii ? layout->ascii_letters : layout->other_letters);
    uint32_t number = 0;
    if (letters && copy(letters, from, length * width, is_own)) {
        char *text = letters + (size_t)length * WIDEST_LETTER, *at = text;
        for (uint32_t i = 0, letter = 0; i < length; i++) {
            memcpy(&letter, letters + i * width, width);
            at = put_letter(at, letter);
        }
        number = name_number(text);
    }
    free(letters);
    return number;
}

/* 3.10 has pairs of bytes: a span of code, and the change of line before it. */
static int64_t lines_by_pairs(const uint8_t *table, size_t bytes, int64_t offset) {
    int64_t lines = 0;
    for (size_t i = 0; i + 1 < bytes && offset >= 0; offset -= table[i], i += 2)
        lines += (int8_t)table[i + 1] == INT8_MIN ? 0 : (int8_t)table[i + 1];
    return lines;
}

/* In six bits a byte, with the sign in the lowest. */
static int64_t read_signed(const uint8_t *at, const uint8_t *end) {
    int64_t number = 0;
    for (int shift = 0, more = 1; more && at < end && shift < 32; shift += 6, more = *at++ & 64)
        number |= (int64_t)(*at & 63) << shift;
    return number & 1 ? -(number >> 1) : number >> 1;
}

/* From 3.11, a byte with its top bit set starts an entry, and has its form and its span. */
static int64_t lines_by_entries(const uint8_t *table, size_t bytes, int64_t offset) {
    enum { SAME_LINE = 10, NO_COLUMNS = 13, NO_PLACE = 15 };
    int64_t lines = 0;
    for (const uint8_t *at = table; at < table + bytes && offset >= 0; at++) {
        int form = *at >> 3 & 15;
        if (*at < 128)
            continue;
        if (form >= SAME_LINE && form != NO_PLACE)
            lines += form < NO_COLUMNS ? form - SAME_LINE : read_signed(at + 1, table + bytes);
        offset -= (int64_t)INSTRUCTION_BYTES * ((*at & 7) + 1);
    }
    return lines;
}

uint32_t python_line(const struct python_frame *frame, bool is_own) {
    char head[CONTENTS];
    if (!copy(head, frame->table, sizeof head, is_own) || pointer_at(head, TYPE) != bytes_type)
        return 0;
    uint32_t bytes = number_at(head, LENGTH), line = 0;
    uint8_t *table = bytes <= MOST_TABLE_BYTES ? malloc(bytes + 1) : NULL;
    if (table && copy(table, frame->table + CONTENTS, bytes, is_own))
        line = frame->first_line + (layout->instructions ? lines_by_entries : lines_by_pairs)(
                                       table, bytes, frame->offset);
    free(table);
    return line;
}
