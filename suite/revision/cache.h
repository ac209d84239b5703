/* Where builds of other revisions are kept: $KERNELGATE_CACHE, or kernelgate in the user's cache.
 */
#ifndef REVISION_CACHE_H
#define REVISION_CACHE_H

#include "util/error.h"

/* One build. No run removes it while it is open. All paths are in its folder. */
struct cache_entry {
    char *folder;
    char *tree;   /* its path ends in that of the checkout, `root` */
    char *layer;  /* what the build wrote outside the tree (observe/view.h) */
    char *record; /* the folder of the build's record */
    char *built;  /* a file that exists once the tree is whole */
    int in_use;
};

/* Also removes the builds that were used longest ago. */
bool cache_open(struct cache_entry *entry, const char *key, const char *root, GError **error);
void cache_close(struct cache_entry *entry);

/* For a new build. False if another run is using the old one. */
bool cache_empty(const struct cache_entry *entry);

/* Waits for any other run that is building this entry. Close the descriptor to let the next in. */
int cache_lock_for_building(const struct cache_entry *entry, GError **error);

#endif
