#include "trace/cases.h"

#include "inject/tracer.h"
#include "store/launches.h"
#include "trace/symbols.h"

#include <math.h>

/* A quarter of the default threshold: a smaller part can double, and hardly move the total. */
#define LEAST_SHARE 0.0025
enum { KERNELS_KEPT = 8, RANGES_JUDGED = 32, RANGES_KEPT = 256 };

/* A kernel or a range, with its time. */
struct item {
    const char *key;
    const struct usage *usage;
    double ns;
};

static bool is_copy(const char *symbol) {
    return g_str_equal(symbol, TRACE_UPLOAD) || g_str_equal(symbol, TRACE_DOWNLOAD);
}

static int longest_first(const void *left, const void *right) {
    const struct item *one = left, *other = right;
    return one->ns != other->ns ? (one->ns < other->ns) - (one->ns > other->ns)
                                : strcmp(one->key, other->key);
}

/* Copies to and from the host are left out: the host bounds them. */
static GArray *device_work_in(const struct recording *recording, const char *range) {
    GArray *items = g_array_new(FALSE, FALSE, sizeof(struct item));
    GHashTable *usages = g_hash_table_lookup(recording->ranges, range);
    GHashTableIter iterator;
    void *symbol, *usage;
    if (!usages)
        return items;
    for (g_hash_table_iter_init(&iterator, usages);
         g_hash_table_iter_next(&iterator, &symbol, &usage);)
        if (!is_copy(symbol))
            g_array_append_vals(items, &(struct item){symbol, usage, ((struct usage *)usage)->ns},
                                1);
    g_array_sort(items, longest_first);
    return items;
}

static const struct item *item_at(const GArray *items, size_t index) {
    return &g_array_index(items, struct item, index);
}

static double sum_ns(const GArray *items) {
    double ns = 0;
    for (size_t i = 0; i < items->len; i++)
        ns += item_at(items, i)->ns;
    return ns;
}

static const char *name_of(const struct layout *layout, const char *symbol) {
    const char *name = g_hash_table_lookup(layout->names, symbol);
    return name ? name : symbol;
}

void layout_clear(struct layout *layout) {
    g_clear_pointer(&layout->names, g_hash_table_unref);
    json_decref(layout->ranges);
    json_decref(layout->rest);
    *layout = (struct layout){0};
}

bool layout_learn(struct layout *layout, const struct recording *recording) {
    g_autoptr(GArray) work = device_work_in(recording, "");
    g_autoptr(GHashTable) symbols = g_hash_table_new(g_str_hash, g_str_equal);
    bool has_kernel = false;
    if (!layout->names)
        layout->names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (size_t i = 0; i < work->len; i++) {
        const char *symbol = item_at(work, i)->key;
        has_kernel |= !g_str_equal(symbol, TRACE_MEMSET) && !g_str_equal(symbol, TRACE_DEVICE_COPY);
        g_hash_table_add(symbols, (char *)symbol);
    }
    g_autoptr(GHashTable) names = symbols_name(symbols);
    GHashTableIter iterator;
    void *symbol, *name;
    for (g_hash_table_iter_init(&iterator, names);
         g_hash_table_iter_next(&iterator, &symbol, &name);)
        if (!g_hash_table_contains(layout->names, symbol))
            g_hash_table_insert(layout->names, g_strdup(symbol), g_strdup(name));
    return has_kernel;
}

static struct case_result *case_of_items(const char *name, const struct item *items, size_t count,
                                         double repeats) {
    struct case_result *result = case_result_new(name);
    double ns = 0, launches = 0, launch_ns = 0;
    result->timer_floor_ns = TRACE_TICK_NS;
    for (size_t i = 0; i < count; i++) {
        ns += items[i].ns;
        launches += items[i].usage->launches;
        launch_ns += usage_launch_ns(items[i].usage);
    }
    struct round *taken = case_add_round(result, &(double){fmax(1, round(ns / repeats))}, 1);
    taken->values[MEASURE_LAUNCHES] = launches / repeats;
    taken->launch_ns = fmax(1, round(launch_ns));
    return result;
}

static void add_kernel_times(struct case_result *result, const struct layout *layout,
                             const GArray *work, size_t most, double repeats) {
    json_t *kernels = case_round(result, 0)->kernels_ns = json_object();
    for (size_t i = 0; i < MIN(most, work->len); i++)
        json_object_set_new(kernels, name_of(layout, item_at(work, i)->key),
                            json_integer(llround(item_at(work, i)->ns / repeats)));
}

struct case_result *case_of_range(const struct layout *layout, const struct recording *recording,
                                  const char *range, const char *name, double repeats) {
    g_autoptr(GArray) work = device_work_in(recording, range);
    if (work->len == 0)
        return NULL;
    struct case_result *result = case_of_items(name, item_at(work, 0), work->len, repeats);
    add_kernel_times(result, layout, work, *range ? KERNELS_KEPT : work->len, repeats);
    return result;
}

static void put_part(struct results *round, struct case_result *result, bool is_minor) {
    result->role = ROLE_PART;
    result->parent = g_strdup("total");
    result->is_minor = is_minor;
    results_put(round, result);
}

