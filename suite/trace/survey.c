#include "trace/survey.h"

#include "inject/tracer.h"
#include "trace/shapes.h"
#include "trace/symbols.h"
#include "util/files.h"
#include "util/text.h"

#include <math.h>

struct survey *survey_new(void) {
    struct survey survey = {.scopes = json_object(),
                            .ranges = json_object(),
                            .cubins = g_ptr_array_new_with_free_func(g_free)};
    return g_memdup2(&survey, sizeof survey);
}

void survey_free(struct survey *survey) {
    if (!survey)
        return;
    if (survey->scratch)
        file_remove_tree(survey->scratch);
    g_free(survey->scratch);
    recording_free(survey->recording);
    json_decref(survey->scopes);
    json_decref(survey->ranges);
    json_decref(survey->limits);
    g_ptr_array_unref(survey->cubins);
    g_free(survey);
}

bool survey_ask(const struct survey *survey, const char *folder, GError **error) {
    const char *stacks = survey->stacks ? survey->stacks : "";
    g_autofree char *path =
        g_build_filename(folder, *stacks ? TRACE_STACKS_FILE : TRACE_SURVEY_FILE, NULL);
    return file_write(path, stacks, strlen(stacks), error);
}

void survey_set_scope(struct survey *survey, const char *name, const char *range, double repeats) {
    if (repeats > 0)
        json_object_set_new(
            survey->scopes, name,
            json_pack("{s:o, s:f}", "range", text_to_json(range), "repeats", repeats));
}

static json_t *member(json_t *object, const char *key) {
    if (!json_object_get(object, key))
        json_object_set_new(object, key, json_object());
    return json_object_get(object, key);
}

static void increase(json_t *object, const char *key, double amount) {
    json_object_set_new(object, key, json_real(json_amount(object, key) + amount));
}

static char *describe_shape(const guint64 *numbers) {
    const json_int_t *grid = (const json_int_t *)&numbers[SHAPE_GRID], *block = grid + 3;
    g_autoptr(json_t) shape = json_pack(
        "{s:[III], s:[III], s:I, s:I, s:I}", "grid", grid[0], grid[1], grid[2], "block", block[0],
        block[1], block[2], "registers", numbers[SHAPE_REGISTERS], "local_bytes",
        numbers[SHAPE_LOCAL_BYTES], "shared_bytes", numbers[SHAPE_SHARED_BYTES]);
    return json_dumps(shape, JSON_COMPACT);
}

static void add_usage(void *symbol, void *data, void *range) {
    const struct usage *usage = data;
    json_t *sums = member(range, symbol);
    increase(sums, "launches", usage->tally.launches);
    increase(sums, "ns", usage->tally.ns);
    for (size_t i = 0; i < usage->shapes->len; i++) {
        const struct shaped *shaped = usage->shapes->pdata[i];
        g_autofree char *shape = describe_shape(shaped->shape.numbers);
        increase(member(sums, "shapes"), shape, shaped->tally.ns);
        increase(member(sums, "counts"), shape, shaped->tally.launches);
    }
}

static void add_extent(void *name, void *data, void *ranges) {
    const struct extent *extent = data;
    if (g_hash_table_size(extent->usages))
        g_hash_table_foreach(extent->usages, add_usage, member(ranges, name));
}

void survey_take(struct survey *survey, struct recording *recording, const char *folder) {
    if (survey->stacks) {
        survey->recording = recording_share(recording);
        survey->folder = folder;
        return;
    }
    g_hash_table_foreach(recording->extents, add_extent, survey->ranges);
    survey->limits = json_incref(recording->remarks.limits);
    g_ptr_array_extend_and_steal(survey->cubins, file_list(folder, TRACE_CUBIN_SUFFIX));
}

static bool is_of_size(const char *text, const char *size) {
    g_autoptr(json_t) object = json_loads(text, 0, NULL);
    struct shape shape = {0};
    for (size_t i = 0; i < 3; i++) {
        shape.numbers[SHAPE_GRID + i] =
            json_integer_value(json_array_get(json_object_get(object, "grid"), i));
        shape.numbers[SHAPE_BLOCK + i] =
            json_integer_value(json_array_get(json_object_get(object, "block"), i));
    }
    return size_includes(size, &shape);
}

static json_t *narrow_to_size(const json_t *sums, const char *size) {
    json_t *narrow = json_object(), *ns;
    const char *shape;
    json_object_foreach (json_object_get(sums, "shapes"), shape, ns) {
        double launches = json_amount(json_object_get(sums, "counts"), shape);
        if (is_of_size(shape, size)) {
            increase(narrow, "launches", launches);
            increase(narrow, "ns", json_number_value(ns));
            increase(member(narrow, "shapes"), shape, json_number_value(ns));
            increase(member(narrow, "counts"), shape, launches);
        }
    }
    return narrow;
}

json_t *survey_kernels(const struct survey *survey, const char *name, const char *size) {
    const json_t *scope = json_object_get(survey->scopes, name);
    json_t *all, *range = json_object_get(survey->ranges, json_text(scope, "range"));
    if (!range)
        return NULL;
    g_autoptr(GHashTable) symbols = g_hash_table_new(g_str_hash, g_str_equal);
    const char *symbol;
    json_object_foreach (range, symbol, all)
        g_hash_table_add(symbols, (char *)symbol);
    g_autoptr(GHashTable) names = symbols_name(symbols);
    json_t *kernels = json_array();
    double repeats = json_amount(scope, "repeats");
    json_object_foreach (range, symbol, all) {
        g_autoptr(json_t) sums = size ? narrow_to_size(all, size) : json_incref(all);
        if (json_object_size(sums))
            json_array_append_new(
                kernels, json_pack("{s:o, s:s, s:f, s:f, s:O, s:O}", "name",
                                   text_to_json(g_hash_table_lookup(names, symbol)), "symbol",
                                   symbol, "ns", round(json_amount(sums, "ns") / repeats),
                                   "launches", json_amount(sums, "launches") / repeats, "shapes",
                                   json_object_get(sums, "shapes"), "counts",
                                   json_object_get(sums, "counts")));
    }
    return kernels;
}

int survey_count_shapes(const struct survey *survey, const char *symbol) {
    const json_t *sums = json_object_get(json_object_get(survey->ranges, ""), symbol);
    return MAX(1, (int)json_object_size(json_object_get(sums, "shapes")));
}
