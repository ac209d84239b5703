#include "util/git.h"

#include "util/files.h"
#include "util/process.h"

#include <stdlib.h>
#include <sys/stat.h>

/* Those of `git rev-parse --local-env-vars`, but for the settings, which submodules inherit too. */
void git_forget_callers_repository(void) {
    static const char *const names[] = {"GIT_ALTERNATE_OBJECT_DIRECTORIES",
                                        "GIT_COMMON_DIR",
                                        "GIT_CONFIG",
                                        "GIT_DIR",
                                        "GIT_GRAFT_FILE",
                                        "GIT_IMPLICIT_WORK_TREE",
                                        "GIT_INDEX_FILE",
                                        "GIT_INTERNAL_SUPER_PREFIX",
                                        "GIT_NO_REPLACE_OBJECTS",
                                        "GIT_OBJECT_DIRECTORY",
                                        "GIT_PREFIX",
                                        "GIT_REPLACE_REF_BASE",
                                        "GIT_SHALLOW_FILE",
                                        "GIT_WORK_TREE"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        g_unsetenv(names[i]);
    g_setenv("GIT_OPTIONAL_LOCKS", "0", TRUE); /* or a question would rewrite the index */
}

/* Git refuses a pathspec outside the repository. */
static char *excluding(const char *root, const char *folder) {
    g_autofree char *real = realpath(folder, NULL);
    const char *inside = real ? path_below(root, real) : NULL;
    return inside && *inside ? g_strconcat(":(exclude,literal)", inside + 1, NULL) : g_strdup(".");
}

bool git_is_dirty(const char *root, const char *baselines, const char *report) {
    g_autofree char *rest = excluding(root, baselines), *other = excluding(root, report);
    g_autofree char *changes = GIT(NULL, "-C", root, "status", "--porcelain",
                                   "--untracked-files=normal", "--", ".", rest, other);
    return changes && *changes;
}

char *git_edits(const char *root, const char *ignored_folder) {
    g_autofree char *rest = excluding(root, ignored_folder);
    return GIT(NULL, "-C", root, "diff-index", "--patch", "--full-index", "HEAD", "--", ".", rest);
}

char *git_unquote(const char *printed) {
    g_autofree char *inside = *printed == '"' ? g_strndup(printed + 1, strlen(printed) - 2) : NULL;
    return inside ? g_strcompress(inside) : g_strdup(printed);
}

GPtrArray *git_paths(const char *printed) {
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) lines = g_strsplit(printed ? printed : "", "\n", -1);
    for (char **line = lines; *line && **line; line++) {
        char *path = git_unquote(*line);
        if (g_str_has_suffix(path, "/"))
            path[strlen(path) - 1] = '\0';
        g_ptr_array_add(paths, path);
    }
    return paths;
}

GPtrArray *git_edited_since(const char *root, const char *commit, const char *ignored_folder) {
    g_autofree char *rest = excluding(root, ignored_folder);
    g_autofree char *printed = GIT(NULL, "-C", root, "diff", "--name-only", "--no-renames",
                                   "--diff-filter=a", commit, "--", ".", rest);
    return git_paths(printed);
}

GPtrArray *git_edited_after(const char *root, const char *file) {
    struct stat status = {0};
    stat(file, &status);
    g_autofree char *since = g_strdup_printf("--max-age=%lld", (long long)status.st_mtime + 1);
    g_autofree char *committed = GIT(NULL, "-C", root, "log", since, "--format=", "--name-only",
                                     "--no-renames", "--no-show-signature", "--first-parent", "-m");
    g_autofree char *edited =
        GIT(NULL, "-C", root, "diff", "--name-only", "--no-renames", "HEAD", "--");
    g_autofree char *both = g_strconcat(committed ? committed : "", "\n", edited, NULL);
    return git_paths(g_strstrip(both));
}

char *git_root(const char *folder, GError **error) {
    g_autoptr(GError) cause = NULL;
    char *root = process_output((const char *const[]){"env", "LC_ALL=C", "git", "-C", folder,
                                                      "rev-parse", "--show-toplevel", NULL},
                                &cause);
    char *refusal = cause ? strstr(cause->message, "fatal: ") : NULL;
    if (refusal && !strstr(refusal, "not a git repository"))
        error_set(error, "git refuses this checkout: %s",
                  g_strdelimit(refusal + strlen("fatal: "), "\n\t", ' '));
    return root;
}

char *git_fork_point(const char *folder, const char *commit) {
    return GIT(NULL, "-C", folder, "merge-base", "HEAD", commit);
}

