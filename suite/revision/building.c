#include "revision/building.h"

#include "revision/checkout.h"
#include "revision/exports.h"
#include "revision/inputs.h"
#include "revision/lending.h"
#include "source/source.h"
#include "util/files.h"
#include "util/git.h"
#include "util/progress.h"
#include "util/text.h"
#include "util/timesheet.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

enum { SHOWN_OUTPUT_BYTES = 1 << 16 };

static char *describe_borrowed(const struct recipe *recipe) {
    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_SHA256);
    for (size_t i = 0; recipe->borrowed && i < recipe->borrowed->len; i++) {
        g_autofree char *path =
            g_build_filename(recipe->candidate->root, recipe->borrowed->pdata[i], NULL);
        g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
        text_add_to_digest(hash, file ? path : recipe->borrowed->pdata[i]);
        if (file && g_mapped_file_get_length(file))
            g_checksum_update(hash, (guchar *)g_mapped_file_get_contents(file),
                              (gssize)g_mapped_file_get_length(file));
    }
    return text_short_digest(hash);
}

static bool borrow(const struct tree *tree, const struct recipe *recipe, GError **error) {
    for (size_t i = 0; recipe->borrowed && i < recipe->borrowed->len; i++) {
        const char *rest = recipe->borrowed->pdata[i];
        g_autofree char *theirs = g_build_filename(recipe->candidate->root, rest, NULL);
        g_autofree char *own = g_build_filename(tree->entry.tree, rest, NULL);
        g_autofree char *folder = g_path_get_dirname(own);
        g_mkdir_with_parents(folder, 0777);
        g_autofree char *real = realpath(folder, NULL);
        if (!real || !path_below(tree->entry.tree, real))
            return FAIL(error, "%s is no folder of the base's own", folder);
        file_remove_tree(own);
        if (lstat(theirs, &(struct stat){0}) != 0)
            continue;
        g_autofree char *copied =
            process_output((const char *const[]){"cp", "-RP", theirs, own, NULL}, error);
        if (!copied)
            return false;
    }
    return true;
}

static void watch_build(struct tree *tree, const struct recipe *recipe) {
    watch_free(tree->build);
    g_mkdir(tree->entry.layer, 0777);
    tree->build =
        watch_new(lending_for_build(recipe->candidate->root, &tree->entry), tree->entry.record);
    watch_update(tree->build);
}

/* Asking the tree's Makefile is no part of the build, and may not write outside the tree either. */
static bool find_environment(struct tree *tree, const struct recipe *recipe, GError **error) {
    g_autofree char *scratch = file_make_scratch(error);
    if (!scratch)
        return false;
    g_autoptr(Watch) asking = watch_new(plan_copy(tree->build->plan), scratch);
    g_auto(GStrv) observed = watch_environment(asking, NULL, error);
    g_strfreev(tree->request.place.environment);
    tree->request.place.environment =
        observed
            ? exports_at_revision(recipe->candidate->root, tree->entry.tree, tree->commit, observed)
            : NULL;
    file_remove_tree(scratch);
    return observed;
}

static char *current_inputs(const struct tree *tree, const struct recipe *recipe) {
    return inputs_observed(tree->build, source_build_command(recipe->candidate, tree->project),
                           tree->request.place.environment);
}

/* `output` becomes the end of what it printed. */
static bool run_build(struct tree *tree, const struct recipe *recipe, char **output,
                      GError **error) {
    g_autofree char *scratch = file_make_scratch(error);
    g_auto(GStrv) environment =
        scratch ? watch_environment(tree->build, tree->request.place.environment, error) : NULL;
    g_autoptr(GError) cause = NULL;
    if (environment) {
        progress("Building %s", recipe->name);
        g_autofree char *path = g_build_filename(scratch, ".log", NULL);
        int log = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
        environment = g_environ_setenv(environment, "TMPDIR", scratch, TRUE);
        process_run_shell(source_build_command(recipe->candidate, tree->project),
                          (struct place){tree->project, environment}, log, BUILD_TIMEOUT_S, &cause);
        close(log);
        g_free(*output);
        *output = file_read_end(path, SHOWN_OUTPUT_BYTES);
        watch_update(tree->build);
    }
    if (scratch)
        file_remove_tree(scratch);
    if (cause && !tree->build->blindness)
        return FAIL(error, "cannot build %s: %s; set `build` in " SETTINGS_FILE ", or pass --build",
                    recipe->name, cause->message);
    return environment;
}

