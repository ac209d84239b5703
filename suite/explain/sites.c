/* Both sides' stacks go into one tree, whose first level is the project's innermost frames, and
 * each further level their callers. */
#include "explain/sites.h"

#include "util/array.h"

/* A caller is blamed for the growth of what it calls if its own amount is within this of that. */
#define NEARLY 0.1

struct node {
    struct site site;
    GPtrArray *callers; /* struct node */
};

static void node_free(void *node) {
    g_ptr_array_unref(((struct node *)node)->callers);
    g_free(node);
}

static double growth(const struct site *site) {
    return site->amounts[1] - site->amounts[0];
}

static bool are_one_function(const struct caller *one, const struct caller *other) {
    return one->file == other->file && one->function == other->function;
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
    struct node fresh = {{site->caller, .unplaced = site->unplaced},
                         g_ptr_array_new_with_free_func(node_free)};
    g_ptr_array_add(nodes, g_memdup2(&fresh, sizeof fresh));
    return nodes->pdata[nodes->len - 1];
}

static void add_amounts(struct site *sum, const struct site *site) {
    for (int side = 0; side < 2; side++) {
        sum->amounts[side] += site->amounts[side];
        sum->asides[side] += site->asides[side];
    }
}

/* Frames without lines count only if no other has one. `edits` is null for the candidate. */
static void add_stack(GPtrArray *nodes, const GArray *callers, struct site spent,
                      struct edits *edits) {
    bool has_line = false;
    ARRAY_FOREACH (struct caller, caller, callers)
        has_line |= caller->line != 0;
    if (has_line && !g_array_index(callers, struct caller, 0).line)
        spent.unplaced = g_array_index(callers, struct caller, 0);
    ARRAY_FOREACH (struct caller, caller, callers) {
        if (has_line && !caller->line)
            continue;
        spent.caller = *caller;
        if (edits && caller->line)
            spent.caller.line = edits_follow(edits, caller->file, caller->line);
        struct node *node = node_for(nodes, &spent);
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
                     struct edits *edits) {
    GHashTableIter iterator;
    void *stack, *spending;
    if (!spender->extent->spendings)
        return;
    for (g_hash_table_iter_init(&iterator, spender->extent->spendings);
         g_hash_table_iter_next(&iterator, &stack, &spending);) {
        struct site spent = spent_on(deed, spender, side, stack, spending);
        if (spent.amounts[side] || spent.asides[side])
            add_stack(nodes, g_hash_table_lookup(spender->callers, stack), spent,
                      side ? NULL : edits);
    }
}

static bool is_only_of(const struct site *site, int side) {
    return !site->amounts[!side] && !site->asides[!side];
}

/* A site that was edited, moved or renamed is gone, and another is new in its place. */
static void pair_leftovers(const GPtrArray *nodes, bool needs_amount, bool needs_function) {
    for (size_t i = 0; i < nodes->len; i++) {
        struct site *gone = &((struct node *)nodes->pdata[i])->site, *heir = NULL;
        for (size_t j = 0; gone->amounts[0] && is_only_of(gone, 0) && j < nodes->len; j++) {
            struct site *fresh = &((struct node *)nodes->pdata[j])->site;
            int line = abs(gone->caller.line);
            if (fresh->amounts[1] && is_only_of(fresh, 1) &&
                (!needs_amount || fresh->amounts[1] == gone->amounts[0]) &&
                (!needs_function || are_one_function(&fresh->caller, &gone->caller)) &&
                (!heir || abs(fresh->caller.line - line) < abs(heir->caller.line - line)))
                heir = fresh;
        }
        if (heir) {
            add_amounts(heir, gone);
            *gone = (struct site){0};
        }
    }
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
                        struct edits *edits) {
    g_autoptr(GPtrArray) nodes = g_ptr_array_new_with_free_func(node_free);
    GArray *sites = ARRAY_NEW(struct site);
    /* The candidate's comes first, so that a node has its name for the function. */
    add_side(nodes, &sides[1], 1, deed, edits);
    add_side(nodes, &sides[0], 0, deed, edits);
    g_ptr_array_sort(nodes, nodes_by_place);
    pair_leftovers(nodes, true, true);
    pair_leftovers(nodes, true, false);
    pair_leftovers(nodes, false, true);
    for (size_t i = 0; i < nodes->len; i++) {
        const struct node *node = nodes->pdata[i];
        if (growth(&node->site) <= 0 || growth(&node->site) < least)
            continue;
        const struct site *caller = find_new_caller(node, growth(&node->site));
        g_array_append_vals(sites, caller ? caller : &node->site, 1);
    }
    g_array_sort(sites, greatest_first);
    return sites;
}
