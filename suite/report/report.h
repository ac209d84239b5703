/* Every form of a comparison. */
#ifndef REPORT_REPORT_H
#define REPORT_REPORT_H

#include "judge/comparison.h"
#include "report/folder.h"

typedef void report_renderer(const struct comparison *comparison, GString *output);
report_renderer table_render, full_table_render, json_render, markdown_render, junit_render,
    csv_render;

/* The base, the machines and the table, without what explains it. `full_list` names where the cases
 * that are folded can be seen; if it is null, none are. */
void table_render_rows(const struct comparison *comparison, const char *full_list, GString *output);

/* The renderer for a --format, or for the table if that is null. */
report_renderer *report_find_format(const char *name, GError **error);

void report_print(report_renderer *render, const struct comparison *comparison);

struct report_request {
    const char *folder;
    const struct settings *settings;
    const char *history; /* a folder of recorded runs, or null for the device's own */
    /* A PNG takes several times as long as an SVG. The overall charts and the worst cases that
     * are not `same` always get one; so do this many of the first cases. */
    size_t png_cases;
    char *const *inputs; /* files that must not be lost if writing fails, or null */
};

/* Writes every form and chart, with the two sides as base.json and results.json. A history that
 * cannot be read, or charts that cannot be drawn, become a note and not an error. */
bool report_write(const struct comparison *comparison, struct report_request request,
                  GError **error);

/* Make hides the exit status, so even a run that ends in an error leaves a report, if it can.
 * `rules` may be null, and so may `inputs`, the files that stay. */
void report_write_error(const char *message, const struct rules *rules, const char *folder,
                        char *const *inputs);

/* Where a history's report can go without replacing a comparison: the folder, or one inside it. */
char *report_history_folder(const char *folder);

/* The page and the charts of a history alone, in place of any page in the folder. */
bool report_write_history(const struct settings *settings, const char *history, const char *folder,
                          GError **error);

#endif
