/* From one side's stacks to the frames in them that are the project's own. A file is the project's
 * if git tracks it, or would. */
#ifndef EXPLAIN_CALLERS_H
#define EXPLAIN_CALLERS_H

#include "trace/events.h"

/* Its strings are interned. */
struct caller {
    const char *file; /* from the root. With a line of 0, it is a binary that knows no lines */
    int line;
    const char *function; /* may be null */
    bool is_borrowed;     /* it is the main thread's, and the call was another's */
};

/* `root` is the side's tree, and `checkout` the user's, under whose name a base may see its files.
 * `folder` is where its program ran. Returns a GArray of struct caller, innermost first, for each
 * struct stack. */
GHashTable *callers_find(const GPtrArray *stacks, const char *root, const char *checkout,
                         const char *folder);

#endif
