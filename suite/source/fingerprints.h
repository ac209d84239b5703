/* Makes a source's fingerprints from the record of its rounds. Two that wrongly differ cost time,
 * and two that wrongly agree pass a regression: where the record is not whole, there is none.
 *
 * They are kept in the entries of its listing, as "fingerprint", beside the "used" and "software"
 * of struct provenance. An entry that is "provisional" has had no round yet, and its fingerprint
 * lacks what only a round can show. */
#ifndef SOURCE_FINGERPRINTS_H
#define SOURCE_FINGERPRINTS_H

#include "config/program.h"
#include "observe/watch.h"

struct fingerprints;

/* It borrows the watch, and copies the environment that the rounds have, or ours for null. */
struct fingerprints *fingerprints_new(struct watch *watch, char **environment);
void fingerprints_free(struct fingerprints *fingerprints);

/* For an entry of a worker's listing. `used` adds to what the record shows, and may be null. */
void fingerprints_of_module(struct fingerprints *fingerprints, json_t *entry, const json_t *used);

/* One for all that a command has done so far. */
void fingerprints_of_command(struct fingerprints *fingerprints, json_t *listed,
                             const char *command);

/* After that, gives each test of these facts (trace/facts.h), and all within it, a fingerprint of
 * its own, and marks them "has_facts". The `covered` paths count only by a test's "code", and where
 * it read them under its mark. */
void fingerprints_of_tests(struct fingerprints *fingerprints, json_t *listed,
                           const struct program *program, json_t *facts, const json_t *covered);

#endif
