/* What the adapters for test suites (scripts/tracing/) and the runner tell each other.
 *
 * The runner may name the tests to run in the folder's `wanted`. An adapter appends to `tests`.
 * Each line of both is a JSON object, and those of the second have:
 *
 *   collected              the names of the tests that this process means to run
 *   uncollected, message   a file whose tests are not known
 *   refusal                why no test can be run
 *   begin                  a test's name
 *   test, status, message, assertion, scope, repeats    how it ended, and where its work is
 *   seconds                beside those: since it began
 *   values                 beside those: a digest of its parameters, if its name has positions
 *   found, absent          one of the tests in the folder's `sought`; with that file, none is run
 *   own, elsewhere         how it split its tests, by the folder's `narrowing`
 *   is_narrowed            whether that left any out
 *   code, covered          with TRACE_FACTS_FILE: by test, a digest of what it needs of those files
 */
#ifndef TRACE_SUITE_H
#define TRACE_SUITE_H

#include "trace/cases.h"

#define SUITE_FILE "tests"

struct suite {
    json_t *outcomes;    /* by test: its last line */
    json_t *waiting;     /* as keys: the tests that were collected, and have not begun */
    json_t *uncollected; /* by file: why */
    json_t *sightings;   /* by sought test: whether any process found it */
    json_t *own, *elsewhere, *code, *covered; /* all that was told */
    char *refusal;
    bool has_failure, is_narrowed;
};

/* The test that an entry of the listing is, or lies within. */
const char *suite_test_of(const json_t *entry);
/* `cases` are such entries. */
bool suite_ask_for(const char *folder, const json_t *cases, GError **error);

/* Has it run only the tests that start like one of `starts`, are in the shard, and are not spared.
 */
bool suite_narrow(const char *folder, json_t *starts, struct shard shard, json_t *spared,
                  GError **error);

/* Has the next run only look for these cases of another revision. */
bool suite_seek(const char *folder, const GPtrArray *cases, GError **error);

/* Reads it anew. `outcomes` stays null if no adapter ran. A test that began and did not end has
 * failed, with `ending` as its message. */
bool suite_read(struct suite *suite, const char *folder, const char *ending, GError **error);
void suite_clear(struct suite *suite);

/* The outcomes of the tests that failed. */
json_t *suite_failures(const struct suite *suite);
/* Which files could not be collected and why, or null. The caller frees it. */
char *suite_describe_uncollected(const struct suite *suite);

/* A case for each test that used the GPU, failed or was skipped; and those within it. */
void suite_put_cases(const struct suite *suite, struct layout *layout,
                     const struct recording *recording, struct results *round);

/* A library's first use costs memory and waits, and the first test to use it pays. So where a round
 * has other tests than the last, each one's counts go on from no higher than they were. `memory`
 * starts as an empty object, and lasts from round to round. */
void suite_level_counts(json_t *memory, const struct results *round);

/* Leaves the round only its times and clues. */
void suite_drop_counts(const struct results *round);

typedef struct suite Suite;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Suite, suite_clear)

#endif
