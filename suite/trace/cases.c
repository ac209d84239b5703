#include "trace/cases.h"

#include "config/settings.h"
#include "store/identity.h"
#include "store/kin.h"
#include "store/launches.h"
#include "trace/rounds.h"
#include "trace/shapes.h"
#include "trace/symbols.h"
#include "trace/uses.h"
#include "util/text.h"

#include <math.h>

/* A quarter of the default threshold: a smaller part can double, and hardly move the total. */
#define LEAST_SHARE 0.0025
#define RANGE_PREFIX "range/"
enum { KERNELS_KEPT = 8, RANGES_JUDGED = 32, RANGES_KEPT = 256, SIZES_JUDGED = 256 };

/* A program's or a test's round as it is being made. */
struct making {
    struct layout *layout;
    struct origin origin;
    struct results *round;
    double least_ns;
    bool is_first;
    size_t sizes;
};

void layout_clear(struct layout *layout) {
    g_clear_pointer(&layout->names, g_hash_table_unref);
    json_decref(layout->ranges);
    json_decref(layout->rest);
    json_decref(layout->chosen);
    array_release(layout->uses);
    json_decref(layout->first_uses);
    g_strfreev(layout->patterns);
    cubins_free(layout->cubins);
    json_decref(layout->codes);
    *layout = (struct layout){0};
}

void layout_narrow(struct layout *layout, const char *setting) {
    layout->patterns =
        setting ? g_regex_split_simple("\\s*,(?![^<]*>)[\\s,]*", setting, G_REGEX_RAW, 0) : NULL;
}

bool layout_wants(const struct layout *layout, const char *kernel) {
    return name_matches_any(layout->patterns, kernel);
}

static gboolean matches(G_GNUC_UNUSED void *symbol, void *name, void *pattern) {
    return name_matches(pattern, name);
}

bool layout_check_patterns(const struct layout *layout, const char *command, GError **error) {
    for (char **pattern = layout->patterns; pattern && *pattern; pattern++)
        if (**pattern && !g_hash_table_find(layout->names, matches, *pattern))
            return FAIL(error,
                        "kernels: '%s' matches no kernel of `%s`; correct it in " SETTINGS_FILE
                        ", with commas between patterns",
                        *pattern, command);
    return true;
}

