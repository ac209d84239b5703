/* The part of a case's fingerprint that is known without running it: its module, the project's
 * libraries that this links, its parameters, and the files that those name. source/fingerprints.h
 * adds what its rounds are seen to use. */
#ifndef WORKER_FINGERPRINT_H
#define WORKER_FINGERPRINT_H

#include "worker/module.h"

struct fingerprinter;

/* `root` is the real path of the repository. */
struct fingerprinter *fingerprinter_new(const char *root);
void fingerprinter_free(struct fingerprinter *fingerprinter);

/* Appends the parameters' files to `hashed`. The caller frees the result. */
char *fingerprint_of(struct fingerprinter *fingerprinter, const struct case_plan *plan,
                     json_t *hashed);

#endif
