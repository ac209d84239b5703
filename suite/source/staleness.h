/* Without a `build`, nothing makes the checkout's programs anew. One from before an edit would be
 * measured in the edit's place, and pass. */
#ifndef SOURCE_STALENESS_H
#define SOURCE_STALENESS_H

#include "observe/watch.h"

/* Fails if the record holds a binary or an installed script that is older than its source. */
bool staleness_check(const struct watch *watch, GError **error);

#endif
