/* A comparison's rows by their `parent`: a program's tests, their kernels, and those kernels'
 * shapes. */
#ifndef REPORT_CASE_TREE_H
#define REPORT_CASE_TREE_H

#include "report/contents.h"

struct branch {
    const struct row *row;
    const char *program; /* the name of its [program] section, or null */
    struct branch *parent;
    GPtrArray *children; /* struct branch, worst first */
    GPtrArray *echoes;   /* the branches that are part of its finding */
    bool is_listed;      /* it has something of its own to say, so it stands above the tree */
    size_t descendants;
};

struct case_tree {
    struct branch *branches; /* one for each row, in their order */
    size_t count;
    GPtrArray *roots; /* by program, and then by name */
    bool is_flat;     /* no case has a parent or a program, so all are listed */
};

struct case_tree *case_tree_new(const struct contents *contents);
void case_tree_free(struct case_tree *tree);

/* What its name adds to its parent's, or to its program's. */
const char *branch_own_name(const struct branch *branch);

typedef struct case_tree CaseTree;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CaseTree, case_tree_free)

#endif
