/* Results on a terminal, when there is nothing to compare them with. */
#ifndef REPORT_RUN_TABLE_H
#define REPORT_RUN_TABLE_H

#include "store/results.h"

#define NO_GPU_TESTED "This ran on the CPU: no GPU kernel was tested."
#define RANGE_FOOTNOTE "* The range of the rounds: they are too few for a 95% interval."

/* A row for each case, then why any failed or was skipped, and how to rerun those that failed. */
void run_table_render(const struct results *results, const char *rerun_prefix, GString *output);

size_t run_table_count(const struct results *results, enum case_status status);

#endif
