/* A project's kernelgate.ini (docs/reference.md), and the command line's overrides of it. */
#ifndef CONFIG_SETTINGS_H
#define CONFIG_SETTINGS_H

#include "config/program.h"
#include "measure/measure.h"

#define SETTINGS_FILE "kernelgate.ini"
enum { MOST_ROUNDS = 1000 };

enum timer { TIMER_UNSET, TIMER_EVENTS, TIMER_TRACE };
enum sanitizing { SANITIZE_UNSET, SANITIZE_NONE, SANITIZE_CHANGED, SANITIZE_ALL };

struct case_settings {
    double threshold, host_threshold, memory_threshold;
    double wide_margin, host_wide_margin; /* what another machine can do to the case */
    int rounds; /* to start with; 0 for the fewest that could show a slowdown */
    int max_rounds;
    enum timer timer;
    enum sanitizing sanitize;
    unsigned warns; /* a bit for each measure whose loss is reported, and fails nothing */
};

struct settings {
    char *project;   /* the folder of the settings file, or the working directory */
    char *path;      /* of the file, whether or not it exists */
    char *baselines; /* usable from the working directory */
    struct program *general;
    GPtrArray *programs; /* those of the [program] sections */
    struct case_settings defaults;
    bool threshold_is_an_option, sanitize_is_an_option;
    double budget_s, timeout_s, sanitize_budget_s;
    GArray *rules; /* by case pattern, in the file's order */
};

/* Reads `path`, or else the nearest kernelgate.ini at or above the working directory, if any. */
struct settings *settings_load(const char *path, GError **error);
void settings_free(struct settings *settings);

/* Sets a key of [general]. */
bool settings_set(struct settings *settings, const char *key, const char *value, GError **error);

/* Later sections win over earlier ones, and all win over [general]. --sanitize wins over all. */
struct case_settings settings_for_case(const struct settings *settings, const char *name);
/* The least rise of a judged measure that counts, as a fraction. */
double settings_threshold(const struct case_settings *settings, enum measure measure,
                          bool host_bound);

/* Fails if a section's pattern matches none of the names, and names the nearest. */
bool settings_check_sections(const struct settings *settings, const GPtrArray *names,
                             GError **error);
/* Whether another version of the file has this program's section. */
bool settings_text_has_program(const char *text, const struct program *program);

/* A path in the project, usable from the working directory. */
char *settings_project_path(const struct settings *settings, const char *path);

bool settings_parse_rounds(const char *text, int *rounds, GError **error);

#endif
