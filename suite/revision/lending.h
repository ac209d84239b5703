/* What another revision is shown of the user's checkout: what git ignores and its own build did not
 * make, such as data sets and environments. It can write to none of that. */
#ifndef REVISION_LENDING_H
#define REVISION_LENDING_H

#include "observe/watch.h"
#include "revision/cache.h"

/* A build gets the environments alone, or it would take the candidate's products for its own. */
struct plan *lending_for_build(const char *root, const struct cache_entry *entry);
/* What the rounds write outside the tree goes into `layer`. */
struct plan *lending_for_rounds(const char *root, const struct cache_entry *entry,
                                const char *layer);

/* What a build looked for in vain and did not make, of what git ignores. It is to be built again
 * with those. If it succeeded, `edits` is null, and they are files of local settings. If it failed,
 * they are anything that is too old to be made from those edited files. */
GPtrArray *lending_missed_by(const struct watch *build, const GPtrArray *edits);

#endif
