/* Saves the machine code that the process loads, when the runner asks for it. */
#include "inject/parts.h"

#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Eager loading of a large framework must not fill the disk. */
enum { MOST_SAVED_BYTES = 1 << 30 };

bool is_surveying;

bool survey_find_path(char path[PATH_MAX], const char *name) {
    const char *folder = getenv(TRACE_FOLDER_VARIABLE);
    return folder && snprintf(path, PATH_MAX, "%s/%s", folder, name) < PATH_MAX;
}

/* A file says so, since the fork of a preloaded Python cannot be given a new environment. */
void survey_open(void) {
    char path[PATH_MAX];
    is_surveying = (survey_find_path(path, TRACE_SURVEY_FILE) && access(path, F_OK) == 0) ||
                   (survey_find_path(path, TRACE_FACTS_FILE) && access(path, F_OK) == 0);
}

void survey_save(const struct loaded_module *module) {
    static atomic_size_t saved_bytes;
    char path[PATH_MAX];
    if (!is_surveying || atomic_fetch_add(&saved_bytes, module->size) > MOST_SAVED_BYTES ||
        !survey_find_path(path, "XXXXXX" TRACE_CUBIN_SUFFIX))
        return;
    int file = mkostemps(path, strlen(TRACE_CUBIN_SUFFIX), O_CLOEXEC);
    if (file < 0)
        return;
    if (write(file, module->cubin, module->size) != (ssize_t)module->size)
        unlink(path);
    close(file);
}
