/* Which variables can bear on a build or a round. Reading one is no system call, so it cannot be
 * observed: each one counts, unless it is known to be about something else. */
#ifndef OBSERVE_VARIABLES_H
#define OBSERVE_VARIABLES_H

#include "util/error.h"

enum variable_kind {
    VARIABLE_COUNTS,
    /* It changes with each login or CI job, or is a secret. It counts if the project names it. */
    VARIABLE_OF_SESSION,
    VARIABLE_NEVER_COUNTS, /* the shell's, make's and the gate's own */
};

enum variable_kind variable_kind(const char *name);

/* The sorted names in an environment, or in ours for null. */
char **variable_names(char **environment);
char **variables_of_session(char **environment);

/* Adds each of the names that is a word of the text, or of the file, to a set. */
void variables_find(char **names, const char *text, size_t size, GHashTable *found);
void variables_find_in_file(char **names, const char *path, GHashTable *found);

#endif
