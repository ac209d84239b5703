/* What the runner asks of the observer, as a file in the folder of the record. */
#ifndef OBSERVE_PLAN_H
#define OBSERVE_PLAN_H

#include "util/error.h"

/* All paths are real ones. */
enum plan_item {
    PLAN_KEPT,       /* ours or the system's: neither recorded nor redirected */
    PLAN_SEES_LOOKS, /* any text: also record what is only looked for */
    PLAN_TEMPORARY,  /* the folders for temporary files */
    PLAN_CHECKOUT,   /* the user's, */
    PLAN_TREE,       /* and what stands in for it */
    PLAN_LENT,       /* from the root: what the checkout lends where the tree has nothing */
    PLAN_LAYER,      /* what was written outside the tree; the first takes what is written now */
    PLAN_IS_A_ROUND, /* any text: logs and new temporary files are written in place */
    PLAN_ITEMS
};

struct plan {
    GPtrArray *items[PLAN_ITEMS];
};

/* It keeps the system's virtual folders and kernelgate's own files. */
struct plan *plan_new(const char *checkout);
struct plan *plan_copy(const struct plan *plan);
void plan_free(struct plan *plan);

void plan_add(struct plan *plan, enum plan_item item, const char *text);
/* Its first text, or null. */
const char *plan_get(const struct plan *plan, enum plan_item item);

bool plan_save(const struct plan *plan, const char *folder, GError **error);
struct plan *plan_load(const char *folder, GError **error);

typedef struct plan Plan;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)

#endif
