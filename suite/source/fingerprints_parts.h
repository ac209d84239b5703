/* What the files that make fingerprints share. A file's name is as in source/used_files.h. */
#ifndef SOURCE_FINGERPRINTS_PARTS_H
#define SOURCE_FINGERPRINTS_PARTS_H

#include "source/fingerprints.h"
#include "source/used_files.h"

struct fingerprints {
    struct watch *watch;
    struct used_files *files;
    char **environment;
    json_t *by_module; /* from its path to the names of the files that it used, as keys */
    json_t *plugins;   /* the same, of the libraries that any module has loaded by itself */
    json_t *modules;   /* and of the modules, which the driver may open on behalf of any other */
    size_t entries_taken, paths_taken;
    json_t *of_command; /* what every case of a command gets */
    json_t *of_tests;   /* by test: its own fingerprint */
};

/* A set of names is an object's keys. */
void names_add(json_t *set, const char *name);
GPtrArray *names_sorted(json_t *object);
json_t *names_as_array(const GPtrArray *names);
bool name_is_transient(const char *name);

bool watch_is_whole(const struct watch *watch);
/* Returns whether any of them is there. */
bool fingerprints_add_files(struct fingerprints *fingerprints, GChecksum *hash,
                            const GPtrArray *names);
bool fingerprints_add_variable(const struct fingerprints *fingerprints, GChecksum *hash,
                               json_t *software, const char *name);
/* `surroundings` may be null. */
json_t *fingerprint_joined(const char *code, GChecksum *surroundings);

/* fingerprints_command.c */
/* The set of the files that had any of these usages, with sources in place of bytecode. */
json_t *fingerprints_names_used(const struct fingerprints *fingerprints, enum path_usage any);
bool fingerprints_is_own(const struct fingerprints *fingerprints, const char *name);
/* Those that count for a command with these files of its own. */
void fingerprints_add_variables(const struct fingerprints *fingerprints, GChecksum *hash,
                                json_t *software, const GPtrArray *own, const char *command);

#endif
