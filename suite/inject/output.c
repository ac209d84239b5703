/* Events are gathered in batches and written as they come, so memory does not grow with them. */
#include "inject/parts.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum { BATCH_EVENTS = 4096, SHAPE_SLOTS = 2 * BATCH_EVENTS, LONGEST_NUMBER = 21 };
enum { MOST_EVENT_BYTES = (SHAPE_NUMBERS + 9) * LONGEST_NUMBER, USUAL_EVENT_BYTES = 48 };

struct batch {
    pthread_mutex_t lock;
    size_t count;
    struct event events[BATCH_EVENTS], *order[BATCH_EVENTS];
    struct known_shape {
        const uint64_t *shape;
        uint64_t number;
    } shapes[SHAPE_SLOTS];
    size_t shape_count;
    char text[BATCH_EVENTS * MOST_EVENT_BYTES];
};

/* Two, so that the program's threads do not wait while CUPTI's writes. */
static struct batch recorded, current;
static char path[PATH_MAX];
static uint64_t scoped_ns, scoped_until;

/* Work that went nowhere would pass for a faster program. */
static void give_up(void) {
    fprintf(stderr, "kernelgate: cannot write the trace: %s; make room in TMPDIR\n",
            strerror(errno));
    syscall(SYS_exit_group, EXIT_FAILURE);
}

void output_open(void) {
    const char *folder = getenv(TRACE_FOLDER_VARIABLE);
    if (!folder)
        return;
    /* So that the program's threads wait for no page. */
    memset(current.events, 0, sizeof current.events);
    memset(current.text, 0, BATCH_EVENTS * (size_t)USUAL_EVENT_BYTES);
    snprintf(path, sizeof path, "%s/XXXXXX" TRACE_SUFFIX, folder);
    int file = mkostemps(path, strlen(TRACE_SUFFIX), O_CLOEXEC);
    if (file < 0 || close(file) != 0)
        give_up();
}

/* In one piece. The file is not kept open, since a program may close what it did not open. */
static void append(char *head, char *body, size_t body_bytes) {
    struct iovec parts[] = {{head, strlen(head)}, {body, body_bytes}};
    if (!*path)
        return;
    int file = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (file < 0)
        give_up();
    errno = ENOSPC; /* which a short write does not set */
    if (writev(file, parts, 2) != (ssize_t)(parts[0].iov_len + body_bytes) || close(file) != 0)
        give_up();
}

void output_format(const char *format, ...) {
    char *line = NULL;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&line, format, arguments) < 0)
        give_up();
    va_end(arguments);
    append(line, NULL, 0);
    free(line);
}

void output_line(const char *word, const char *text) {
    const char *field = text ? name_keep(text) : NULL;
    output_format("%s%s%s\n", word, field ? "\t" : "", field ? field : "");
}

/* Several times as quick as printf, and the program's own threads may be waiting. */
static char *put_line(char *at, enum trace_event kind, const uint64_t *numbers, size_t count) {
    *at++ = (char)kind;
    for (size_t i = 0; i < count; i++) {
        char digits[LONGEST_NUMBER], *end = digits + sizeof digits, *first = end;
        for (uint64_t left = numbers[i]; left || first == end; left /= 10)
            *--first = (char)('0' + left % 10);
        *at++ = ' ';
        at = mempcpy(at, first, end - first);
    }
    *at++ = '\n';
    return at;
}

static uint64_t number_shape(struct batch *batch, const struct event *event, char **at) {
    uint64_t hash = 0;
    for (size_t i = 0; i < SHAPE_NUMBERS; i++)
        hash = scramble(hash + event->shape[i]);
    for (;; hash++) {
        struct known_shape *known = &batch->shapes[hash % SHAPE_SLOTS];
        if (!known->shape) {
            *known = (struct known_shape){event->shape, batch->shape_count++};
            *at = put_line(*at, TRACE_SHAPE, event->shape, SHAPE_NUMBERS);
        }
        if (memcmp(known->shape, event->shape, sizeof event->shape) == 0)
            return known->number;
    }
}

static char *put_event(struct batch *batch, char *at, const struct event *event, uint64_t since) {
    bool is_work = event->kind == TRACE_WORK;
    uint64_t shape = is_work ? number_shape(batch, event, &at) : 0;
    uint64_t numbers[] = {event->time - since,   event->first,       event->second,
                          event->setting.shared, event->setting.own, shape};
    if (event->stack)
        at = put_line(at, TRACE_STACK, &(uint64_t){event->stack}, 1);
    return put_line(at, event->kind, numbers, sizeof numbers / sizeof *numbers - !is_work);
}

static void add_if_scoped(const struct event *event) {
    uint64_t end = event->time + event->first;
    if (event->kind != TRACE_WORK || !event->setting.shared || end <= scoped_until)
        return;
    scoped_ns += end - (event->time > scoped_until ? event->time : scoped_until);
    scoped_until = end;
}

static int earliest_first(const void *left, const void *right) {
    const struct event *one = *(struct event *const *)left, *other = *(struct event *const *)right;
    if (one->time != other->time)
        return one->time < other->time ? -1 : 1;
    return (one > other) - (one < other);
}

static void write_ranges(void) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    ranges_write();
    pthread_mutex_unlock(&lock);
}

static void write_batch(struct batch *batch) {
    char head[sizeof "block\t\t\n" + LONGEST_NUMBER + LONGEST_NUMBER], *at = batch->text;
    if (batch->count == 0)
        return;
    for (size_t i = 0; i < batch->count; i++)
        batch->order[i] = &batch->events[i];
    qsort((void *)batch->order, batch->count, sizeof(struct event *), earliest_first);
    for (size_t i = 0; i < batch->count; i++) {
        at = put_event(batch, at, batch->order[i], batch->order[i ? i - 1 : 0]->time);
        add_if_scoped(batch->order[i]);
    }
    write_ranges();
    snprintf(head, sizeof head, "block\t%" PRIu64 "\t%td\n", batch->order[0]->time,
             at - batch->text);
    append(head, batch->text, at - batch->text);
    if (batch->shape_count)
        memset(batch->shapes, 0, sizeof batch->shapes);
    batch->count = batch->shape_count = 0;
}

static void add(struct batch *batch, const struct event *event) {
    pthread_mutex_lock(&batch->lock);
    batch->events[batch->count++] = *event;
    if (batch->count == BATCH_EVENTS)
        write_batch(batch);
    pthread_mutex_unlock(&batch->lock);
}

void output_record(const struct event *event) {
    add(&recorded, event);
}

void output_now(enum trace_event kind, uint64_t first, uint64_t second, uint32_t stack) {
    struct event event = {kind, 0, first, second, ranges_now(), .stack = stack};
    cupti.now(&event.time);
    add(&current, &event);
}

void output_flush(void) {
    struct batch *batches[] = {&recorded, &current};
    for (size_t i = 0; i < 2; i++) {
        pthread_mutex_lock(&batches[i]->lock);
        write_batch(batches[i]);
        pthread_mutex_unlock(&batches[i]->lock);
    }
}

uint64_t kernelgate_trace_scoped_ns(void) {
    pthread_mutex_lock(&recorded.lock);
    uint64_t ns = scoped_ns;
    pthread_mutex_unlock(&recorded.lock);
    return ns;
}
