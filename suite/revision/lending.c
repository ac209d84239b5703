#include "revision/lending.h"

#include "observe/places.h"
#include "revision/checkout.h"
#include "util/files.h"
#include "util/git.h"
#include "util/process.h"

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

struct plan *lending_for_rounds(const char *root, const struct cache_entry *entry,
                                const char *layer) {
    struct plan *plan = plan_for_tree(root, entry);
    plan_add(plan, PLAN_IS_A_ROUND, "");
    plan_add(plan, PLAN_LAYER, layer);
    plan_add(plan, PLAN_LAYER, entry->layer);
    g_autofree char *listed = GIT(NULL, "-C", root, "ls-files", "--others", "--ignored",
                                  "--exclude-standard", "--directory");
    g_autoptr(GPtrArray) paths = git_paths(listed);
    for (size_t i = 0; i < paths->len; i++)
        if (!strstr(paths->pdata[i], "__pycache__") && !g_str_has_suffix(paths->pdata[i], ".pyc"))
            plan_add(plan, PLAN_LENT, paths->pdata[i]);
    return plan;
}