bool cases_check_patterns(const struct results *results, const struct program *program,
                          GError **error) {
    struct layout layout = {.names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    bool is_traced = false, has_failure = false;
    layout_narrow(&layout, program->kernels);
    for (size_t i = 0; i < results->cases->len; i++) {
        const struct case_result *result = results_case(results, i);
        if (g_strcmp0(result->provenance.program, program->name) != 0)
            continue;
        char *kernel = case_kernel(result);
        if (kernel)
            g_hash_table_add(layout.names, kernel);
        is_traced |= case_has(result, MEASURE_LAUNCHES);
        has_failure |= result->status == CASE_FAILED;
    }
    const char *command = program_command(program);
    bool holds = !is_traced || has_failure ||
                 layout_check_patterns(&layout, command ? command : "the shards", error);
    layout_clear(&layout);
    return holds;
}

/* A JIT compiler gives one symbol to all its variants of a kernel. */
const char *layout_code_of(const struct layout *layout, const struct usage *usage) {
    const struct shape *first = &((struct shaped *)usage->shapes->pdata[0])->shape;
    guint64 registers = first->numbers[SHAPE_REGISTERS];
    for (size_t i = 1; i < usage->shapes->len; i++)
        if (((struct shaped *)usage->shapes->pdata[i])->shape.numbers[SHAPE_REGISTERS] != registers)
            registers = 0;
    return layout->cubins ? cubins_digest(layout->cubins, first->symbol, registers) : NULL;
}

static void add_name(struct layout *layout, const char *symbol, const char *name) {
    const char *digest = layout->cubins ? cubins_digest(layout->cubins, symbol, 0) : NULL;
    g_hash_table_insert(layout->names, g_strdup(symbol), g_strdup(name));
    if (digest)
        json_object_set_new(layout->codes, name,
                            json_pack("{s:s, s:b}", "digest", digest, "is_mangled",
                                      g_str_has_prefix(symbol, "_Z")));
}

bool layout_learn(struct layout *layout, const struct recording *recording) {
    const struct extent *whole = g_hash_table_lookup(recording->extents, "");
    g_autoptr(GHashTable) symbols = g_hash_table_new(g_str_hash, g_str_equal);
    GHashTableIter iterator;
    void *symbol, *name;
    bool has_kernel = false;
    if (!layout->names) {
        layout->names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
        layout->codes = json_object();
    }
    for (g_hash_table_iter_init(&iterator, whole->usages);
         g_hash_table_iter_next(&iterator, &symbol, NULL);) {
        has_kernel = has_kernel || work_is_kernel(symbol);
        if (!work_is_transfer(symbol))
            g_hash_table_add(symbols, symbol);
    }
    g_autoptr(GHashTable) names = symbols_name(symbols);
    for (g_hash_table_iter_init(&iterator, names);
         g_hash_table_iter_next(&iterator, &symbol, &name);)
        if (!g_hash_table_contains(layout->names, symbol))
            add_name(layout, symbol, name);
    return has_kernel;
}

static struct case_result *put_part(const struct making *making, struct case_result *result,
                                    const char *parent, bool is_minor) {
    result->role = ROLE_PART;
    result->parent = g_strdup(parent);
    result->is_minor = is_minor;
    results_put(making->round, result);
    return result;
}

static int longest_first(const void *left, const void *right) {
    const struct extent *one = *(struct extent *const *)left,
                        *other = *(struct extent *const *)right;
    double ns = one->busy.ns + one->idle_ns, other_ns = other->busy.ns + other->idle_ns;
    return ns != other_ns ? (ns < other_ns) - (ns > other_ns) : strcmp(one->name, other->name);
}

static GPtrArray *ranges_by_time(const struct recording *recording) {
    GPtrArray *ranges = g_ptr_array_new();
    GHashTableIter iterator;
    void *extent;
    for (g_hash_table_iter_init(&iterator, recording->extents);
         g_hash_table_iter_next(&iterator, NULL, &extent);)
        if (*((struct extent *)extent)->name && ((struct extent *)extent)->device.launches)
            g_ptr_array_add(ranges, extent);
    g_ptr_array_sort(ranges, longest_first);
    return ranges;
}

/* A range takes at least as long as any within it, so its parent is a case if it is. */
static void put_ranges(const struct making *making) {
    g_autoptr(GPtrArray) ranges = ranges_by_time(making->origin.recording);
    json_t *kept = making->layout->ranges;
    for (size_t i = 0; making->is_first && i < MIN(RANGES_KEPT, ranges->len); i++)
        json_object_set_new(kept, ((struct extent *)ranges->pdata[i])->name, json_true());
    for (size_t i = 0; i < ranges->len; i++) {
        const struct extent *range = ranges->pdata[i];
        const struct extent *outer = range->outers->len ? range->outers->pdata[0] : NULL;
        if (!json_object_get(kept, range->name))
            continue;
        g_autofree char *name = g_strconcat(RANGE_PREFIX, range->name, NULL);
        g_autofree char *parent = outer ? g_strconcat(RANGE_PREFIX, outer->name, NULL) : NULL;
        put_part(making, round_of_extent(&making->origin, name, range, KERNELS_KEPT),
                 parent ? parent : "total",
                 i >= RANGES_JUDGED || range->busy.ns + range->idle_ns < making->least_ns);
    }
}

static void add_to_build(const struct making *making, const struct work *work,
                         struct case_result *result) {
    const struct usage *usage = work->usage;
    if (usage_most(usage, SHAPE_REGISTERS))
        build_add_kernel(&result->build,
                         (struct built_kernel){work->name, usage_most(usage, SHAPE_REGISTERS),
                                               usage_most(usage, SHAPE_LOCAL_BYTES),
                                               usage_most(usage, SHAPE_SHARED_BYTES),
                                               layout_code_of(making->layout, usage)});
}

/* However small: a size is another problem, and a large one would hide it. */
static void put_sizes(struct making *making, const struct case_result *kernel,
                      const struct work *work) {
    const struct usage *usage = work->usage;
    g_autoptr(GArray) sizes = usage_sizes(usage);
    if (sizes->len < 2)
        return;
    making->sizes += sizes->len;
    for (size_t i = 0; i < sizes->len; i++) {
        const struct size *size = &g_array_index(sizes, struct size, i);
        g_autofree char *name = g_strconcat(kernel->name, ":", size->label, NULL);
        struct case_result *result =
            put_part(making, round_of_tally(&making->origin, name, &size->tally), kernel->name,
                     kernel->is_minor || making->sizes > SIZES_JUDGED);
        add_to_build(making, work, result);
        if (making->is_first && !size->is_octave)
            result->kin =
                kin_by_place(kernel->name, kernel->kin, i, sizes->len, usage_shapes_digest(usage));
    }
}

static void describe_kernel(struct making *making, const struct work *work,
                            struct case_result *result) {
    add_to_build(making, work, result);
    put_sizes(making, result, work);
}

static void put_program_kernel(struct making *making, const struct work *work) {
    g_autofree char *name = g_strconcat(KERNEL_PREFIX, work->name, NULL);
    bool is_minor = making->layout->patterns ? !layout_wants(making->layout, work->name)
                                             : work->usage->tally.ns < making->least_ns;
    struct case_result *result =
        put_part(making, round_of_usage(&making->origin, name, work->usage), "total", is_minor);
    if (making->is_first && is_minor)
        json_object_set_new(making->layout->rest, work->name, json_true());
    if (making->is_first)
        result->kin = symbols_kin(work->name, making->layout->names);
    describe_kernel(making, work, result);
}

/* Even an empty rest can answer for the base's small kernels, which may have grown. */
static void put_kernels(struct making *making) {
    g_autoptr(GArray) work = origin_work(&making->origin, making->origin.whole);
    for (size_t i = 0; i < work->len; i++)
        put_program_kernel(making, work_at(work, i));
    struct case_result *rest =
        put_part(making, round_of_rest(&making->origin, work, making->layout->rest), "total",
                 json_object_size(making->layout->rest) == 0);
    rest->role = ROLE_REST;
    for (size_t i = 0; making->is_first && i < work->len; i++)
        if (json_object_get(making->layout->rest, work_at(work, i)->name))
            add_to_build(making, work_at(work, i), rest);
}

static void put_copies(const struct making *making) {
    static const char *const copies[][2] = {{TRACE_UPLOAD, "copies/to_device"},
                                            {TRACE_DOWNLOAD, "copies/to_host"}};
    for (size_t i = 0; i < G_N_ELEMENTS(copies); i++) {
        const struct usage *usage = g_hash_table_lookup(
            making->origin.whole->usages,
            g_string_chunk_insert_const(making->origin.recording->texts, copies[i][0]));
        if (usage)
            put_part(making, round_of_usage(&making->origin, copies[i][1], usage), "total",
                     usage->tally.ns < making->least_ns)
                ->host_bound = true;
    }
}

void cases_of_program(struct layout *layout, const struct recording *recording,
                      struct results *round) {
    const struct extent *whole = g_hash_table_lookup(recording->extents, "");
    struct making making = {layout,
                            {recording, layout->names, whole, 1},
                            round,
                            LEAST_SHARE * whole->device.ns,
                            .is_first = !layout->rest};
    struct case_result *total = round_of_extent(&making.origin, "total", whole, G_MAXSIZE);
    if (making.is_first) {
        layout->rest = json_object();
        layout->ranges = json_object();
    }
    total->role = ROLE_TOTAL;
    results_put(round, total);
    put_ranges(&making);
    put_kernels(&making);
    put_copies(&making);
    if (making.is_first)
        uses_add(layout, &making.origin, NULL);
}

/* A kernel's successor is looked for within its test alone. */
static json_t *kin_within(const struct test *test, const char *name, const char *kernel,
                          GHashTable *names) {
    g_autoptr(json_t) family = symbols_kin(kernel, names);
    json_t *kin = json_pack("[I]", (json_int_t)g_str_hash(name));
    json_array_insert_new(family, 0, json_string(kernel));
    for (size_t i = 0; i < json_array_size(family); i++) {
        g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_SHA256);
        text_add_to_digest(hash, test->values ? test->values : test->name);
        text_add_to_digest(hash, json_string_value(json_array_get(family, i)));
        g_autofree char *key = text_short_digest(hash);
        json_array_append_new(kin, json_string(key));
    }
    return kin;
}

