/* What decides how a build comes out, as digests. The caller frees them. */
#ifndef REVISION_INPUTS_H
#define REVISION_INPUTS_H

#include "observe/watch.h"

/* What is known before it runs: these facts, which end with a null, and our variables. */
char *inputs_foreseen(const char *const *facts);

/* What it was seen to depend on outside its tree, as that is now: each compiler, header and
 * library, each file that it looked for in vain, and the variables. */
char *inputs_observed(const struct watch *build, const char *command, char **environment);

#endif
