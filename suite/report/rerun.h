/* One command that repeats every case to blame. Each returns new text, or null if there is none. */
#ifndef REPORT_RERUN_H
#define REPORT_RERUN_H

#include "judge/comparison.h"

/* Those cases and no others. */
char *rerun_command(const struct comparison *comparison);

/* For a terminal: where the names are long or many, patterns that may take in more cases. */
char *rerun_command_in_short(const struct comparison *comparison);

#endif
