/* Both sides' stacks go into one tree, whose first level is the project's innermost frames, and
 * each further level their callers. */
#include "explain/sites.h"

#include "util/array.h"

/* A caller is blamed for the growth of what it calls if its own amount is within this of that. */
#define NEARLY 0.1

struct node {
    struct site site;
    GPtrArray *callers; /* struct node */
    int successor;      /* of a base's line that was edited, whose own number is then negative */
};

static void node_free(void *node) {
    g_ptr_array_unref(((struct node *)node)->callers);
    g_free(node);
}

static double growth(const struct site *site) {
    return site->amounts[1] - site->amounts[0];
}

static bool are_one_place(const struct caller *one, const struct caller *other) {
    return one->file == other->file && one->line == other->line &&
           one->is_borrowed == other->is_borrowed &&
           (one->line || one->function == other->function);
}

static struct node *node_for(GPtrArray *nodes, const struct site *site) {
    for (size_t i = 0; i < nodes->len; i++) {
        struct node *node = nodes->pdata[i];
        if (are_one_place(&node->site.caller, &site->caller) &&
            are_one_place(&node->site.unplaced, &site->unplaced))
            return node;
    }
    struct node fresh = {
        {site->caller, .unplaced = site->unplaced}, g_ptr_array_new_with_free_func(node_free), 0};
    g_ptr_array_add(nodes, g_memdup2(&fresh, sizeof fresh));
    return nodes->pdata[nodes->len - 1];
}

static void add_amounts(struct site *sum, const struct site *site) {
    for (int side = 0; side < 2; side++) {
        sum->amounts[side] += site->amounts[side];
        sum->asides[side] += site->asides[side];
    }
}

/* Frames without lines count only if no other has one. `map` is null for the candidate. */
static void add_stack(GPtrArray *nodes, const GArray *callers, struct site spent,
                      struct line_map *map) {
    bool has_line = false;
    ARRAY_FOREACH (struct caller, caller, callers)
        has_line |= caller->line != 0;
    if (has_line && !g_array_index(callers, struct caller, 0).line)
        spent.unplaced = g_array_index(callers, struct caller, 0);
    ARRAY_FOREACH (struct caller, caller, callers) {
        if (has_line && !caller->line)
            continue;
        spent.caller = *caller;
        bool is_edited = false;
        int line = map && caller->line
                       ? line_map_follow(map, (struct source_place){caller->file, caller->line},
                                         &is_edited)
                       : caller->line;
        spent.caller.line = is_edited ? -caller->line : line;
        struct node *node = node_for(nodes, &spent);
        node->successor = line;
        add_amounts(&node->site, &spent);
        nodes = node->callers;
    }
}

static struct site spent_on(enum deed deed, const struct spender *spender, int side,
                            const struct stack *stack, const struct spending *spending) {
    struct site site = {0};
    bool frees = strstr(stack->call, "Free");
    double amounts[] = {[DEED_WAIT] = frees ? 0 : spending->waits,
                        [DEED_FREE] = frees ? spending->waits : 0,
                        [DEED_ALLOCATE] = spending->allocations,
                        [DEED_HOLD] = spending_at_peak(spending, spender->extent),
                        [DEED_IDLE] = spending->idle_ns + spending->guessed_ns};
    site.amounts[side] = amounts[deed] / (deed == DEED_HOLD ? 1 : spender->repeats);
    if (deed == DEED_HOLD || deed == DEED_IDLE)
        site.asides[side] = (deed == DEED_HOLD ? spending->allocated_bytes : spending->guessed_ns) /
                            spender->repeats;
    return site;
}

static void add_side(GPtrArray *nodes, const struct spender *spender, int side, enum deed deed,
                     struct line_map *map) {
    GHashTableIter iterator;
    void *stack, *spending;
    if (!spender->extent->spendings)
        return;
    for (g_hash_table_iter_init(&iterator, spender->extent->spendings);
         g_hash_table_iter_next(&iterator, &stack, &spending);) {
        struct site spent = spent_on(deed, spender, side, stack, spending);
        if (spent.amounts[side] || spent.asides[side])
            add_stack(nodes, g_hash_table_lookup(spender->callers, stack), spent,
                      side ? NULL : map);
    }
}

static bool is_only_of(const struct site *site, int side) {
    return !site->amounts[!side] && !site->asides[!side];
}

static struct site *site_at(const GPtrArray *nodes, size_t index) {
    return &((struct node *)nodes->pdata[index])->site;
}

