/* What the candidate's own files say of a kernel: those that git knows, and those that its
 * program read and that are in the checkout, or were installed from it. */
#ifndef SOURCE_PROJECT_FILES_H
#define SOURCE_PROJECT_FILES_H

#include "source/source.h"

/* Their absolute paths. */
GPtrArray *project_files(const struct source *source);

/* Removes from a set of symbols those that the files do not name. Such a kernel is a library's, or
 * what a compiler made of a graph of operations. */
void project_files_keep_named(const GPtrArray *files, GHashTable *symbols);

/* The one with this last name, or of several the one that has the word. Null if that leaves doubt.
 */
const char *project_files_find(const GPtrArray *files, const char *name, const char *word);

#endif
