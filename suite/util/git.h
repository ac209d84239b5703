/* Questions to the repository that holds `folder`. None of them changes it. */
#ifndef UTIL_GIT_H
#define UTIL_GIT_H

#include "util/error.h"

/* In a hook, git's variables name the index of the commit being made. Any checkout of ours, or of a
 * build's, would write to that. Call this before starting any process. */
void git_forget_callers_repository(void);

/* Whether a file is edited or untracked, outside those two folders. False outside a repository. */
bool git_is_dirty(const char *root, const char *baselines, const char *report);
/* The uncommitted edits to tracked files outside `ignored_folder`, or null. */
char *git_edits(const char *root, const char *ignored_folder);

/* The commit's files that the working tree has changed or removed, outside `ignored_folder`. */
GPtrArray *git_edited_since(const char *root, const char *commit, const char *ignored_folder);
/* The files with an uncommitted edit, or a commit after that file was last written. */
GPtrArray *git_edited_after(const char *root, const char *file);

/* A path as git prints it, without the quotes that it may have. */
char *git_unquote(const char *printed);
/* The paths that git printed one a line, without a folder's last slash. `printed` may be null. */
GPtrArray *git_paths(const char *printed);

/* The root of the repository. Outside any, null without an error; if git refuses it, with one. */
char *git_root(const char *folder, GError **error);

/* Where HEAD and a commit forked, or null if this clone does not reach that far. */
char *git_fork_point(const char *folder, const char *commit);
/* Here or of a remote. */
bool git_is_branch(const char *folder, const char *revision);

enum { GIT_SHA1_DIGITS = 40 };
/* Only a whole hash is worth looking up: a shorter name could mean something else here. */
bool git_is_hash(const char *name);

/* The full hash of the commit that a revision names. */
char *git_commit_of(const char *folder, const char *revision, GError **error);

/* The latest commits that HEAD shares with other branches. Its own copies on remotes, and branches
 * that were built on it, do not count. */
char **git_branch_forks(const char *folder);

/* The paths under a pathspec that differ between a commit and the working tree, new ones too. */
char **git_changed_paths(const char *folder, const char *commit, const char *pathspec);

/* Every line of a file in the commit or the working tree, after a '-', a '+' or, if it is in
 * both, a space. Empty if the two are equal. */
char **git_diff_lines(const char *folder, const char *commit, const char *file);

#endif
