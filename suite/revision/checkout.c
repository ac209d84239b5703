#include "revision/checkout.h"

#include "util/files.h"
#include "util/git.h"
#include "util/process.h"

#include <stdlib.h>

#define LENDERS_FILE ".git/kernelgate-lenders"
#define GITLINK "160000 commit "

struct checkout {
    const char *top; /* the outermost folder that is being filled */
    const char *folder, *commit;
    const char *users;      /* the user's folder at the same place, which may not exist */
    const char *git_folder; /* the one that has the objects */
};

static bool fill(const struct checkout *checkout, GError **error);

static char *git_path(const char *git_folder, const char *name) {
    g_autofree char *path = GIT(NULL, "--git-dir", git_folder, "--work-tree", git_folder,
                                "rev-parse", "--git-path", name);
    return path ? realpath(path, NULL) : NULL;
}

static bool put_line(const char *folder, const char *name, const char *line, GError **error) {
    g_autofree char *path = g_build_filename(folder, name, NULL), *earlier = NULL;
    if (g_str_equal(name, LENDERS_FILE))
        g_file_get_contents(path, &earlier, NULL, NULL);
    g_autofree char *text = g_strconcat(earlier ? earlier : "", line, "\n", NULL);
    return !line || !*line || file_write(path, text, strlen(text), error);
}

/* With the tags, for `git describe`, and the remote, for a submodule's relative address. */
static bool make_repository(const struct checkout *checkout, GError **error) {
    const char *folder = checkout->folder, *lender = checkout->git_folder;
    g_autofree char *made =
        strlen(checkout->commit) > GIT_SHA1_DIGITS
            ? GIT(error, "init", "--template=", "--object-format=sha256", folder)
            : GIT(error, "init", "--template=", folder);
    g_autofree char *objects = git_path(lender, "objects"), *shallow = git_path(lender, "shallow");
    g_autofree char *ends = shallow ? file_read_text(shallow, 1, NULL) : NULL;
    g_autofree char *tags = GIT(NULL, "--git-dir", lender, "--work-tree", folder, "for-each-ref",
                                "--format=%(objectname) %(refname)", "refs/tags");
    g_autofree char *remote =
        GIT(NULL, "--git-dir", lender, "--work-tree", folder, "config", "remote.origin.url");
    if (made && remote)
        g_free(GIT(NULL, "-C", folder, "config", "remote.origin.url", remote));
    return made && put_line(folder, ".git/objects/info/alternates", objects, error) &&
           put_line(checkout->top, LENDERS_FILE, objects, error) &&
           put_line(folder, ".git/shallow", ends ? g_strchomp(ends) : NULL, error) &&
           put_line(folder, ".git/packed-refs", tags, error) &&
           put_line(folder, ".git/HEAD", checkout->commit, error);
}

/* By the user's repository, which knows the filters and where a partial clone gets its files. */
static bool put_files(const struct checkout *checkout, GError **error) {
    g_autofree char *index = g_strconcat("GIT_INDEX_FILE=", checkout->folder, "/.git/index", NULL);
    g_autofree char *done = process_output((const char *const[]){"env",
                                                                 index,
                                                                 "git",
                                                                 "-C",
                                                                 checkout->folder,
                                                                 "--git-dir",
                                                                 checkout->git_folder,
                                                                 "--work-tree",
                                                                 checkout->folder,
                                                                 "-c",
                                                                 "core.sparseCheckout=false",
                                                                 "-c",
                                                                 "core.splitIndex=false",
                                                                 "-c",
                                                                 "core.fsmonitor=",
                                                                 "-c",
                                                                 "core.hooksPath=/dev/null",
                                                                 "read-tree",
                                                                 "--no-recurse-submodules",
                                                                 "--reset",
                                                                 "-u",
                                                                 checkout->commit,
                                                                 NULL},
                                           error);
    return done;
}

