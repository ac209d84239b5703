/* One recorded run. Each has a file of its own, so that two branches never edit the same one. */
#ifndef HISTORY_RUN_FILE_H
#define HISTORY_RUN_FILE_H

#include "history/history.h"

#define RUN_FILE_SUFFIX ".json"
enum { HISTORY_FORMAT = 1 };

/* A case is a list with these items. */
enum run_item {
    ITEM_MEDIAN,
    ITEM_LOW,
    ITEM_HIGH,
    ITEM_BOUND,
    ITEM_PROBLEM,
    ITEM_CODE,
    ITEM_MACHINE, /* an index into "machines" */
    ITEM_MEASURES /* optional: each other measure's name to its first four items */
};

struct run_entry {
    const char *name;
    enum measure measure; /* a case's time comes first */
    bool host_bound;
    struct history_point point;
};

struct run_file {
    struct history_run run; /* first, so that a pointer to it is one to the whole */
    /* In microseconds. The time of the commit is that of the run if git did not know it. */
    gint64 measured, committed, baseline_time;
    bool is_baseline;
    double timer_floor_ns;
    GArray *machines; /* struct machine */
    GArray *entries;  /* struct run_entry, with their strings in the reader's chunk */
    json_t *renamed;  /* from a case's name to its former names, latest first */
};

/* Threads may share `strings`. */
struct run_file *run_file_load(const char *path, GStringChunk *strings, GError **error);
void run_file_free(struct run_file *file);

/* An ISO 8601 date, or date and time, as UTC. Without a zone it is in UTC. Null if it is none. */
GDateTime *run_time_parse(const char *text);

typedef struct run_file RunFile;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RunFile, run_file_free)

#endif
