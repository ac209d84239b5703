/* Which of a project's call sites spend more than they did, from a survey of each side that took
 * stacks. */
#ifndef EXPLAIN_SITES_H
#define EXPLAIN_SITES_H

#include "explain/callers.h"
#include "explain/line_map.h"
#include "trace/recording.h"

enum deed { DEED_WAIT, DEED_FREE, DEED_ALLOCATE, DEED_HOLD, DEED_IDLE };

/* A case in one side's survey. */
struct spender {
    const struct extent *extent;
    GHashTable *callers; /* from callers_find */
    double repeats;
};

struct site {
    struct caller caller;
    struct caller unplaced; /* what it called that is the project's too but has no lines, or zero */
    double amounts[2];      /* the base's and the candidate's */
    /* Of memory, all that it allocated; of idle time, the part that is guessed. */
    double asides[2];
    bool is_doubtful; /* it may only be one of the base's sites in another place */
};

/* struct site: those that grew by `least` or more, the greatest first. */
GArray *sites_that_grew(const struct spender sides[2], enum deed deed, double least,
                        struct line_map *map);

#endif
