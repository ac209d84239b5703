#include "sanitize/visits.h"

#include <math.h>

/* Estimates. They decide how much is checked beyond a launch of each kernel. */
static const struct {
    double slowdown, launch_s;
    int shares;       /* of time, which tests that are not needed may fill */
    int fewest_tests; /* for a kernel that has as many, however long they take */
    int shapes;       /* that are sought out among too many launches */
} tools[TOOLS] = {
    [TOOL_MEMCHECK] = {100, 0.001, 2, 4, SHAPES_A_USE}, [TOOL_RACECHECK] = {5000, 0.02, 1, 3, 1}};
enum { HOST_SLOWDOWN = 3, MOST_COUNTED = 16 };

struct test_cost {
    double host_s, device_s;
    bool is_chosen;
};

struct plan {
    enum sanitizer_tool tool;
    double share_s, spent_s;
    const GArray *uses;
    GPtrArray *smallest_first;
    GHashTable *tests; /* struct test_cost, by the interned name */
    GArray *visits;
};

static double cost_s(const struct plan *plan, double launches, double ns) {
    return launches * tools[plan->tool].launch_s + ns * 1e-9 * tools[plan->tool].slowdown;
}

static struct test_cost *test_of(const struct plan *plan, const struct kernel_use *use) {
    if (!g_hash_table_contains(plan->tests, use->within))
        g_hash_table_insert(plan->tests, (char *)use->within, g_new0(struct test_cost, 1));
    return g_hash_table_lookup(plan->tests, use->within);
}

static int by_size(const void *left, const void *right) {
    const struct kernel_use *one = *(void *const *)left, *other = *(void *const *)right;
    return (one->ns > other->ns) - (one->ns < other->ns);
}

static struct visit *add_visit(struct plan *plan, int skip, int count) {
    g_array_append_vals(plan->visits, &(struct visit){g_ptr_array_new(), skip, count}, 1);
    return &g_array_index(plan->visits, struct visit, plan->visits->len - 1);
}

/* The tool counts all kernels' launches as one, so these runs check no other. */
static void add_samples(struct plan *plan, struct kernel_use *use) {
    size_t first = plan->visits->len;
    for (int i = 0; i < tools[plan->tool].shapes && use->smallest[i].launch_ns; i++) {
        const struct shape_use *shape = &use->smallest[i];
        double launch_s = cost_s(plan, 1, fmax(shape->launch_ns, use->ns / use->launches));
        bool is_seen = false;
        for (size_t index = first; index < plan->visits->len; index++) {
            const struct visit *visit = &g_array_index(plan->visits, struct visit, index);
            is_seen |= shape->earlier >= visit->skip && shape->earlier - visit->skip < visit->count;
        }
        if (!is_seen)
            g_ptr_array_add(add_visit(plan, (int)fmin(shape->earlier, G_MAXINT),
                                      (int)CLAMP(plan->share_s / launch_s, 1, MOST_COUNTED))
                                ->uses,
                            use);
    }
}

/* Takes the key, and returns how often it came before. */
static int count_up(GHashTable *counts, char *key) {
    int count = GPOINTER_TO_INT(g_hash_table_lookup(counts, key));
    g_hash_table_insert(counts, key, GINT_TO_POINTER(count + 1));
    return count;
}

static GHashTable *counts_new(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

/* Those whose launches can all be checked, the most wanted first. */
static GPtrArray *rank_light_uses(const struct plan *plan) {
    g_autoptr(GHashTable) kinds = counts_new();
    GPtrArray *ranked = g_ptr_array_new(), *repeats = g_ptr_array_new();
    for (size_t i = 0; i < plan->smallest_first->len; i++) {
        struct kernel_use *use = plan->smallest_first->pdata[i];
        if (test_of(plan, use)->device_s > plan->share_s)
            continue;
        char *kind = g_strdup_printf("%p %p %u", use->symbol, use->code, use->shapes);
        g_ptr_array_add(count_up(kinds, kind) ? repeats : ranked, use);
    }
    g_ptr_array_extend_and_steal(ranked, repeats);
    return ranked;
}

static void choose(struct plan *plan, struct test_cost *test) {
    plan->spent_s += test->is_chosen ? 0 : test->host_s + test->device_s;
    test->is_chosen = true;
}

static void choose_tests(struct plan *plan) {
    g_autoptr(GPtrArray) ranked = rank_light_uses(plan);
    g_autoptr(GHashTable) taken = counts_new();
    for (size_t i = 0; i < ranked->len; i++) {
        const struct kernel_use *use = ranked->pdata[i];
        if (count_up(taken, g_strdup(use->symbol)) < tools[plan->tool].fewest_tests)
            choose(plan, test_of(plan, use));
    }
    for (size_t i = 0; i < ranked->len; i++) {
        struct test_cost *test = test_of(plan, ranked->pdata[i]);
        if (plan->spent_s + test->host_s + test->device_s <=
            tools[plan->tool].shares * plan->share_s)
            choose(plan, test);
    }
    for (size_t i = 0; i < plan->smallest_first->len; i++) {
        struct kernel_use *use = plan->smallest_first->pdata[i];
        if (!count_up(taken, g_strdup(use->symbol)))
            add_samples(plan, use);
    }
}

/* A test's uses are neighbours. */
static void pack_tests(struct plan *plan) {
    struct visit *visit = NULL;
    const struct test_cost *last = NULL;
    double packed_s = 0;
    ARRAY_FOREACH (struct kernel_use, use, plan->uses) {
        const struct test_cost *test = test_of(plan, use);
        if (!test->is_chosen)
            continue;
        double added_s = test == last ? 0 : test->host_s + test->device_s;
        if (!visit || (test != last && packed_s + added_s > plan->share_s)) {
            visit = add_visit(plan, 0, 0);
            packed_s = 0;
        }
        packed_s += added_s;
        last = test;
        g_ptr_array_add(visit->uses, use);
    }
}

static void visit_clear(void *visit) {
    g_ptr_array_unref(((struct visit *)visit)->uses);
}

GArray *visits_plan(const GArray *uses, enum sanitizer_tool tool, double share_s) {
    g_autoptr(GPtrArray) smallest_first = g_ptr_array_new();
    g_autoptr(GHashTable) tests = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct plan plan = {tool, share_s, 0, uses, smallest_first, tests, ARRAY_NEW(struct visit)};
    g_array_set_clear_func(plan.visits, visit_clear);
    ARRAY_FOREACH (struct kernel_use, use, uses) {
        test_of(&plan, use)->host_s = HOST_SLOWDOWN * use->test_s;
        test_of(&plan, use)->device_s += cost_s(&plan, use->launches, use->ns);
        g_ptr_array_add(smallest_first, use);
    }
    g_ptr_array_sort(smallest_first, by_size);
    choose_tests(&plan);
    pack_tests(&plan);
    return plan.visits;
}
