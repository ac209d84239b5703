/* Deliberate changes, declared in a project's kernelgate-changes.ini (docs/baselines-and-ci.md). */
#ifndef CONFIG_DECLARATIONS_H
#define CONFIG_DECLARATIONS_H

#include "util/error.h"

#define DECLARATIONS_FILE "kernelgate-changes.ini"

enum declaration_kind {
    DECLARED_SLOWER,
    DECLARED_LARGER,
    DECLARED_REMOVED,
    DECLARED_RENAMED,
    DECLARED_REPAIRED,
    DECLARATION_KINDS
};

struct declaration {
    enum declaration_kind kind;
    char *subject; /* a case's name; except for a rename, it can be a pattern */
    char *to;      /* the new name */
    double up_to;
    char *reason;
    bool merged; /* the target branch has it too, so it excuses nothing more */
};

/* Each returns an array of struct declaration. A file that does not exist declares nothing. */
GPtrArray *declarations_load(const char *path, GError **error);
GPtrArray *declarations_parse(const char *name, const char *text, GError **error);

/* In one line, which also tells it from every other declaration. */
char *declaration_describe(const struct declaration *declaration);

/* The one of this kind that covers the case, preferring one that is not merged, or null. */
const struct declaration *declarations_find(const GPtrArray *declarations,
                                            enum declaration_kind kind, const char *name);

/* The names that a case had before, latest first. The array borrows them. They end before one that
 * is in `current`, the names in use beside this one, since that belongs to another case. */
GPtrArray *declarations_former_names(const GPtrArray *declarations, const char *name,
                                     GHashTable *current);

/* The name under which `earlier` has this case, by way of those, or null. */
const char *declarations_name_in(const GPtrArray *declarations, const char *name,
                                 GHashTable *current, GHashTable *earlier);

#endif
