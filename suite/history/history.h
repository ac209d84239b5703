/* A device's recorded runs as one series for each measure of a case, with the steps and the creep
 * found in each (docs/baselines-and-ci.md). The history owns everything that it points to. */
#ifndef HISTORY_HISTORY_H
#define HISTORY_HISTORY_H

#include "config/settings.h"
#include "store/results.h"

struct history_run {
    char *commit; /* may be null */
    char *time;   /* when it was measured, as 2026-01-31T12:00:00Z */
    /* Its place on a chart's x axis, from 0. Shards and filtered runs of one commit share one. */
    size_t column;
    bool is_clean; /* it is known to have had no uncommitted edits */
};

/* What differs from the case's previous point. */
enum history_mark {
    MARK_BASELINE = 1, /* the baseline was refreshed */
    MARK_DRIVER = 2,
    MARK_TOOLKIT = 4,
    MARK_HOST = 8,     /* another host, processor or card */
    MARK_PROBLEM = 16, /* other sizes or input: times before and after cannot be compared */
};

struct history_point {
    const struct history_run *run;
    const struct machine *machine;
    const char *problem, *code; /* digests, or null; equal ones are the same pointer */
    double median, low, high;   /* with the 95% interval, or the range of a few rounds */
    unsigned marks;             /* enum history_mark, or-ed */
    bool is_fingerprinted; /* equal `code` then shows equal code; other hashes miss some edits */
    unsigned commits; /* since the point before, where a change led here and git knows; else 0 */
};

/* A step happens between points first - 1 and first, and has last == first. Creep builds up
 * from point first to point last. */
struct history_change {
    size_t first, last;
    double before, after;
    double change; /* after / before - 1 */
    char *cause;   /* such as "driver 570.86 -> 580.65"; null if it is put down to the code */
};

struct history_series {
    const char *name; /* the latest, if the case was renamed */
    enum measure measure;
    /* In the series of `time`: those of all its measures, itself included. Null for one it lacks.
     */
    struct history_series *measures[MEASURES];
    bool host_bound;
    double timer_floor_ns;
    GArray *points; /* struct history_point, oldest first: at least one, and one a column at most */
    GArray *steps, *creeps; /* struct history_change, oldest first */
    /* The last point's, if it stands from the rest alone and beyond the margin. Else all zero. */
    struct history_change unconfirmed;
};

struct history {
    GPtrArray *runs;   /* struct history_run, oldest first */
    GPtrArray *series; /* struct history_series, by name: each case's time, and what else moved */
    size_t columns;
    struct history_private *private;
};

/* Reads a folder and finds its steps and creep, with each case's threshold from the settings.
 * A folder that does not exist is an empty history. */
struct history *history_load(const char *folder, const struct settings *settings, GError **error);
/* The same for the `most_runs` that were measured last. */
struct history *history_load_recent(const char *folder, size_t most_runs,
                                    const struct settings *settings, GError **error);
void history_free(struct history *history);

/* The series of `time` of the case that has or once had this name, or null. */
const struct history_series *history_find(const struct history *history, const char *name);

/* Its case's name, and its measure's unless that is `time`. The caller frees it. */
char *history_series_label(const struct history_series *series);

static inline bool history_series_moved(const struct history_series *series) {
    return series->steps->len || series->creeps->len || series->unconfirmed.change != 0;
}

/* The first characters of its commit, or its date if it has none. The caller frees it. */
char *history_run_label(const struct history_run *run);

static inline struct history_series *history_series(const struct history *history, size_t index) {
    return g_ptr_array_index(history->series, index);
}

static inline struct history_point *history_point(const struct history_series *series,
                                                  size_t index) {
    return &g_array_index(series->points, struct history_point, index);
}

static inline struct history_change *history_change(const GArray *changes, size_t index) {
    return &g_array_index(changes, struct history_change, index);
}

typedef struct history History;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(History, history_free)

#endif