bool git_is_branch(const char *folder, const char *revision) {
    g_autofree char *name = GIT(NULL, "-C", folder, "rev-parse", "--symbolic-full-name", "--verify",
                                "--end-of-options", revision);
    return name && (g_str_has_prefix(name, "refs/heads/") ||
                    g_str_has_prefix(name, "refs/remotes/") || g_str_equal(revision, "FETCH_HEAD"));
}

bool git_is_hash(const char *name) {
    return strlen(name) >= GIT_SHA1_DIGITS && !name[strspn(name, "0123456789abcdef")];
}

char *git_commit_of(const char *folder, const char *revision, GError **error) {
    g_autofree char *peeled = g_strconcat(revision, "^{commit}", NULL);
    g_autoptr(GError) cause = NULL;
    char *commit = GIT(&cause, "-C", folder, "rev-parse", "--verify", "--end-of-options", peeled);
    if (!commit)
        error_set(error, "'%s' is not a revision here (%s); fetch it, or correct the name",
                  revision, cause->message);
    return commit;
}

static char *untracked(const char *folder, const char *pathspec) {
    return GIT(NULL, "-C", folder, "ls-files", "--others", "--exclude-standard", "--", pathspec);
}

char **git_changed_paths(const char *folder, const char *commit, const char *pathspec) {
    g_autofree char *changed = GIT(NULL, "-C", folder, "diff", "--name-only", "--no-renames",
                                   "--relative", commit, "--", pathspec);
    g_autofree char *added = untracked(folder, pathspec);
    g_autofree char *both = g_strconcat(changed ? changed : "", "\n", added, NULL);
    return g_strsplit(g_strstrip(both), "\n", -1);
}

static char **all_lines_added(const char *folder, const char *file) {
    g_autofree char *path = g_build_filename(folder, file, NULL), *contents = NULL;
    g_file_get_contents(path, &contents, NULL, NULL);
    g_autoptr(GString) text = g_string_new(contents);
    g_string_replace(g_string_prepend_c(text, '+'), "\n", "\n+", 0);
    return g_strsplit(text->str, "\n", -1);
}

char **git_diff_lines(const char *folder, const char *commit, const char *file) {
    g_autofree char *added = untracked(folder, file);
    if (added && *added)
        return all_lines_added(folder, file);
    /* --text, so that no attribute in the repository can hide an edit. */
    g_autofree char *diff = GIT(NULL, "-C", folder, "diff", "--no-color", "--no-ext-diff",
                                "--no-textconv", "--text", "--unified=1000000", commit, "--", file);
    const char *hunk = diff ? strstr(diff, "\n@@") : NULL;
    g_auto(GStrv) lines = g_strsplit(hunk ? hunk : "", "\n", -1);
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
    for (char **line = lines; *line; line++)
        if (**line && strchr("+- ", **line))
            g_strv_builder_add(kept, *line);
    return g_strv_builder_end(kept);
}

static char **lines_of(char *text) {
    g_autofree char *owned = text;
    return g_strsplit(owned ? owned : "", "\n", -1);
}

/* A detached HEAD is probably a checkout of the branches that end at it. */
static bool is_own_branch(const char *reference, const char *branch, bool ends_at_head) {
    g_autofree char *ending = g_strconcat("/", branch, NULL);
    return branch ? g_str_has_suffix(reference, ending) : ends_at_head;
}

char **git_branch_forks(const char *folder) {
    g_autofree char *branch = GIT(NULL, "-C", folder, "symbolic-ref", "--short", "-q", "HEAD");
    g_autofree char *head = git_commit_of(folder, "HEAD", NULL);
    g_auto(GStrv) later = lines_of(GIT(NULL, "-C", folder, "for-each-ref", "--contains=HEAD",
                                       "--format=%(objectname)", "refs/heads", "refs/remotes"));
    g_auto(GStrv) tips =
        lines_of(GIT(NULL, "-C", folder, "for-each-ref", "--format=%(objectname) %(refname)",
                     "refs/heads", "refs/remotes"));
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, "git", "-C", folder, "merge-base", "--all", "HEAD", NULL);
    for (char **tip = tips; *tip; tip++) {
        char *reference = strchr(*tip, ' ');
        *reference++ = '\0';
        bool ends_at_head = g_strcmp0(*tip, head) == 0;
        if (!is_own_branch(reference, branch, ends_at_head) &&
            (ends_at_head || !g_strv_contains((const char *const *)later, *tip)))
            g_strv_builder_add(words, *tip);
    }
    g_auto(GStrv) argv = g_strv_builder_end(words);
    return lines_of(process_output((const char *const *)argv, NULL));
}
