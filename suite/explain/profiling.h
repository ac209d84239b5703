/* Has the counters read for the suspects: one run of each source for all of its cases. */
#ifndef EXPLAIN_PROFILING_H
#define EXPLAIN_PROFILING_H

#include "explain/suspect.h"
#include "source/source.h"
#include "trace/survey.h"

struct profiling;

struct profiling *profiling_new(void);
void profiling_free(struct profiling *profiling);

/* Where one side of a suspect runs. */
struct whereabouts {
    const struct source *source;
    const struct survey *survey;
    json_t *listed; /* its case's entry */
};

/* The first to ask are served, for as long as that stays quick. Returns whether it is. */
bool profiling_ask(struct profiling *profiling, const struct suspect *suspect,
                   const struct whereabouts sides[2]);
/* Says once what keeps it from them. */
void profiling_run(struct profiling *profiling);
/* Then a source's struct counted_launch, or null. */
const GArray *profiling_launches(const struct profiling *profiling, const struct source *source);

#endif
