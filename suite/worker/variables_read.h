/* The variables that code in the worker has asked for. The program's own getenv stands in for the C
 * library's, since reading one is no system call that the observer could see. */
#ifndef WORKER_VARIABLES_READ_H
#define WORKER_VARIABLES_READ_H

#include "util/error.h"

void variables_read_start(void);

/* From each name so far to whether the module asked for it, or a library of the project's did. */
json_t *variables_read(const char *module, const char *root);

#endif
