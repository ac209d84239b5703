/* The files of one round (inject/tracer.h), as one stream of events in order of time. Only the
 * blocks that overlap are in memory at once. */
#ifndef TRACE_EVENTS_H
#define TRACE_EVENTS_H

#include "inject/tracer.h"
#include "util/error.h"

struct frame {
    enum trace_frame kind;
    const char *file, *function; /* either may be null */
    guint64 number;
};

struct stack {
    const char *call;
    size_t index, count; /* the first is its place among all */
    struct frame frames[];
};

/* What the processes said beside their events. */
struct remarks {
    size_t processes;
    char *obstacle;    /* why a process could not be traced, or null */
    char *loss;        /* why a process's events are not whole, or null */
    json_t *loss_from; /* the same for those that last worked within a scope, by scope */
    json_t *limits;    /* of one SM; null outside a survey */
    GPtrArray *stacks; /* of them all */
    bool is_crowded, hides_memory_use, lacks_stacks;
};
void remarks_clear(struct remarks *remarks);

/* Symbols and the names of ranges are interned, so their addresses compare. */
struct shape {
    const char *symbol; /* without the hashes that differ from build to build */
    guint64 numbers[SHAPE_NUMBERS];
};

/* The ranges that an event lies in, each once: the whole program's, with no name, and then the
 * others from the innermost. */
struct setting {
    void *data; /* null at first, and the taker's to set and to free */
    size_t count;
    const char *ranges[];
};

struct event {
    enum trace_event kind;
    guint64 time, first, second;
    size_t process;
    struct setting *setting;
    const struct shape *shape; /* of work; good until the next event */
    const struct stack *stack; /* may be null; lasts as long as the remarks */
};

typedef void event_taker(void *data, const struct event *event);

/* A process's last event releases all its memory. Texts are interned in `texts`. */
bool events_read(const char *folder, struct remarks *remarks, GStringChunk *texts,
                 event_taker *take, void *data, GError **error);

#endif
