#include "util/git.h"

#include "util/process.h"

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
