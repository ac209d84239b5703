/* What a side ran with that the repository does not hold, as provenance's `software`:
 * {"packages": {name: version}, "libraries": {name: digest}, "variables": {name: digest}, "key"}.
 *
 * A variable may be a secret. Its digest is made with a random key that never leaves this account,
 * so no guess can be tried against it. Two digests compare only if "key" is the same. */
#ifndef SOURCE_SOFTWARE_H
#define SOURCE_SOFTWARE_H

#include "util/error.h"

/* Notes a file that was read, if it is a package's or a library. */
void software_add_file(json_t *software, const char *path);

/* Notes a variable, if it is set. Returns its digest, or else null. */
const char *software_add_variable(json_t *software, const char *name, char **environment);

#endif