static void put_test_kernels(struct making *making, const struct test *test) {
    const json_t *chosen = json_object_get(making->layout->chosen, test->name);
    g_autoptr(GArray) work = origin_work(&making->origin, making->origin.whole);
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < work->len; i++)
        g_hash_table_add(names, (char *)work_at(work, i)->name);
    for (size_t i = 0; i < work->len; i++) {
        const struct work *kernel = work_at(work, i);
        if (!json_object_get(chosen, kernel->name))
            continue;
        g_autofree char *name = g_strconcat(test->name, "/" KERNEL_PREFIX, kernel->name, NULL);
        struct case_result *result = put_part(
            making, round_of_usage(&making->origin, name, kernel->usage), test->name, false);
        if (making->is_first)
            result->kin = kin_within(test, name, kernel->name, names);
        making->sizes = 0; /* the selection has counted them */
        describe_kernel(making, kernel, result);
    }
}

void cases_put_test(struct results *round, struct case_result *result, const struct test *test) {
    identity_set_test_values(result, test->values);
    if (test->values)
        result->kin = json_pack("[I, s]", (json_int_t)g_str_hash(test->name), test->values);
    results_put(round, result);
}

void cases_of_test(struct layout *layout, const struct recording *recording, struct test test,
                   struct results *round) {
    const struct extent *extent = g_hash_table_lookup(recording->extents, test.scope);
    if (!extent || !extent->device.launches)
        return;
    struct making making = {
        layout, {recording, layout->names, extent, test.repeats}, round, .is_first = test.is_first};
    struct case_result *result = round_of_extent(&making.origin, test.name, extent, KERNELS_KEPT);
    case_round(result, 0)->values[MEASURE_WAITS] = extent->waits / test.repeats;
    cases_put_test(round, result, &test);
    size_t first = round->cases->len;
    put_test_kernels(&making, &test);
    if (test.is_first)
        uses_add(layout, &making.origin, &test);
    else
        uses_note_time(layout, &test);
    for (size_t i = first; i < round->cases->len; i++)
        identity_set_test_values(results_case(round, i), test.values);
}

const char *cases_range_of(const char *name) {
    return g_str_has_prefix(name, RANGE_PREFIX) ? name + strlen(RANGE_PREFIX) : "";
}

const char *cases_size_of(const struct case_result *result) {
    g_autofree char *kernel = case_kernel(result);
    const char *mark = g_strrstr(result->name, SIZE_MARK);
    return kernel && mark && !strchr(mark, '/') ? mark + 1 : NULL;
}

bool cases_include(const struct case_result *result, const char *work) {
    const char *name = case_own_name(result);
    g_autofree char *kernel = case_kernel(result);
    if (case_has_member(result, work))
        return true;
    if (kernel)
        return g_str_equal(kernel, work);
    if (result->role == ROLE_PART && result->host_bound)
        return g_str_equal(work, g_str_has_suffix(name, "host") ? TRACE_DOWNLOAD : TRACE_UPLOAD);
    return result->role != ROLE_REST && (result->host_bound || !work_is_transfer(work));
}
