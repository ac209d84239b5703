#include "revision/tree.h"

#include "observe/view.h"
#include "revision/building.h"
#include "revision/lending.h"
#include "util/files.h"

#include <errno.h>
#include <stdlib.h>

#define BUILT_IN_MODULES "build/modules"

/* Where the view has what the user means by this path, if the tree or its build made that. */
static char *own_place(const struct tree *tree, const char *path) {
    g_autofree char *here = realpath(".", NULL), *absolute = g_canonicalize_filename(path, here);
    g_autoptr(View) view = view_new(tree->build->plan, NULL);
    g_auto(Spot) spot = view_find(view, absolute, true);
    if (path_below(tree->entry.tree, spot.path))
        return g_steal_pointer(&spot.path);
    return spot.mode && spot.top == 0 && !spot.is_direct ? view_level(view, 0, spot.path) : NULL;
}

static bool move_modules(struct tree *tree, const struct request *candidate, GError **error) {
    g_autofree char *built_in = settings_project_path(candidate->settings, BUILT_IN_MODULES);
    char **modules = candidate->load ? candidate->load : (char *[]){built_in, NULL};
    tree->request.load = g_new0(char *, g_strv_length(modules) + 1);
    for (size_t i = 0; modules[i]; i++)
        if (!(tree->request.load[i] = own_place(tree, modules[i])))
            return FAIL(error,
                        "%s is outside the repository, so both sides would load the same module; "
                        "build it inside",
                        modules[i]);
    return true;
}

static bool move_command(struct tree *tree, GError **error) {
    if (tree->request.program->is_an_option)
        tree->request.place.folder = tree->command_folder = own_place(tree, ".");
    return tree->request.place.folder ||
           FAIL(error, "to run a command at another revision, start in a folder of the repository");
}

static bool audit(void *tree, const struct watch *rounds, bool complete, GError **error) {
    return isolation_check_rounds(((struct tree *)tree)->isolation, rounds, complete, error);
}

static bool move_request(struct tree *tree, const struct request *candidate, GError **error) {
    tree->layer = g_build_filename(tree->entry.folder, "rounds-XXXXXX", NULL);
    if (!g_mkdtemp(tree->layer))
        return FAIL(error, "%s: cannot make it: %s; name another folder in KERNELGATE_CACHE",
                    tree->layer, g_strerror(errno));
    tree->plan = lending_for_rounds(candidate->root, &tree->entry, tree->layer);
    tree->request.observing = (struct observing){tree->plan, audit, .data = tree};
    tree->request.root = tree->entry.tree;
    tree->request.place.folder = tree->request.project = tree->project;
    return program_command(candidate->program) ? move_command(tree, error)
                                               : move_modules(tree, candidate, error);
}

struct tree *tree_build(const struct request *candidate, const char *commit,
                        const GPtrArray *borrowed, const char *name, GError **error) {
    struct tree *tree = g_new0(struct tree, 1);
    tree->commit = g_strdup(commit);
    tree->request = (struct request){.settings = candidate->settings,
                                     .program = candidate->program,
                                     .device = candidate->device,
                                     .commit = tree->commit,
                                     .source_name = candidate->source_name,
                                     .narrowing = candidate->narrowing,
                                     .small = candidate->small,
                                     .peers = candidate->peers};
    if (building_make_or_reuse(tree, &(struct recipe){candidate, borrowed, name}, error)) {
        tree->isolation =
            isolation_new(tree->build, commit, borrowed, candidate->settings->baselines);
        if (isolation_check_build(tree->isolation, error) && move_request(tree, candidate, error))
            return tree;
    }
    tree_free(tree);
    return NULL;
}

void tree_free(struct tree *tree) {
    if (!tree)
        return;
    if (tree->plan)
        file_remove_tree(tree->layer);
    cache_close(&tree->entry);
    isolation_free(tree->isolation);
    watch_free(tree->build);
    plan_free(tree->plan);
    g_strfreev(tree->request.load);
    g_strfreev(tree->request.place.environment);
    g_free(tree->layer);
    g_free(tree->commit);
    g_free(tree->project);
    g_free(tree->command_folder);
    g_free(tree);
}
