/* One step of each side, for the cases that have them: as a chart, and as a file for Perfetto. */
#ifndef REPORT_TIMELINES_H
#define REPORT_TIMELINES_H

#include "report/contents.h"
#include "store/step.h"
#include "util/ownership.h"

struct steps {
    struct step sides[2]; /* the base's, and the candidate's */
};

/* False if the row has none. Clear them in any case. */
bool steps_of_row(struct steps *steps, const struct row *row);
void steps_clear(struct steps *steps);

/* In the Chrome trace format, with each side as a process. */
bool timelines_write(const struct contents *contents, GError **error);
/* Of the row's file within the report, or null if it has none. The caller frees it. */
char *timelines_path(const struct row *row);
void timelines_claim(struct claims *claims, const char *folder);

typedef struct steps Steps;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Steps, steps_clear)

#endif
