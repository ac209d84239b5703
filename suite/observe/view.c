#include "observe/view.h"

#include "util/files.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

enum { MOST_LINKS = 40 };

/* A folder, as it was reached. The root's path is empty. */
struct node {
    struct spot spot;
    struct node *parent;
    GHashTable *children;
};

struct view {
    const struct plan *plan;
    const char *checkout, *tree;
    int layers;
    GHashTable *lent;   /* from a folder of the tree to a set of names */
    GHashTable *direct; /* paths */
    struct node *root;
    void (*on_link)(const char *real);
};

void spot_clear(struct spot *spot) {
    g_clear_pointer(&spot->path, g_free);
    g_clear_pointer(&spot->real, g_free);
}

static void node_free(void *data) {
    struct node *node = data;
    g_hash_table_unref(node->children);
    spot_clear(&node->spot);
    g_free(node);
}

static struct node *node_new(struct spot spot, struct node *parent) {
    struct node node = {spot, parent,
                        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, node_free)};
    return g_memdup2(&node, sizeof node);
}

static struct spot root_spot(const struct view *view) {
    return (struct spot){g_strdup(""), g_strdup(""), S_IFDIR, .bottom = view->layers,
                         .is_direct = !view->layers};
}

static void lend(struct view *view, const char *rest) {
    g_autofree char *path = g_build_filename(view->tree, rest, NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    if (!g_hash_table_contains(view->lent, folder))
        g_hash_table_insert(view->lent, g_strdup(folder),
                            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL));
    g_hash_table_add(g_hash_table_lookup(view->lent, folder), g_path_get_basename(path));
}

struct view *view_new(const struct plan *plan, void (*on_link)(const char *real)) {
    struct view *view = g_new(struct view, 1);
    *view = (struct view){
        plan,
        plan_get(plan, PLAN_CHECKOUT),
        plan_get(plan, PLAN_TREE),
        (int)plan->items[PLAN_LAYER]->len,
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_hash_table_unref),
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .on_link = on_link};
    view->root = node_new(root_spot(view), NULL);
    for (size_t i = 0; i < plan->items[PLAN_LENT]->len; i++)
        lend(view, plan->items[PLAN_LENT]->pdata[i]);
    if (view->tree)
        view_make_direct(view, view->tree);
    return view;
}

void view_free(struct view *view) {
    node_free(view->root);
    g_hash_table_unref(view->lent);
    g_hash_table_unref(view->direct);
    g_free(view);
}

const struct plan *view_plan(const struct view *view) {
    return view->plan;
}

void view_forget(struct view *view) {
    g_hash_table_remove_all(view->root->children);
}

void view_make_direct(struct view *view, const char *path) {
    g_hash_table_add(view->direct, g_strdup(path));
}

char *view_level(const struct view *view, int level, const char *path) {
    return g_strconcat(level < view->layers ? view->plan->items[PLAN_LAYER]->pdata[level] : "",
                       path, NULL);
}

static mode_t mode_at(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0 ? status.st_mode : 0;
}

static bool is_hidden_by(const struct view *view, int level, const char *path) {
    g_autofree char *hiding =
        g_strconcat(view->plan->items[PLAN_LAYER]->pdata[level], path, HIDING_SUFFIX, NULL);
    return mode_at(hiding);
}

/* A folder's real place is its lowest, so that it stays the same folder when a layer gains it. */
static struct spot find_in_levels(const struct view *view, const char *path, int bottom) {
    struct spot spot = {.path = g_strdup(path), .bottom = bottom};
    for (int level = 0; level <= spot.bottom; level++) {
        g_autofree char *there = view_level(view, level, path);
        mode_t mode = mode_at(there);
        if (mode && !spot.mode) {
            spot.mode = mode;
            spot.top = level;
        }
        if (mode && (spot.top == level || (S_ISDIR(spot.mode) && S_ISDIR(mode)))) {
            g_free(spot.real);
            spot.real = g_steal_pointer(&there);
            spot.is_moved = level < view->layers;
        }
        if (level < view->layers && is_hidden_by(view, level, path))
            spot.bottom = level;
    }
    if (!spot.real) {
        spot.real = view_level(view, spot.bottom, path);
        spot.is_moved = spot.bottom < view->layers;
    }
    return spot;
}

