/* Deliberate changes, declared in a project's kernelgate-changes.ini (docs/settings.md). */
#ifndef CONFIG_DECLARATIONS_H
#define CONFIG_DECLARATIONS_H

#include "util/error.h"

#define DECLARATIONS_FILE "kernelgate-changes.ini"

enum declaration_kind { DECLARED_SLOWER, DECLARED_REMOVED, DECLARED_RENAMED, DECLARATION_KINDS };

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

/* The name that a case had before it was renamed to `name`, or null. */
const char *declarations_former_name(const GPtrArray *declarations, const char *name);

#endif
