/* Loads a workload module, and expands its descriptors into named cases with their parameters. */
#ifndef WORKER_MODULE_H
#define WORKER_MODULE_H

#include "util/error.h"

#include <kernelgate.h>

#define OTHER_INTERFACE                                                                            \
    "built for another interface; rebuild it against the kernelgate.h in `kernelgate "             \
    "--include-dir`"

enum size_class { SIZE_FULL, SIZE_CPU, SIZE_SMALL };

struct case_plan {
    char *name;
    const struct module *module;
    struct kg_workload workload;
    struct kg_case variant; /* with the workload's hooks where it has none of its own */
    json_t *parameters;     /* name to value */
    json_t *declared;       /* name to {"help", "tuning"} */
};

struct module {
    char *path;
    void *handle;
    const char *(*cuda_error)(void); /* null without CUDA code */
    GPtrArray *cases;                /* struct case_plan */
};

/* `settings` maps parameter names to the user's values. Only the cases whose names are in `wanted`
 * are planned, or all if that is null. The library stays loaded for good. */
struct module *module_load(const char *path, enum size_class size, json_t *settings,
                           GHashTable *wanted, GError **error);
void module_free(struct module *module);
const struct case_plan *module_find_case(const struct module *module, const char *name);

#endif
