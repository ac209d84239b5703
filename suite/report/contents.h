/* What the page and the summary show: a comparison, each case's history, and the charts. */
#ifndef REPORT_CONTENTS_H
#define REPORT_CONTENTS_H

#include "history/history.h"
#include "judge/comparison.h"

/* Only the worst cases are drawn, and only their latest runs, so that a report stays quick. */
enum { MOST_CHARTED_CASES = 120, MOST_CHARTED_RUNS = 200 };

struct chart {
    char *name;          /* of its files in charts/, without a suffix; null if it has none */
    const char *why_not; /* a sentence, or null if there is nothing to say */
    bool is_drawn;       /* else it has only data, for the overview */
    bool is_spare;       /* it shows no failure, so the page holds it only while there is room */
    bool has_png;        /* beside its SVG */
    bool has_narrow;     /* and a second SVG, laid out for a phone */
};

struct row {
    const char *name;
    const struct judged_case *judged;    /* null in a report on a history alone */
    const struct history_series *series; /* null if the case was never recorded */
    struct chart rounds, trend, timeline;
};

struct contents {
    const struct comparison *comparison; /* null in a report on a history alone */
    const struct history *history;       /* may be null */
    struct row *rows;                    /* worst first */
    size_t row_count;
    struct chart changes, speedups, overview, limits;
    GPtrArray *notes;   /* on the report itself, such as why it has no charts */
    const char *folder; /* where it is written, or null */
    size_t png_cases;   /* as in struct report_request */
};

/* Borrows both; either may be null. */
struct contents *contents_new(const struct comparison *comparison, const struct history *history);
void contents_free(struct contents *contents);
void contents_forget_charts(struct contents *contents);

/* The row's result in this run, if it has a time that its history does not hold yet. */
const struct case_result *contents_unrecorded(const struct contents *contents,
                                              const struct row *row);

/* The latest recorded runs and this one, such as ▄▄▄▄█, where ▄ is the base. With no history, the
 * base's rounds, a space, and this run's. Empty if nothing was compared. The caller frees it. */
char *contents_sparkline(const struct contents *contents, const struct row *row);

/* What was compared with what, and where. Null if that is not known. The caller frees it. */
char *contents_provenance(const struct contents *contents);

/* "History of 81 cases over 16 runs: 2 slower, 79 steady". The caller frees it. */
char *contents_history_headline(const struct contents *contents);

/* A few sentences on the cases that have crept, which no single comparison can see. */
GPtrArray *contents_list_creep(const struct contents *contents);

void summary_render(const struct contents *contents, GString *output);
void page_render(const struct contents *contents, GString *output);

typedef struct contents Contents;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Contents, contents_free)

#endif
