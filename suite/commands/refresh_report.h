/* What `baseline` shows of the old against the new. It decides nothing about what is stored. */
#ifndef COMMANDS_REFRESH_REPORT_H
#define COMMANDS_REFRESH_REPORT_H

#include "baseline/refresh.h"
#include "commands/setup.h"

struct refresh_report {
    const char *folder;
    /* The baseline that --against names, or for a new model the newest of another; else null. */
    struct results *other;
    char *other_path;
};

/* Before measuring, so that a mistyped option costs nothing. */
struct refresh_report *refresh_report_new(const struct setup *setup, const struct machine *machine,
                                          bool has_own_baseline, GError **error);
void refresh_report_free(struct refresh_report *report);

/* Prints the table, and writes the folder if there is a baseline to compare with. `path` is that of
 * the one being refreshed. A folder that cannot be written is only a notice. */
void refresh_report_write(const struct refresh_report *report, const struct refresh *refresh,
                          const char *path);

typedef struct refresh_report RefreshReport;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RefreshReport, refresh_report_free)

#endif
