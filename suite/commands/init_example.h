#ifndef COMMANDS_INIT_EXAMPLE_H
#define COMMANDS_INIT_EXAMPLE_H

#include "util/error.h"

/* Writes a project that gates an example kernel, or nothing if any of its files exists. */
bool init_write_example(const char *project, unsigned *files, GError **error);

#endif
