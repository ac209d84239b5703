/* What the sources share that run someone else's program. A round is one call of the kind's `run`,
 * between two readings of the controls. Only running it names the cases, so opening takes the
 * first round.
 *
 * `run` gets the cases that are wanted, or null for all, and may give more. A program that fails is
 * no error: `failure` then says how it ended, and that becomes the message of each case that it
 * left out. */
#ifndef SOURCE_PROGRAM_H
#define SOURCE_PROGRAM_H

#include "source/source.h"

/* A kind's state starts with this, and program_close frees it. */
struct program_state {
    struct results *round; /* measured, and not yet handed over */
    char *failure, *disturbance;
    bool keeps_controls; /* their worker stays on the GPU while the program runs */
};

bool program_open(struct source *source, GError **error);
source_step program_round;
void program_fingerprint(struct source *source, const json_t *cases, const json_t *used);
void program_close(struct source *source);

/* Entries of the listing under the names that the program itself has for them, or null for null. */
json_t *program_own_cases(const struct source *source, const json_t *cases);

/* Where the command runs, or null for here. */
const char *program_folder(const struct request *request);
/* For `failure`: the command, how it ended and its last words. */
char *program_describe_failure(const struct request *request, const char *ending, const char *log);
void program_show_log(const char *log);

#endif
