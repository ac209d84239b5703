#ifndef EXPLAIN_KERNEL_EDITS_H
#define EXPLAIN_KERNEL_EDITS_H

#include "source/source.h"

/* Whether a case's kernels have other machine code than the base's, by a survey of each side. Where
 * that cannot be read, a kernel counts as changed if one of the files names it. */
bool kernels_were_edited(struct source *base, const char *base_name, struct source *candidate,
                         const char *name, const GPtrArray *files);

#endif
