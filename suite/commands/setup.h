/* What commands share: checked options, the project's settings and the device. */
#ifndef COMMANDS_SETUP_H
#define COMMANDS_SETUP_H

#include "commands/options.h"
#include "config/rules.h"
#include "gate/side.h"

struct setup {
    const struct options *options;
    struct settings *settings;                   /* with the command line's overrides */
    struct request request;                      /* its device is null until setup_device */
    char *root, *project, *commit, *source_name; /* the request's */
    bool names_sources;                          /* its settings file does */
    int rounds;                                  /* 0 if not given */
};

struct setup *setup_new(const struct options *options, GError **error);
void setup_free(struct setup *setup);

/* Completes the request. With `for_a_verdict`, a CI job never gets the CPU unasked. */
bool setup_device(struct setup *setup, bool for_a_verdict, GError **error);

/* In a run of all the project's cases, each section must match one on some side. `base` and
 * `stored` may be null. */
bool setup_check_sections(const struct setup *setup, const struct side *side,
                          const struct side *base, const struct results *stored, GError **error);

/* The command line that repeats this one for a single case, up to the filter's value. */
char *setup_rerun_prefix(const struct setup *setup, const char *command);

/* The rules that the options ask for. */
struct rules *setup_rules(const struct setup *setup, GError **error);

bool running_in_ci(void);

typedef struct setup Setup;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Setup, setup_free)

#endif
