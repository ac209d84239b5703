/* What the pytest plug-in (scripts/tracing/kernelgate_pytest.py) and the runner tell each other. */
#ifndef TRACE_SUITE_H
#define TRACE_SUITE_H

#include "trace/cases.h"

struct suite {
    json_t *outcomes; /* by test: {"status", "message", "scope", "repeats"} */
    size_t begun;
    size_t expected; /* that count, once the last process has begun all that it collected */
    bool has_failure, lacks_tests; /* the second: a file of them could not be collected */
};

/* `cases` have a "name". */
bool suite_ask_for(const char *folder, const json_t *cases, GError **error);

/* Reads it anew. `outcomes` stays null if the plug-in never ran. A test that began and did not end
 * has failed, with `ending` as its message. */
bool suite_read(struct suite *suite, const char *folder, const char *ending, GError **error);
void suite_clear(struct suite *suite);

/* A case for each test that used the GPU, failed or was skipped. */
void suite_put_cases(const struct suite *suite, const struct layout *layout,
                     const struct recording *recording, struct results *round);

/* A library's first use costs memory and waits, and the first test to use it pays. So where a round
 * has other tests than the last, each one's counts go on from where they were. `memory` starts as
 * an empty object, and lasts from round to round. */
void suite_level_counts(json_t *memory, const struct results *round);

typedef struct suite Suite;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Suite, suite_clear)

#endif
