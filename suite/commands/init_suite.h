/* The test suite that a repository already has, as settings. */
#ifndef COMMANDS_INIT_SUITE_H
#define COMMANDS_INIT_SUITE_H

#include "config/program.h"

/* A program with `trace`, and `build` where it needs one. Its name is the kind of
 * suite. Null if the folder has none that is known. */
struct program *init_find_suite(const char *folder);

#endif
