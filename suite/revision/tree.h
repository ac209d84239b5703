/* Another revision, checked out and built in the cache. It can write nowhere else. */
#ifndef REVISION_TREE_H
#define REVISION_TREE_H

#include "revision/cache.h"
#include "revision/isolation.h"
#include "source/request.h"

struct tree {
    struct request request; /* the candidate's, moved into the tree, and without filters */
    struct cache_entry entry;
    struct watch *build;
    struct isolation *isolation;
    struct plan *plan; /* of its rounds */
    char *layer;       /* what those write outside the tree */
    char *commit;
    char *project;        /* the project's place in the tree */
    char *command_folder; /* the working directory's, for a command from the command line */
};

/* Runs the build command there, unless an earlier run's build would come out the same. `name` is
 * for messages. `borrowed` may be null, or lists files from the root that are to be as the
 * candidate has them. */
struct tree *tree_build(const struct request *candidate, const char *commit,
                        const GPtrArray *borrowed, const char *name, GError **error);
void tree_free(struct tree *tree);

#endif