static char *submodule_name(const struct checkout *checkout, const char *path) {
    g_autofree char *listed = GIT(NULL, "-C", checkout->folder, "config", "--file", ".gitmodules",
                                  "--get-regexp", "^submodule\\..*\\.path$");
    g_autofree char *ending = g_strconcat(".path ", path, NULL);
    g_auto(GStrv) lines = g_strsplit(listed ? listed : "", "\n", -1);
    for (char **line = lines; *line; line++)
        if (g_str_has_suffix(*line, ending))
            return g_strndup(*line + strlen("submodule."),
                             strlen(*line) - strlen("submodule.") - strlen(ending));
    return NULL;
}

/* Its repository is at its place, or stays under its name after it was moved or removed. */
static char *find_objects(const struct checkout *checkout, const char *users, const char *name,
                          const char *commit) {
    g_autofree char *at_place = g_build_filename(users, ".git", NULL);
    g_autofree char *under_name = g_strconcat("modules/", name, NULL);
    g_autofree char *kept = name ? git_path(checkout->git_folder, under_name) : NULL;
    g_autofree char *tree = g_strconcat(commit, "^{tree}", NULL);
    const char *const places[] = {at_place, kept};
    for (size_t i = 0; i < G_N_ELEMENTS(places) && places[i]; i++) {
        g_autofree char *found = GIT(NULL, "--git-dir", places[i], "--work-tree", checkout->folder,
                                     "cat-file", "-e", tree);
        if (found)
            return GIT(NULL, "--git-dir", places[i], "--work-tree", checkout->folder, "rev-parse",
                       "--absolute-git-dir");
    }
    return NULL;
}

/* One that the user's checkout leaves empty is not needed. Only what is not here is fetched. */
static bool fill_submodule(const struct checkout *checkout, const char *commit, const char *path,
                           GError **error) {
    g_autofree char *users = g_build_filename(checkout->users, path, NULL);
    g_autofree char *folder = g_build_filename(checkout->folder, path, NULL);
    g_autoptr(GPtrArray) files = file_list(users, "");
    if (files->len == 0 && g_file_test(users, G_FILE_TEST_IS_DIR))
        return true;
    g_autofree char *name = submodule_name(checkout, path);
    g_autofree char *lender = find_objects(checkout, users, name, commit);
    if (lender)
        return fill(&(struct checkout){checkout->top, folder, commit, users, lender}, error);
    g_autoptr(GError) cause = NULL;
    g_autofree char *fetched = GIT(&cause, "-C", checkout->folder, "submodule", "update", "--init",
                                   "--recursive", "--", path);
    return fetched || FAIL(error, "submodule %s lacks commit %.12s, and %s; fetch it there", path,
                           commit, cause->message);
}

static bool fill(const struct checkout *checkout, GError **error) {
    if (!make_repository(checkout, error) || !put_files(checkout, error))
        return false;
    g_autofree char *listed = GIT(error, "-C", checkout->folder, "ls-tree", "-r", "HEAD");
    g_auto(GStrv) lines = g_strsplit(listed ? listed : "", "\n", -1);
    for (char **line = lines; *line; line++) {
        if (!g_str_has_prefix(*line, GITLINK))
            continue;
        g_auto(GStrv) fields = g_strsplit(*line + strlen(GITLINK), "\t", 2);
        g_autofree char *path = git_unquote(fields[1]);
        if (!fill_submodule(checkout, fields[0], path, error))
            return false;
    }
    return listed;
}

bool checkout_make(const char *root, const char *commit, const char *folder, GError **error) {
    g_autofree char *git_folder = GIT(error, "-C", root, "rev-parse", "--absolute-git-dir");
    return git_folder && fill(&(struct checkout){folder, folder, commit, root, git_folder}, error);
}

GPtrArray *checkout_lenders(const char *folder) {
    g_autofree char *path = g_build_filename(folder, LENDERS_FILE, NULL), *text = NULL;
    g_file_get_contents(path, &text, NULL, NULL);
    return git_paths(text);
}
