#ifndef SOURCE_REQUEST_H
#define SOURCE_REQUEST_H

#include "config/settings.h"
#include "observe/watch.h"
#include "source/device.h"
#include "util/process.h"

#define BUILD_TIMEOUT_S (6 * 3600.0)

/* How another revision's processes are kept to its own code. All null for the candidate. */
struct observing {
    const struct plan *plan;
    bool (*audit)(void *data, const struct watch *rounds, bool complete, GError **error);
    void *data;
    bool has_our_harness;
};

/* The tests of a suite that a gate's sides need not run. Each object has a test's name, and the
 * digest of its values or else true. */
struct narrowing {
    char **filters;
    json_t *elsewhere; /* in other shards; opening the candidate fills it */
    json_t *cleared;   /* a side that opens without these has no counts that the whole would have */
};

/* What to measure, and at which revision. It owns nothing. */
struct request {
    const struct settings *settings;
    const struct program *program; /* null in a request for the whole project */
    struct device *device;
    struct place place; /* of its processes */
    struct observing observing;
    const char *root, *project; /* the real paths of the repository and of the settings' folder */
    const char *commit;         /* may be null */
    bool dirty;
    const char *source_name; /* as in struct provenance */
    char **load;             /* modules and folders of them; null for the built-in ones */
    const char *needed;    /* the built-in modules that a base must have, as words; null for all */
    struct script *script; /* in place of anything real, or null */
    char **filters;        /* null for all cases */
    json_t *parameters;    /* name to value, from --set */
    struct shard shard;
    const struct narrowing *narrowing; /* null if a suite must run whole */
    bool small, peers;
    const char *pictures; /* the folder for pictures of wrong outputs, or null */
};

/* A struct request for each of the project's programs whose cases the filters can match. */
GArray *request_split(const struct request *whole);

#endif