static struct spot find_direct(const struct view *view, const char *path) {
    return (struct spot){g_strdup(path),      g_strdup(path),         mode_at(path),
                         .top = view->layers, .bottom = view->layers, .is_direct = true};
}

static struct spot moved(struct spot spot) {
    spot.is_moved = true;
    return spot;
}

static bool is_among(const struct view *view, enum plan_item item, const char *path) {
    return g_ptr_array_find_with_equal_func(view->plan->items[item], path, g_str_equal, NULL);
}

static bool is_scratch(const struct view *view, const struct spot *folder, const char *name) {
    return g_str_has_prefix(name, SCRATCH_PREFIX) &&
           strlen(name) == strlen(SCRATCH_PREFIX "XXXXXX") &&
           is_among(view, PLAN_TEMPORARY, folder->path);
}

/* The tree's path ends in the checkout's, so that ../x can lead to what is beside the checkout.
 * Returns that, if the path is beside the way to the tree. */
static const char *beside_checkout(const struct view *view, const char *folder, const char *path) {
    if (!view->tree || !g_str_has_suffix(view->tree, view->checkout))
        return NULL;
    size_t start = strlen(view->tree) - strlen(view->checkout);
    const char *ahead = path_below(folder, view->tree);
    return ahead && *ahead && strlen(folder) >= start && !path_below(path, view->tree)
               ? path + start
               : NULL;
}

static struct spot find_child(struct view *view, const struct spot *folder, const char *name) {
    g_autofree char *path = g_strconcat(folder->path, "/", name, NULL);
    if (view->tree && g_str_equal(path, view->checkout))
        return moved(find_direct(view, view->tree));
    if (beside_checkout(view, folder->path, path))
        return moved(view_find(view, beside_checkout(view, folder->path, path), false));
    if (is_among(view, PLAN_LAYER, path))
        return moved(root_spot(view));
    if (!folder->is_direct && !g_hash_table_contains(view->direct, path) &&
        !is_scratch(view, folder, name))
        return find_in_levels(view, path, folder->bottom);
    struct spot spot = find_direct(view, path);
    GHashTable *lent = spot.mode ? NULL : g_hash_table_lookup(view->lent, folder->path);
    if (!lent || !g_hash_table_contains(lent, name))
        return spot;
    g_autofree char *original = g_strconcat(view->checkout, path_below(view->tree, path), NULL);
    spot_clear(&spot);
    return moved(find_in_levels(view, original, view->layers));
}

/* As a project in /dev/shm is. */
static bool is_within(const char *kept, const char *root, const char *path) {
    return root && path_below(kept, root) && path_below(root, path);
}

/* By its spelling: the checkout may hold the runner, and the tree another at the same place. */
static bool is_kept(const struct view *view, const char *path) {
    const GPtrArray *kept = view->plan->items[PLAN_KEPT];
    for (size_t i = 0; i < kept->len; i++) {
        const char *rest = path_below(kept->pdata[i], path);
        if (rest && !strstr(rest, "/..") && !is_within(kept->pdata[i], view->checkout, path) &&
            !is_within(kept->pdata[i], view->tree, path))
            return true;
    }
    return false;
}

struct walk {
    struct view *view;
    struct node *at;
    char *whole;
    const char *rest;
    bool follows, is_moved;
    int links;
};

static struct spot copy_of(const struct spot *spot) {
    struct spot copy = *spot;
    copy.path = g_strdup(spot->path);
    copy.real = g_strdup(*spot->real ? spot->real : "/");
    return copy;
}

static bool enter_link(struct walk *walk, const struct spot *link) {
    g_autofree char *target = g_file_read_link(link->real, NULL);
    if (!target || ++walk->links > MOST_LINKS)
        return false;
    if (walk->view->on_link)
        walk->view->on_link(link->real);
    char *whole = g_strconcat(target, walk->rest, NULL);
    g_free(walk->whole);
    walk->rest = walk->whole = whole;
    if (*target == '/')
        walk->at = walk->view->root;
    return true;
}

