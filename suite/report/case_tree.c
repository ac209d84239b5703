#include "report/case_tree.h"

#include <string.h>

/* Ranges nest a few deep. A browser flattens markup that is nested some hundreds deep. */
enum { MOST_LEVELS = 32 };

static const struct case_result *result_of(const struct branch *branch) {
    const struct judged_case *judged = branch->row->judged;
    return judged->candidate ? judged->candidate : judged->entry;
}

static struct branch *find(GHashTable *by_name, const char *name) {
    return name ? g_hash_table_lookup(by_name, name) : NULL;
}

/* A results file may name parents in a circle. */
static bool reaches_a_root(const struct branch *branch, GHashTable *by_name) {
    for (int level = 0; branch && level < MOST_LEVELS; level++)
        branch = find(by_name, result_of(branch)->parent);
    return !branch;
}

/* The kernels of a new test are new, and that is no news. */
static bool has_own_news(const struct branch *branch) {
    const struct judged_case *judged = branch->row->judged;
    if (judged->status != EXIT_PASSED || judged->excuse)
        return true;
    return judged->verdict != VERDICT_SAME && !judged->repeats &&
           !(branch->parent && branch->parent->row->judged->verdict == judged->verdict);
}

static int by_program_and_name(const void *left, const void *right) {
    const struct branch *one = *(struct branch *const *)left,
                        *other = *(struct branch *const *)right;
    int order = g_strcmp0(one->program, other->program);
    return order ? order : strcmp(one->row->name, other->row->name);
}

static void link_branches(struct case_tree *tree, GHashTable *by_name) {
    for (struct branch *branch = tree->branches; branch < tree->branches + tree->count; branch++) {
        struct branch *head = find(by_name, branch->row->judged->repeats);
        if (reaches_a_root(branch, by_name))
            branch->parent = find(by_name, result_of(branch)->parent);
        g_ptr_array_add(branch->parent ? branch->parent->children : tree->roots, branch);
        if (head)
            g_ptr_array_add(head->echoes, branch);
        tree->is_flat &= !branch->parent && !branch->program;
    }
    g_ptr_array_sort(tree->roots, by_program_and_name);
}

static void choose_listed(struct case_tree *tree) {
    for (struct branch *branch = tree->branches; branch < tree->branches + tree->count; branch++) {
        branch->is_listed = tree->is_flat || has_own_news(branch);
        for (struct branch *above = branch->parent; above; above = above->parent)
            above->descendants++;
    }
}

struct case_tree *case_tree_new(const struct contents *contents) {
    struct case_tree tree = {g_new(struct branch, contents->row_count), contents->row_count,
                             g_ptr_array_new(), true};
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < tree.count; i++) {
        struct branch *branch = &tree.branches[i];
        *branch = (struct branch){&contents->rows[i], .children = g_ptr_array_new(),
                                  .echoes = g_ptr_array_new()};
        branch->program = result_of(branch)->provenance.program;
        g_hash_table_insert(by_name, (char *)branch->row->name, branch);
    }
    link_branches(&tree, by_name);
    choose_listed(&tree);
    return g_memdup2(&tree, sizeof tree);
}

void case_tree_free(struct case_tree *tree) {
    for (size_t i = 0; i < tree->count; i++) {
        g_ptr_array_unref(tree->branches[i].children);
        g_ptr_array_unref(tree->branches[i].echoes);
    }
    g_ptr_array_unref(tree->roots);
    g_free(tree->branches);
    g_free(tree);
}

static const char *after_prefix(const char *name, const char *prefix) {
    const char *rest = prefix && g_str_has_prefix(name, prefix) ? name + strlen(prefix) : "";
    return (*rest == '/' || *rest == ':') && rest[1] ? rest + 1 : NULL;
}

const char *branch_own_name(const struct branch *branch) {
    const char *name = branch->row->name;
    const char *own = branch->parent ? after_prefix(name, branch->parent->row->name) : NULL;
    own = own ? own : after_prefix(name, branch->program);
    return own ? own : name;
}
