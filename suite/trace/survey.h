/* A traced run of some cases, with each launch's shape and the machine code. A source makes one
 * more run for it, unless its first holds all that. No verdict depends on it. */
#ifndef TRACE_SURVEY_H
#define TRACE_SURVEY_H

#include "trace/recording.h"

struct survey {
    const char *stacks; /* the letters of the events whose stacks it takes in place of the machine
                           code (inject/tracer.h), or null */
    struct recording *recording; /* this and the next are null unless it takes stacks */
    const char *folder;          /* of the trace, good until the source runs again */
    json_t *scopes;              /* by case; one that could not be traced has none */
    json_t *ranges;
    json_t *limits;    /* of one SM; may be null */
    GPtrArray *cubins; /* paths, good until the source runs again */
    char *scratch;     /* a folder that goes with the survey, or null */
};

struct survey *survey_new(void);
void survey_free(struct survey *survey);

/* For sources. The processes that trace into this folder will make a survey. */
bool survey_ask(const struct survey *survey, const char *folder, GError **error);
/* The case's work is what that range holds, `repeats` times over. */
void survey_set_scope(struct survey *survey, const char *name, const char *range, double repeats);
void survey_take(struct survey *survey, struct recording *recording, const char *folder);

/* The work in the case's range, or null if it has none: [{"name", "symbol", "ns", "launches",
 * "shapes", "counts"}]. Times and launches are of one repeat. The keys of "shapes" are JSON for
 * {"grid", "block", "registers", "local_bytes", "shared_bytes"}, and its values their summed times.
 * "counts" has their launches. With a `size` (trace/shapes.h), only launches of that count. */
json_t *survey_kernels(const struct survey *survey, const char *name, const char *size);

/* In how many shapes the whole run launched a kernel; at least 1. */
int survey_count_shapes(const struct survey *survey, const char *symbol);

#endif
