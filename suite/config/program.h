/* What a project measures: the source of [general], or that of a [program NAME] section. */
#ifndef CONFIG_PROGRAM_H
#define CONFIG_PROGRAM_H

#include "util/error.h"

#define PROGRAM_KEYS "exec, trace, build, bound, preload, harness and kernels"

struct program {
    char *name;         /* which starts its cases' names; null for that of [general] */
    char **load;        /* usable from the working directory; null for the built-in workloads */
    char *exec, *trace; /* a command to run in place of modules; at most one is set */
    char *build;        /* null unless it is given */
    char *bound, *preload;
    char *harness;     /* patterns; null for the usual files */
    char *kernels;     /* patterns for those that get verdicts of their own; null for all */
    bool is_an_option; /* so its command runs in the working directory, not in the project */
};

void program_free(struct program *program);

bool program_has_key(const char *key);
bool program_set(struct program *program, const char *key, const char *value, GError **error);
/* Fills in what a section leaves to [general]. */
void program_inherit(struct program *program, const struct program *general);

/* That of `exec` or `trace`, or null. */
const char *program_command(const struct program *program);

/* What it calls a case of its own. The caller frees it. */
char *program_case_name(const struct program *program, const char *own_name);

#endif
