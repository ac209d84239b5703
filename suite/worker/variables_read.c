#include "worker/variables_read.h"

#include "observe/places.h"
#include "util/files.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_READINGS = 2048, LONGEST_NAME = 128 };

/* Never locked or allocated: getenv is called from allocators, and within timed code. */
static struct reading {
    _Atomic(const void *) caller;
    char name[LONGEST_NAME];
} readings[MOST_READINGS];
static atomic_int count;
static bool is_started;

static void note(const char *name, const void *caller) {
    for (int i = MIN(count, MOST_READINGS); i-- > 0;)
        if (readings[i].caller == caller && strncmp(readings[i].name, name, LONGEST_NAME - 1) == 0)
            return;
    int slot = count < MOST_READINGS ? count++ : MOST_READINGS;
    if (slot >= MOST_READINGS)
        return;
    strncpy(readings[slot].name, name, LONGEST_NAME - 1);
    readings[slot].caller = caller;
}

/* A sanitizer's run-time library may call it before it is ready itself. */
__attribute__((no_sanitize("address", "undefined"))) char *getenv(const char *name) {
    if (is_started)
        note(name, __builtin_return_address(0));
    for (char **pair = environ; pair && *pair && *name; pair++) {
        size_t same = 0;
        while (name[same] && name[same] == (*pair)[same])
            same++;
        if (!name[same] && (*pair)[same] == '=')
            return *pair + same + 1;
    }
    return NULL;
}

void variables_read_start(void) {
    is_started = true;
}

static bool is_a_module(const char *path) {
    void *library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    return library && (dlsym(library, "kg_module_entry") || dlsym(library, "cuda_backend") ||
                       dlsym(library, "InitializeInjection"));
}

static bool is_the_projects(const void *caller, const char *module, const char *root) {
    Dl_info found, worker;
    if (!dladdr(caller, &found) || !dladdr(readings, &worker))
        return true;
    if (found.dli_fbase == worker.dli_fbase)
        return false;
    return *found.dli_fname != '/' || g_str_equal(found.dli_fname, module) ||
           (!place_is_the_systems(found.dli_fname, root) && !is_a_module(found.dli_fname));
}

json_t *variables_read(const char *module, const char *root) {
    json_t *names = json_object();
    for (int i = 0, end = MIN(count, MOST_READINGS); i < end; i++)
        if (readings[i].caller && !json_is_true(json_object_get(names, readings[i].name)))
            json_object_set_new(names, readings[i].name,
                                json_boolean(is_the_projects(readings[i].caller, module, root)));
    return names;
}