static GArray *ranges_by_time(const struct recording *recording) {
    GArray *ranges = g_array_new(FALSE, FALSE, sizeof(struct item));
    GHashTableIter iterator;
    void *range;
    for (g_hash_table_iter_init(&iterator, recording->ranges);
         g_hash_table_iter_next(&iterator, &range, NULL);) {
        g_autoptr(GArray) work = device_work_in(recording, range);
        if (*(char *)range && work->len)
            g_array_append_vals(ranges, &(struct item){.key = range, .ns = sum_ns(work)}, 1);
    }
    g_array_sort(ranges, longest_first);
    return ranges;
}

static void put_ranges(struct layout *layout, const struct recording *recording, double least_ns,
                       struct results *round) {
    g_autoptr(GArray) ranges = ranges_by_time(recording);
    if (!layout->ranges) {
        layout->ranges = json_object();
        for (size_t i = 0; i < MIN(RANGES_KEPT, ranges->len); i++)
            json_object_set_new(layout->ranges, item_at(ranges, i)->key, json_true());
    }
    for (size_t i = 0; i < ranges->len; i++) {
        const struct item *range = item_at(ranges, i);
        g_autofree char *name = g_strconcat("range/", range->key, NULL);
        if (json_object_get(layout->ranges, range->key))
            put_part(round, case_of_range(layout, recording, range->key, name, 1),
                     i >= RANGES_JUDGED || range->ns < least_ns);
    }
}

static struct case_result *case_of_kernel(const struct layout *layout, const struct item *item,
                                          bool is_first_round) {
    const char *kernel = name_of(layout, item->key);
    g_autofree char *name = g_strconcat("kernel/", kernel, NULL);
    struct case_result *result = case_of_items(name, item, 1, 1);
    result->kin = is_first_round ? symbols_kin(kernel, layout->names) : NULL;
    if (item->usage->registers)
        build_add_kernel(&result->build, (struct built_kernel){kernel, item->usage->registers,
                                                               item->usage->local_bytes,
                                                               item->usage->shared_bytes});
    return result;
}

/* It has the time of every kernel, so that it can be summed again over another program's members.
 */
static void put_rest(const struct layout *layout, const GArray *work, struct results *round) {
    g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(struct item));
    for (size_t i = 0; i < work->len; i++)
        if (json_object_get(layout->rest, name_of(layout, item_at(work, i)->key)))
            g_array_append_vals(members, item_at(work, i), 1);
    if (members->len == 0)
        return;
    struct case_result *result = case_of_items("rest", item_at(members, 0), members->len, 1);
    add_kernel_times(result, layout, work, work->len, 1);
    case_round(result, 0)->launch_ns = 0;
    result->role = ROLE_REST;
    result->parent = g_strdup("total");
    result->members = json_array();
    for (size_t i = 0; i < members->len; i++)
        json_array_append_new(result->members,
                              json_string(name_of(layout, item_at(members, i)->key)));
    results_put(round, result);
}

static void put_kernels(struct layout *layout, const GArray *work, double least_ns,
                        struct results *round) {
    bool is_first_round = !layout->rest;
    layout->rest = is_first_round ? json_object() : layout->rest;
    for (size_t i = 0; i < work->len; i++) {
        const struct item *item = item_at(work, i);
        if (is_first_round && item->ns < least_ns)
            json_object_set_new(layout->rest, name_of(layout, item->key), json_true());
        put_part(round, case_of_kernel(layout, item, is_first_round), item->ns < least_ns);
    }
    put_rest(layout, work, round);
}

static void put_copies(const struct recording *recording, double least_ns, struct results *round) {
    static const char *const copies[][2] = {{TRACE_UPLOAD, "copies/to_device"},
                                            {TRACE_DOWNLOAD, "copies/to_host"}};
    for (size_t i = 0; i < G_N_ELEMENTS(copies); i++) {
        const struct usage *usage =
            g_hash_table_lookup(g_hash_table_lookup(recording->ranges, ""), copies[i][0]);
        if (!usage)
            continue;
        struct case_result *result =
            case_of_items(copies[i][1], &(struct item){.usage = usage, .ns = usage->ns}, 1, 1);
        result->host_bound = true;
        put_part(round, result, usage->ns < least_ns);
    }
}

const char *cases_range_of(const char *name) {
    return g_str_has_prefix(name, "range/") ? name + strlen("range/") : "";
}

bool cases_include(const struct case_result *result, const char *work) {
    for (size_t i = 0; i < json_array_size(result->members); i++)
        if (g_strcmp0(json_string_value(json_array_get(result->members, i)), work) == 0)
            return true;
    if (result->role == ROLE_PART && g_str_has_prefix(case_own_name(result), "kernel/"))
        return g_str_equal(case_own_name(result) + strlen("kernel/"), work);
    if (result->role == ROLE_PART && result->host_bound)
        return g_str_equal(work,
                           g_str_has_suffix(result->name, "host") ? TRACE_DOWNLOAD : TRACE_UPLOAD);
    return result->role != ROLE_REST && (result->host_bound || !is_copy(work));
}

void cases_of_program(struct layout *layout, const struct recording *recording,
                      struct results *round) {
    g_autoptr(GArray) work = device_work_in(recording, "");
    struct case_result *total = case_of_range(layout, recording, "", "total", 1);
    double least_ns = LEAST_SHARE * sum_ns(work);
    total->role = ROLE_TOTAL;
    case_round(total, 0)->launch_ns = 0;
    results_put(round, total);
    put_ranges(layout, recording, least_ns, round);
    put_kernels(layout, work, least_ns, round);
    put_copies(recording, least_ns, round);
}