/* Returns whether the walk goes on. If not, `end` is where it ended. */
static bool step(struct walk *walk, const char *name, struct spot *end) {
    struct node *known = g_hash_table_lookup(walk->at->children, name);
    if (known) {
        walk->is_moved |= known->spot.is_moved;
        walk->at = known;
        return true;
    }
    struct spot spot = find_child(walk->view, &walk->at->spot, name);
    walk->is_moved |= spot.is_moved;
    if (S_ISDIR(spot.mode)) {
        known = node_new(spot, *spot.path ? walk->at : NULL);
        g_hash_table_insert(walk->at->children, g_strdup(name), known);
        walk->at = known;
        return true;
    }
    bool is_followed = S_ISLNK(spot.mode) && (walk->follows || *walk->rest);
    if (is_followed && enter_link(walk, &spot)) {
        spot_clear(&spot);
        return true;
    }
    if (is_followed)
        spot.error = ELOOP;
    else if (spot.mode ? *walk->rest : walk->rest[strspn(walk->rest, "/")])
        spot.error = spot.mode ? ENOTDIR : ENOENT;
    *end = spot;
    return false;
}

static struct spot walk_to_the_end(struct walk *walk) {
    for (struct spot end;;) {
        if (walk->rest == walk->whole && is_kept(walk->view, walk->whole))
            return (struct spot){g_strdup(walk->whole), g_strdup(walk->whole), .is_direct = true,
                                 .is_kept = true};
        walk->rest += strspn(walk->rest, "/");
        if (!*walk->rest)
            return copy_of(&walk->at->spot);
        g_autofree char *name = g_strndup(walk->rest, strcspn(walk->rest, "/"));
        walk->rest += strlen(name);
        if (g_str_equal(name, ".."))
            walk->at = walk->at->parent ? walk->at->parent : walk->at;
        else if (!g_str_equal(name, ".") && !step(walk, name, &end))
            return end;
    }
}

struct spot view_find(struct view *view, const char *path, bool follows) {
    struct walk walk = {view, view->root, g_strdup(path), .follows = follows};
    walk.rest = walk.whole;
    struct spot spot = walk_to_the_end(&walk);
    spot.is_moved = walk.is_moved;
    g_free(walk.whole);
    return spot;
}

bool view_is_merged(const struct view *view, const struct spot *folder) {
    if (folder->is_direct)
        return g_hash_table_contains(view->lent, folder->path);
    for (int level = 0; level < view->layers; level++) {
        g_autofree char *there = view_level(view, level, folder->path);
        if (mode_at(there))
            return true;
    }
    return false;
}

static void add_names(GHashTable *names, const char *folder) {
    g_autoptr(GDir) entries = g_dir_open(*folder ? folder : "/", 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        if (!g_str_has_suffix(name, HIDING_SUFFIX))
            g_hash_table_insert(names, g_strdup(name), NULL);
}

GHashTable *view_list(struct view *view, const struct spot *folder) {
    GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (int level = folder->is_direct ? view->layers : 0; level <= folder->bottom; level++) {
        g_autofree char *there = view_level(view, level, folder->path);
        add_names(names, there);
    }
    GHashTable *lent = g_hash_table_lookup(view->lent, folder->path);
    g_autofree const char **lent_names =
        lent ? (const char **)g_hash_table_get_keys_as_array(lent, NULL) : NULL;
    for (const char **name = lent_names; name && *name; name++)
        g_hash_table_insert(names, g_strdup(*name), NULL);
    GHashTableIter each;
    void *name;
    for (g_hash_table_iter_init(&each, names); g_hash_table_iter_next(&each, &name, NULL);) {
        g_auto(Spot) child = find_child(view, folder, name);
        if (child.mode)
            g_hash_table_iter_replace(&each, GINT_TO_POINTER(IFTODT(child.mode)));
        else
            g_hash_table_iter_remove(&each);
    }
    return names;
}
