/* Questions to the repository that holds `folder`. None of them changes it. */
#ifndef UTIL_GIT_H
#define UTIL_GIT_H

#include "util/error.h"

/* The full hash of the commit that a revision names. */
char *git_commit_of(const char *folder, const char *revision, GError **error);

/* The paths under a pathspec that differ between a commit and the working tree, new ones too. */
char **git_changed_paths(const char *folder, const char *commit, const char *pathspec);

/* Every line of a file in the commit or the working tree, after a '-', a '+' or, if it is in
 * both, a space. Empty if the two are equal. */
char **git_diff_lines(const char *folder, const char *commit, const char *file);

#endif
