#ifndef REVISION_EXPORTS_H
#define REVISION_EXPORTS_H

#include "util/error.h"

/* Our environment, as it would be had the user typed the same in another revision's tree. It
 * differs where a make started us: what its Makefile exported is the candidate's, as much as any
 * source. */
char **exports_at_revision(const char *root, const char *tree, const char *commit,
                           char **observed_environment);

#endif
