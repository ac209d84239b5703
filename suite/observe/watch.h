/* The runner's end of the observer: it has processes observed, and sums up their record. */
#ifndef OBSERVE_WATCH_H
#define OBSERVE_WATCH_H

#include "observe/plan.h"

/* What became of a path. Reading or looking at what it had itself written does not count. */
enum path_usage {
    WAS_READ = 1,
    WAS_WRITTEN = 2,
    WAS_LISTED = 4,
    WAS_LOOKED_AT = 8,
    WAS_ABSENT = 16
};

struct watch {
    char *folder;
    struct plan *plan;
    GHashTable *usage;  /* from a path to its enum path_usage */
    GPtrArray *entries; /* struct watch_entry: the uses that were made under a mark, in order */
    char *blindness;    /* why the record is not whole, or null */
    bool used_server, was_refused;
    size_t offset;
    const char *mark;
    GStringChunk *texts;
};

struct watch_entry {
    const char *mark, *path;
    bool is_read;
};

/* Takes the plan. The folder is the caller's to make and to remove, and may hold a record. */
struct watch *watch_new(struct plan *plan, const char *folder);
void watch_free(struct watch *watch);

/* A copy of the environment, or of ours for null, with which a process is observed. */
char **watch_environment(const struct watch *watch, char **environment, GError **error);
/* Takes in what has been recorded since the last call. */
void watch_update(struct watch *watch);

enum path_usage watch_usage(const struct watch *watch, const char *path);
/* The paths that had any of these usages, sorted. The strings are the watch's. */
GPtrArray *watch_paths(const struct watch *watch, enum path_usage any);

typedef struct watch Watch;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Watch, watch_free)

#endif
