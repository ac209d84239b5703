#ifndef STORE_SOFTWARE_CHANGES_H
#define STORE_SOFTWARE_CHANGES_H

#include "store/results.h"

/* A line for each package, library and variable that the two ran with, and that differs. */
void software_list_changes(const struct case_result *before, const struct case_result *after,
                           GPtrArray *lines);

#endif
