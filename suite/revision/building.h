#ifndef REVISION_BUILDING_H
#define REVISION_BUILDING_H

#include "revision/tree.h"

struct recipe {
    const struct request *candidate;
    const GPtrArray *borrowed;
    const char *name;
};

/* Gives the tree its entry, its build's record and its environment. */
bool building_make_or_reuse(struct tree *tree, const struct recipe *recipe, GError **error);

#endif
