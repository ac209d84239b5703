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
    struct script *script;   /* in place of anything real, or null */
    char **filters;          /* null for all cases */
    json_t *parameters;      /* name to value, from --set */
    struct shard shard;
    bool small, peers;
    const char *pictures; /* the folder for pictures of wrong outputs, or null */
};

/* A struct request for each of the project's programs whose cases the filters can match. */
GArray *request_split(const struct request *whole);

#endif