static bool prepare(struct tree *tree, const struct recipe *recipe, const GPtrArray *lent,
                    GError **error) {
    if (!checkout_make(recipe->candidate->root, tree->commit, tree->entry.tree, error) ||
        !borrow(tree, recipe, error))
        return false;
    watch_build(tree, recipe);
    for (size_t i = 0; i < lent->len; i++)
        plan_add(tree->build->plan, PLAN_LENT, lent->pdata[i]);
    return find_environment(tree, recipe, error);
}

/* Only a first try tells what git ignores because a build makes it from what a build needs. */
static bool make(struct tree *tree, const struct recipe *recipe, GError **error) {
    TIMESHEET("building other revisions");
    const struct request *candidate = recipe->candidate;
    g_autoptr(GPtrArray) lent = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GError) flaw = NULL;
    g_autofree char *output = NULL;
    for (size_t had = G_MAXSIZE; lent->len != had;) {
        had = lent->len;
        g_clear_error(&flaw);
        cache_empty(&tree->entry);
        if (!prepare(tree, recipe, lent, error))
            return false;
        g_autoptr(GPtrArray) edits =
            run_build(tree, recipe, &output, &flaw)
                ? NULL
                : git_edited_since(candidate->root, tree->commit, candidate->settings->baselines);
        g_ptr_array_extend_and_steal(lent, lending_missed_by(tree->build, edits));
    }
    if (flaw && output && *output) {
        progress_clear();
        fprintf(stderr, "%s\n", output);
    }
    if (flaw)
        return FAIL(error, "%s", flaw->message);
    g_autofree char *inputs = current_inputs(tree, recipe);
    return tree->build->blindness || file_write(tree->entry.built, inputs, strlen(inputs), error);
}

static bool is_current(struct tree *tree, const struct recipe *recipe) {
    g_autofree char *then = NULL;
    if (!g_file_get_contents(tree->entry.built, &then, NULL, NULL) ||
        !g_file_test(tree->project, G_FILE_TEST_IS_DIR))
        return false;
    watch_build(tree, recipe);
    g_autofree char *now =
        find_environment(tree, recipe, NULL) ? current_inputs(tree, recipe) : NULL;
    g_autoptr(GPtrArray) missed = lending_missed_by(tree->build, NULL);
    return g_strcmp0(then, now) == 0 && missed->len == 0;
}

static bool open_entry(struct tree *tree, const struct recipe *recipe, int attempt,
                       GError **error) {
    const struct request *candidate = recipe->candidate;
    const char *model = candidate->device->machine.field[MACHINE_DEVICE];
    g_autofree char *borrowed = describe_borrowed(recipe), *number = g_strdup_printf("%d", attempt);
    g_autofree char *key =
        inputs_foreseen((const char *const[]){tree->commit, source_build_command(candidate, NULL),
                                              path_below(candidate->root, candidate->project),
                                              model ? model : "", borrowed, number, NULL});
    cache_close(&tree->entry);
    if (!cache_open(&tree->entry, key, candidate->root, error))
        return false;
    g_free(tree->project);
    tree->project =
        g_strconcat(tree->entry.tree, path_below(candidate->root, candidate->project), NULL);
    return true;
}

/* An outdated build that another run is still using stays, and the next entry is tried. */
bool building_make_or_reuse(struct tree *tree, const struct recipe *recipe, GError **error) {
    for (int attempt = 0; open_entry(tree, recipe, attempt, error); attempt++) {
        int lock = cache_lock_for_building(&tree->entry, error);
        if (lock < 0)
            return false;
        bool is_ready = is_current(tree, recipe);
        bool is_settled = is_ready || cache_empty(&tree->entry);
        is_ready = is_ready || (is_settled && make(tree, recipe, error));
        close(lock);
        if (is_settled)
            return is_ready;
    }
    return false;
}
