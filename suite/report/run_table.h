/* Results on a terminal, when there is nothing to compare them with. */
#ifndef REPORT_RUN_TABLE_H
#define REPORT_RUN_TABLE_H

#include "store/results.h"

/* A row for each case, then why any failed or was skipped, and how to rerun those that failed. */
void run_table_render(const struct results *results, const char *rerun_prefix, GString *output);

void run_table_explain(const struct case_result *result, const char *rerun_prefix, GString *output);

size_t run_table_count(const struct results *results, enum case_status status);

#endif
