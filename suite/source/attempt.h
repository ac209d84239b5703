/* One run of a traced command, in as many processes as its tests need, and what that left. */
#ifndef SOURCE_ATTEMPT_H
#define SOURCE_ATTEMPT_H

#include "source/launcher.h"
#include "trace/suite.h"
#include "trace/survey.h"

struct attempt {
    const struct survey *survey; /* null in a round */
    bool is_first;               /* so it is narrowed, and gathers the facts */
    /* Set by running it. */
    char *failure, *uncollected;
    struct suite suite;
    struct recording *recording;
};

void attempt_clear(struct attempt *attempt);

/* `cases` are under the program's own names, or null for all. */
bool attempt_run(struct launcher *launcher, const json_t *cases, struct attempt *attempt,
                 GError **error);
/* The same for a round after the first. */
bool attempt_run_again(struct launcher *launcher, const json_t *cases, struct attempt *attempt,
                       GError **error);
/* Runs no test, but looks for these cases of another revision. */
bool attempt_seek(struct launcher *launcher, const GPtrArray *cases, struct attempt *attempt,
                  GError **error);

typedef struct attempt Attempt;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Attempt, attempt_clear)

#endif
