#include "trace/selection.h"

#include "trace/rounds.h"
#include "trace/shapes.h"

struct use {
    const char *test, *kernel;
    guint32 lot; /* from the names alone, so that both sides choose alike */
    size_t cases;
    size_t rank; /* among the kernel's uses */
};

static guint32 draw_lot(const char *test, const char *kernel) {
    g_autofree char *both = g_strconcat(test, "/", kernel, NULL);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_MD5, both, -1);
    return g_str_hash(digest);
}

static void add_uses(GArray *uses, const struct layout *layout, const char *test,
                     const struct extent *extent) {
    g_autoptr(GArray) work = origin_work(&(struct origin){.names = layout->names}, extent);
    for (size_t i = 0; i < work->len; i++) {
        const char *kernel = work_at(work, i)->name;
        if (!layout_wants(layout, kernel))
            continue;
        g_autoptr(GArray) sizes = usage_sizes(work_at(work, i)->usage);
        struct use use = {test, kernel, draw_lot(test, kernel),
                          .cases = sizes->len < 2 ? 1 : 1 + sizes->len};
        g_array_append_val(uses, use);
    }
}

static int by_kernel_and_lot(const void *left, const void *right) {
    const struct use *one = left, *other = right;
    int order = strcmp(one->kernel, other->kernel);
    return order ? order : (one->lot > other->lot) - (one->lot < other->lot);
}

static int by_rank(const void *left, const void *right) {
    const struct use *one = left, *other = right;
    return (one->rank > other->rank) - (one->rank < other->rank);
}

static void rank(GArray *uses) {
    g_array_sort(uses, by_kernel_and_lot);
    for (size_t i = 1; i < uses->len; i++) {
        struct use *use = &g_array_index(uses, struct use, i);
        use->rank = g_str_equal(use->kernel, use[-1].kernel) ? use[-1].rank + 1 : 0;
    }
    g_array_sort(uses, by_rank);
}

static size_t find_limit(const GArray *uses) {
    size_t cases = 0;
    ARRAY_FOREACH (struct use, use, uses) {
        cases += use->cases;
        if (cases > MOST_CASES_WITHIN_TESTS && use->rank)
            return use->rank;
    }
    return 0;
}

size_t selection_make(struct layout *layout, const struct recording *recording, json_t *scopes) {
    g_autoptr(GArray) uses = ARRAY_NEW(struct use);
    const char *test;
    json_t *scope;
    layout->chosen = json_object();
    json_object_foreach (scopes, test, scope) {
        const struct extent *extent =
            g_hash_table_lookup(recording->extents, json_string_value(scope));
        json_object_set_new(layout->chosen, test, json_object());
        if (extent)
            add_uses(uses, layout, test, extent);
    }
    rank(uses);
    size_t limit = find_limit(uses);
    ARRAY_FOREACH (struct use, use, uses)
        if (!limit || use->rank < limit)
            json_object_set_new(json_object_get(layout->chosen, use->test), use->kernel,
                                json_true());
    return limit;
}
