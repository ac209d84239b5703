/* The parts that reduce a stream of events to a recording's extents. Each takes the events of its
 * kinds in order, with the extents that they lie in; ending it fills those in, and frees it. */
#ifndef TRACE_REDUCTION_H
#define TRACE_REDUCTION_H

#include "store/launches.h"
#include "trace/recording.h"

/* recording.c: adds it if it is new. */
struct spending *extent_spending(struct extent *extent, const struct stack *stack);

/* timeline.c: work. `extents` must last until the end. */
struct timeline *timeline_new(void);
void timeline_take(struct timeline *timeline, const struct event *event, const GPtrArray *extents);
void timeline_end(struct timeline *timeline);

/* gaps.c: the times for which the device was idle. */
struct gap_place {
    struct extent *extent;
    const char *before, *after;
    const struct stack *stack; /* of the work after it, or null */
};
struct gaps *gaps_new(void);
/* `novelties` counts the times that a process has launched a kernel for the first time. */
void gaps_add(struct gaps *gaps, struct gap_place place, size_t novelties, double ns);
void gaps_end(struct gaps *gaps);

/* waits.c */
struct waits *waits_new(void);
void waits_take(struct waits *waits, const struct event *event, const GPtrArray *extents);
void waits_end(struct waits *waits);

/* holdings.c: memory. */
struct holdings *holdings_new(void);
void holdings_take(struct holdings *holdings, const struct event *event, const GPtrArray *extents);
void holdings_end(struct holdings *holdings);

#endif
