/* A program's harness is the code that asks for work, as opposed to the code under test. */
#ifndef SOURCE_HARNESS_H
#define SOURCE_HARNESS_H

#include "source/source.h"

/* The files of its harness that differ from a commit's, from the root. It may be empty. */
GPtrArray *harness_edits(const struct request *candidate, const char *commit);

/* Whether both its harness and something else have been edited since. */
bool harness_may_hide_edit(const struct request *candidate, const char *commit);

/* Whether a kernel's own code was edited among those files, and not only how it is called. */
bool harness_changes_kernel(const struct source *base, const struct source *candidate,
                            const char *kernel, const GPtrArray *files);

/* Whether its harness leaves any code under test. Each record may be null, and is of `root`. */
bool harness_leaves_code(const struct request *candidate, const char *root,
                         const struct watch *build, const struct watch *rounds);

#endif
