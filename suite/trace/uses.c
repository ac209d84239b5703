#include "trace/uses.h"

#include "trace/shapes.h"
#include "util/text.h"

static int quickest_first(const void *left, const void *right) {
    const struct shape_use *one = left, *other = right;
    return (one->launch_ns > other->launch_ns) - (one->launch_ns < other->launch_ns);
}

static void find_smallest(struct kernel_use *use, const struct usage *usage) {
    g_autoptr(GArray) shapes = ARRAY_NEW(struct shape_use);
    for (size_t i = 0; i < usage->shapes->len; i++) {
        const struct shaped *shaped = usage->shapes->pdata[i];
        struct shape_use shape = {MAX(1, shaped->tally.ns / shaped->tally.launches),
                                  usage->is_of_several_processes ? 0 : shaped->earlier};
        g_array_append_val(shapes, shape);
    }
    g_array_sort(shapes, quickest_first);
    memcpy(use->smallest, shapes->data, MIN(shapes->len, SHAPES_A_USE) * sizeof *use->smallest);
}

void uses_add(struct layout *layout, const struct origin *origin, const struct test *test) {
    g_autoptr(GArray) work = origin_work(origin, origin->whole);
    layout->first_uses = layout->first_uses ? layout->first_uses : json_object();
    json_object_set_new(layout->first_uses, test ? test->name : NULL,
                        json_integer(layout->uses->len));
    ARRAY_FOREACH (struct work, kernel, work) {
        const struct usage *usage = kernel->usage;
        const char *symbol = ((struct shaped *)usage->shapes->pdata[0])->shape.symbol;
        if (!work_is_kernel(symbol) || !layout_wants(layout, kernel->name))
            continue;
        struct kernel_use use = {
            g_intern_string(test ? test->name : "total"),
            test != NULL,
            g_intern_string(kernel->name),
            g_intern_string(symbol),
            layout_code_of(layout, usage),
            !test || json_object_get(json_object_get(layout->chosen, test->name), kernel->name),
            test ? test->seconds : 0,
            usage->tally.launches,
            usage->tally.summed_ns,
            .shapes = usage_shapes_digest(usage)};
        find_smallest(&use, usage);
        g_array_append_val(layout->uses, use);
    }
}

void uses_note_time(const struct layout *layout, const struct test *test) {
    for (size_t i = (size_t)json_amount(layout->first_uses, test->name); i < layout->uses->len;
         i++) {
        struct kernel_use *use = &g_array_index(layout->uses, struct kernel_use, i);
        if (!g_str_equal(use->within, test->name))
            return;
        use->test_s = MIN(use->test_s, test->seconds);
    }
}