enum likeness { SUCCEEDS = 1, SAME_AMOUNT = 2, SAME_FUNCTION = 4 };

static bool may_inherit(const struct site *fresh, const struct node *node, int needed) {
    const struct site *gone = &node->site;
    bool is_in_file = fresh->caller.file == gone->caller.file;
    int likeness = SUCCEEDS * (is_in_file && fresh->caller.line == node->successor) |
                   SAME_AMOUNT * (fresh->amounts[1] == gone->amounts[0]) |
                   SAME_FUNCTION * (is_in_file && fresh->caller.function == gone->caller.function);
    return fresh->amounts[1] && is_only_of(fresh, 1) && (likeness & needed) == needed;
}

/* A site that was edited, moved or renamed is gone, and another is new in its place. Where several
 * could be that one, the others are new only perhaps. */
static void pair_leftovers(const GPtrArray *nodes, int needed) {
    for (size_t i = 0; i < nodes->len; i++) {
        struct site *gone = site_at(nodes, i), *heir = NULL;
        for (size_t j = 0; gone->amounts[0] && is_only_of(gone, 0) && j < nodes->len; j++)
            if (may_inherit(site_at(nodes, j), nodes->pdata[i], needed)) {
                site_at(nodes, j)->is_doubtful |= heir != NULL;
                heir = heir ? heir : site_at(nodes, j);
            }
        if (heir) {
            add_amounts(heir, gone);
            *gone = (struct site){0};
        }
    }
}

/* Sites that were joined or split have no pair. */
static void doubt_what_may_have_moved(const GPtrArray *nodes) {
    double gone = 0;
    for (size_t i = 0; i < nodes->len; i++)
        gone += is_only_of(site_at(nodes, i), 0) ? site_at(nodes, i)->amounts[0] : 0;
    for (size_t i = 0; i < nodes->len; i++)
        site_at(nodes, i)->is_doubtful |= 2 * gone > growth(site_at(nodes, i));
}

/* A helper that all allocate or wait through is not to blame for its new caller. */
static const struct site *find_new_caller(const struct node *node, double grown) {
    if (is_only_of(&node->site, 1))
        return growth(&node->site) <= (1 + NEARLY) * grown ? &node->site : NULL;
    for (size_t i = 0; i < node->callers->len; i++) {
        const struct node *caller = node->callers->pdata[i];
        if (growth(&caller->site) >= (1 - NEARLY) * grown)
            return find_new_caller(caller, grown);
    }
    return NULL;
}

static int by_place(const struct site *one, const struct site *other) {
    int order = g_strcmp0(one->caller.file, other->caller.file);
    order = order ? order : one->caller.line - other->caller.line;
    return order ? order : g_strcmp0(one->caller.function, other->caller.function);
}

static int nodes_by_place(const void *left, const void *right) {
    return by_place(&(*(struct node *const *)left)->site, &(*(struct node *const *)right)->site);
}

static int greatest_first(const void *left, const void *right) {
    return (growth(left) < growth(right)) - (growth(left) > growth(right));
}

GArray *sites_that_grew(const struct spender sides[2], enum deed deed, double least,
                        struct line_map *map) {
    g_autoptr(GPtrArray) nodes = g_ptr_array_new_with_free_func(node_free);
    static const int likenesses[] = {SUCCEEDS | SAME_AMOUNT, SAME_FUNCTION | SAME_AMOUNT,
                                     SAME_AMOUNT, SUCCEEDS, SAME_FUNCTION};
    GArray *sites = ARRAY_NEW(struct site);
    /* The candidate's comes first, so that a node has its name for the function. */
    add_side(nodes, &sides[1], 1, deed, map);
    add_side(nodes, &sides[0], 0, deed, map);
    g_ptr_array_sort(nodes, nodes_by_place);
    for (size_t i = 0; i < G_N_ELEMENTS(likenesses); i++)
        pair_leftovers(nodes, likenesses[i]);
    doubt_what_may_have_moved(nodes);
    for (size_t i = 0; i < nodes->len; i++) {
        const struct node *node = nodes->pdata[i];
        if (growth(&node->site) <= 0 || growth(&node->site) < least)
            continue;
        const struct site *caller = find_new_caller(node, growth(&node->site));
        struct site site = caller ? *caller : node->site;
        site.is_doubtful = node->site.is_doubtful;
        g_array_append_val(sites, site);
    }
    g_array_sort(sites, greatest_first);
    return sites;
}
