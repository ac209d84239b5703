/* Adds a run's summary to a history. */
#ifndef HISTORY_RECORD_H
#define HISTORY_RECORD_H

#include "config/settings.h"
#include "store/results.h"

struct recording {
    const struct results *results;
    const struct settings *settings; /* of the project whose renames and commits apply */
    bool is_baseline, any_device;
    /* What history_record did. The caller frees the path. */
    char *path;
    size_t cases; /* those with undisturbed times; the others are left out */
    bool was_there;
};

bool history_record(const char *folder, struct recording *recording, GError **error);

/* Where a device's history lives unless --history names a place. */
char *history_device_folder(const struct settings *settings, const struct machine *machine);

#endif
