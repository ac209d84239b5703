/* Every form of a comparison. */
#ifndef REPORT_REPORT_H
#define REPORT_REPORT_H

#include "judge/comparison.h"

typedef void report_renderer(const struct comparison *comparison, GString *output);
report_renderer table_render, json_render;

/* The table without what explains it. */
void table_render_rows(const struct comparison *comparison, GString *output);

/* The renderer for a --format, or for the table if that is null. */
report_renderer *report_find_format(const char *name, GError **error);

void report_print(report_renderer *render, const struct comparison *comparison);

/* Before a run: proves that the folder is writable, and removes what an earlier report left. */
bool report_prepare(const char *folder, GError **error);

/* Writes every form into the folder, with the two sides as base.json and results.json. `history`
 * is a folder of recorded runs, or null. */
bool report_write(const struct comparison *comparison, const char *history, const char *folder,
                  GError **error);

#endif
