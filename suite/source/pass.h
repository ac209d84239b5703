/* One pass over some cases: a fresh worker, and another after each that dies. */
#ifndef SOURCE_PASS_H
#define SOURCE_PASS_H

#include "source/source.h"
#include "source/standby.h"

struct pass {
    const struct request *request;
    const char *label; /* for the progress line */
    json_t *options;   /* the job's "timed", "guards", "prove", "dump", "round" and "limits" */
    struct sink sink;
    json_t *readings;        /* receives the device's limits and NVML's reading; may be null */
    struct standby *standby; /* may be null */
};

/* `cases` are from the catalog. Each remembers the outputs that have passed ("trusted") with the
 * "figures" and "outputs" of that check, that a round has checked it ("checked"), and whether it
 * spoils its worker ("spoiler").
 * A case that crashes or hangs is taken as failed; an error means that the run cannot go on. */
bool pass_run(const struct pass *pass, const json_t *cases, GError **error);

/* An output that equals one which passed the same module's check, on the same inputs, passes. */
void pass_recall(json_t *entry, const struct case_result *stored);

#endif
