#include "revision/lending.h"

#include "observe/places.h"
#include "revision/checkout.h"
#include "util/files.h"
#include "util/git.h"
#include "util/process.h"

#define MAY_BE_GENERATED "\\.(c|cc|cpp|cu|cuh|d|h|hpp|ptx|py)$"

/* Tools such as tox and pixi keep theirs a few folders down. */
static bool holds_environment(const char *folder, int depth) {
    enum { MOST_BESIDE_IT = 32 };
    if (place_is_in_environment(folder))
        return true;
    g_autoptr(GPtrArray) entries = depth ? file_list(folder, "") : NULL;
    for (size_t i = 0; entries && entries->len <= MOST_BESIDE_IT && i < entries->len; i++)
        if (holds_environment(entries->pdata[i], depth - 1))
            return true;
    return false;
}

/* Whether git ignores them or not. */
static void lend_environments(struct plan *plan, const char *root) {
    g_autofree char *listed = GIT(NULL, "-C", root, "ls-files", "--others", "--directory");
    g_autoptr(GPtrArray) paths = git_paths(listed);
    for (size_t i = 0; i < paths->len; i++) {
        g_autofree char *path = g_build_filename(root, paths->pdata[i], NULL);
        bool is_hidden = *(char *)paths->pdata[i] == '.';
        if (g_file_test(path, G_FILE_TEST_IS_DIR) && holds_environment(path, is_hidden ? 2 : 0))
            plan_add(plan, PLAN_LENT, paths->pdata[i]);
    }
}

/* The way to the tree itself leads through the checkout, if the cache is in there. */
static void lend_cache(struct plan *plan, const char *root, const struct cache_entry *entry) {
    g_autofree char *cache = g_path_get_dirname(entry->folder);
    const char *rest = path_below(root, g_str_equal(cache, root) ? entry->folder : cache);
    if (!rest)
        return;
    g_autofree char *place = g_strconcat(entry->tree, rest, NULL);
    g_autofree char *folder = g_path_get_dirname(place);
    g_mkdir_with_parents(folder, 0777);
    plan_add(plan, PLAN_LENT, rest + 1);
}

static struct plan *plan_for_tree(const char *root, const struct cache_entry *entry) {
    struct plan *plan = plan_new(root);
    plan_add(plan, PLAN_TREE, entry->tree);
    g_ptr_array_extend_and_steal(plan->items[PLAN_KEPT], checkout_lenders(entry->tree));
    lend_environments(plan, root);
    lend_cache(plan, root, entry);
    return plan;
}

struct plan *lending_for_build(const char *root, const struct cache_entry *entry) {
    struct plan *plan = plan_for_tree(root, entry);
    plan_add(plan, PLAN_LAYER, entry->layer);
    return plan;
}

static GPtrArray *list_ignored(const char *root) {
    g_autofree char *listed = GIT(NULL, "-C", root, "ls-files", "--others", "--ignored",
                                  "--exclude-standard", "--directory");
    GPtrArray *paths = git_paths(listed);
    for (size_t i = paths->len; i-- > 0;)
        if (strstr(paths->pdata[i], "__pycache__") || g_str_has_suffix(paths->pdata[i], ".pyc"))
            g_ptr_array_remove_index(paths, i);
    return paths;
}

struct plan *lending_for_rounds(const char *root, const struct cache_entry *entry,
                                const char *layer) {
    struct plan *plan = plan_for_tree(root, entry);
    plan_add(plan, PLAN_IS_A_ROUND, "");
    plan_add(plan, PLAN_LAYER, layer);
    plan_add(plan, PLAN_LAYER, entry->layer);
    g_ptr_array_extend_and_steal(plan->items[PLAN_LENT], list_ignored(root));
    return plan;
}

static bool holds_settings(const char *path) {
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) && !place_holds_machine_code(path) &&
           !g_regex_match_simple(MAY_BE_GENERATED, path, G_REGEX_RAW, 0);
}

/* A file that is gone has the time of its folder. */
static bool predates(const char *path, const char *root, const GPtrArray *edits) {
    g_autofree char *earliest = NULL;
    for (size_t i = 0; i < edits->len; i++) {
        g_autofree char *edited = g_build_filename(root, edits->pdata[i], NULL);
        while (!g_file_test(edited, G_FILE_TEST_EXISTS))
            *strrchr(edited, '/') = '\0';
        if (!earliest || file_is_newer(earliest, edited)) {
            g_free(earliest);
            earliest = g_steal_pointer(&edited);
        }
    }
    g_autofree char *later =
        earliest ? process_output((const char *const[]){"find", "-H", path, "-newer", earliest,
                                                        "-print", "-quit", NULL},
                                  NULL)
                 : g_strdup("");
    return later && !*later;
}

GPtrArray *lending_missed_by(const struct watch *build, const GPtrArray *edits) {
    const char *root = plan_get(build->plan, PLAN_CHECKOUT);
    GPtrArray *paths = list_ignored(root);
    for (size_t i = paths->len; i-- > 0;) {
        g_autofree char *own =
            g_build_filename(plan_get(build->plan, PLAN_TREE), paths->pdata[i], NULL);
        g_autofree char *users = g_build_filename(root, paths->pdata[i], NULL);
        if (watch_usage(build, own) != WAS_ABSENT || g_file_test(own, G_FILE_TEST_EXISTS) ||
            !(edits ? predates(users, root, edits) : holds_settings(users)))
            g_ptr_array_remove_index(paths, i);
    }
    return paths;
}
