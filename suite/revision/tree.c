#include "revision/tree.h"

#include "source/source.h"
#include "util/files.h"
#include "util/progress.h"
#include "util/text.h"
#include "util/timesheet.h"

#include <glib/gstdio.h>
#include <unistd.h>

#define BUILD_TIMEOUT_S (6 * 3600.0)
#define BUILT_IN_MODULES "build/modules"

static bool move_modules(struct tree *tree, const struct request *candidate, GError **error) {
    g_autofree char *built_in = settings_project_path(candidate->settings, BUILT_IN_MODULES);
    tree->isolation.modules =
        g_strdupv(candidate->load ? candidate->load : (char *[]){built_in, NULL});
    tree->request.load = g_new0(char *, g_strv_length(tree->isolation.modules) + 1);
    for (size_t i = 0; tree->isolation.modules[i]; i++)
        if (!(tree->request.load[i] =
                  isolation_counterpart(&tree->isolation, tree->isolation.modules[i])))
            return FAIL(error,
                        "%s is outside the repository, so both sides would load the same module; "
                        "build it inside",
                        tree->isolation.modules[i]);
    return true;
}

static bool move_command(struct tree *tree, GError **error) {
    if (tree->request.program->is_an_option)
        tree->request.place.folder = tree->command_folder =
            isolation_counterpart(&tree->isolation, ".");
    return tree->request.place.folder ||
           FAIL(error, "to run a command at another revision, start in a folder of the repository");
}

/* No worker sees what a command loads, so its text and search paths are all there is. */
static bool check_commands(const struct tree *tree, GError **error) {
    const char *command = program_command(tree->request.program);
    const char *folder = tree->request.place.folder;
    return isolation_check_command(&tree->isolation, "build command",
                                   source_build_command(&tree->request), tree->project, error) &&
           (!command ||
            (isolation_check_command(&tree->isolation, "command", command, folder, error) &&
             isolation_check_command(&tree->isolation, "LD_LIBRARY_PATH, LD_PRELOAD or PYTHONPATH",
                                     "\"$LD_LIBRARY_PATH:$LD_PRELOAD:$PYTHONPATH\"", folder,
                                     error)));
}

/* Returns the worktree's own folder in the repository. */
static char *check_out(const struct tree *tree, GError **error) {
    const char *root = tree->entry.tree;
    g_autofree char *added =
        GIT(error, "-C", tree->isolation.candidate_root, "-c", "core.hooksPath=/dev/null",
            "worktree", "add", "--force", "--force", "--detach", root, tree->commit);
    g_autofree char *filled =
        added ? GIT(error, "-C", root, "submodule", "update", "--init", "--recursive") : NULL;
    return filled ? GIT(error, "-C", root, "rev-parse", "--absolute-git-dir") : NULL;
}

static bool run_build(const struct tree *tree, const char *name, GError **error) {
    isolation_cut_links(&tree->isolation);
    progress("Building %s", name);
    progress_clear();
    g_autoptr(GError) cause = NULL;
    g_autofree char *before = isolation_modules_state(&tree->isolation);
    process_run_shell(source_build_command(&tree->request),
                      (struct place){tree->project, tree->request.place.environment},
                      BUILD_TIMEOUT_S, &cause);
    g_autofree char *after = isolation_modules_state(&tree->isolation);
    if (!g_str_equal(before, after)) {
        g_set_error(error, TREE_SPOILT_CANDIDATE, 0,
                    "this tree's modules were overwritten while %s was built; delete and rebuild "
                    "them, and have `build` write inside its own tree",
                    name);
        return false;
    }
    return !cause ||
           FAIL(error, "cannot build %s: %s; set `build` in " SETTINGS_FILE ", or pass --build",
                name, cause->message);
}

/* A worktree only while it is built, so that the repository keeps no trace of the cache. */
static bool make_tree(const struct tree *tree, const char *name, GError **error) {
    TIMESHEET("building other revisions");
    char *removal[] = {"git",
                       "-C",
                       (char *)tree->isolation.candidate_root,
                       "worktree",
                       "remove",
                       "--force",
                       "--force",
                       tree->entry.tree,
                       NULL};
    file_remove_tree(tree->entry.tree);
    process_on_interrupt(removal);
    g_autofree char *registration = check_out(tree, error);
    bool built = registration && check_commands(tree, error) && run_build(tree, name, error) &&
                 isolation_check_sources(&tree->isolation, error);
    process_on_interrupt(NULL);
    if (!built) {
        g_free(process_output((const char *const *)removal, NULL));
        return false;
    }
    g_autofree char *link = g_build_filename(tree->entry.tree, ".git", NULL);
    g_unlink(link);
    if (strstr(registration, "/worktrees/" WORKTREE_PREFIX))
        file_remove_tree(registration);
    return file_write(tree->entry.built, tree->commit, strlen(tree->commit), error);
}

static bool make_or_reuse(const struct tree *tree, const char *name, GError **error) {
    int lock = cache_lock_for_building(&tree->entry, error);
    if (lock < 0)
        return false;
    bool is_ready = g_file_test(tree->entry.built, G_FILE_TEST_EXISTS) &&
                            g_file_test(tree->project, G_FILE_TEST_IS_DIR)
                        ? check_commands(tree, error)
                        : make_tree(tree, name, error);
    close(lock);
    return is_ready;
}

static bool move_request(struct tree *tree, const struct request *candidate, GError **error) {
    tree->isolation = (struct isolation){candidate->root, tree->entry.tree, NULL};
    tree->project =
        g_strconcat(tree->entry.tree, path_below(candidate->root, candidate->project), NULL);
    tree->request = (struct request){.settings = candidate->settings,
                                     .program = candidate->program,
                                     .device = candidate->device,
                                     .place.folder = tree->project,
                                     .root = tree->entry.tree,
                                     .project = tree->project,
                                     .commit = tree->commit,
                                     .source_name = candidate->source_name,
                                     .small = candidate->small,
                                     .peers = candidate->peers};
    if (!(program_command(candidate->program) ? move_command(tree, error)
                                              : move_modules(tree, candidate, error)))
        return false;
    tree->request.place.environment = isolation_environment(&tree->isolation);
    return true;
}

struct tree *tree_build(const struct request *candidate, const char *commit, const char *name,
                        GError **error) {
    struct tree *tree = g_new0(struct tree, 1);
    tree->commit = g_strdup(commit);
    if (cache_open(&tree->entry, candidate, commit, error) &&
        move_request(tree, candidate, error) && make_or_reuse(tree, name, error))
        return tree;
    tree_free(tree);
    return NULL;
}

void tree_free(struct tree *tree) {
    if (!tree)
        return;
    cache_close(&tree->entry);
    g_strfreev(tree->request.load);
    g_strfreev(tree->request.place.environment);
    g_strfreev(tree->isolation.modules);
    g_free(tree->commit);
    g_free(tree->project);
    g_free(tree->command_folder);
    g_free(tree);
}
