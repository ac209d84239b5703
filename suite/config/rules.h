/* What a comparison is judged by: the project's settings and declarations, seen against the
 * branch that the change is meant for. */
#ifndef CONFIG_RULES_H
#define CONFIG_RULES_H

#include "config/declarations.h"
#include "config/settings.h"
#include "store/results.h"

enum comparison_mode {
    MODE_STORED,     /* against stored results */
    MODE_PAIRED,     /* against another revision, measured in alternation */
    MODE_SELF_CHECK, /* the build against itself, in alternation */
    COMPARISON_MODES
};

struct rules {
    const struct settings *settings;
    GPtrArray *declarations;
    GPtrArray *gate_edits; /* a line for each edit to baselines, settings or declarations */
    GPtrArray *notes;      /* remarks for every comparison */
    bool has_target;       /* without one, nothing tells a new declaration from a merged one */
    /* The caller sets these. Only the strings are owned. */
    enum comparison_mode mode;
    char **filters;
    GHashTable *left_out; /* names that belong to other shards, or null */
    bool strict, any_device;
    bool needs_sanitizers; /* one that was due and did not run keeps the run from passing */
    char *rerun_prefix;    /* a command line that lacks only a case's name, or null */
    char *base_label;      /* what the base is: a file, or a revision */
};

/* `target` is a git revision, and must exist. If it is null, the CI service's target branch or
 * else the repository's main branch is used, where there is one. */
struct rules *rules_load(const struct settings *settings, const char *target, GError **error);
void rules_free(struct rules *rules);

/* Whether a run answers for a case of this name: no filter, shard or --changed left it out. */
bool rules_cover(const struct rules *rules, const struct results *run, const char *name);

typedef struct rules Rules;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rules, rules_free)

#endif
