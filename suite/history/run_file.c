#include "history/run_file.h"

#include "util/files.h"
#include "util/text.h"

GDateTime *run_time_parse(const char *text) {
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autofree char *whole = g_strconcat(text, strpbrk(text, "Tt ") ? "" : "T00:00:00", NULL);
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(whole, utc);
    return time ? g_date_time_to_utc(time) : NULL;
}

/* Leaves `microseconds` as it is if the key is absent. */
static bool read_time(const json_t *document, const char *key, gint64 *microseconds,
                      GError **error) {
    const char *text = json_text(document, key);
    g_autoptr(GDateTime) time = text ? run_time_parse(text) : NULL;
    if (time)
        *microseconds =
            g_date_time_to_unix(time) * G_USEC_PER_SEC + g_date_time_get_microsecond(time);
    return time || !text || FAIL(error, "%s: must be an ISO 8601 time", key);
}

static bool read_header(struct run_file *file, const json_t *document, GError **error) {
    file->run.commit = g_strdup(json_text(document, "commit"));
    file->run.time = g_strdup(json_text(document, "time"));
    file->run.is_clean = json_is_false(json_object_get(document, "dirty"));
    file->is_baseline = json_is_true(json_object_get(document, "is_baseline"));
    file->timer_floor_ns = json_number_value(json_object_get(document, "timer_floor_ns"));
    file->renamed = json_incref(json_object_get(document, "renamed"));
    if (!file->run.time)
        return FAIL(error, "time: is missing");
    if (!read_time(document, "time", &file->measured, error))
        return false;
    file->committed = file->measured;
    return read_time(document, "commit_time", &file->committed, error) &&
           read_time(document, "baseline_time", &file->baseline_time, error);
}

static bool read_machines(struct run_file *file, const json_t *machines, GError **error) {
    g_array_set_size(file->machines, json_array_size(machines));
    for (size_t i = 0; i < file->machines->len; i++)
        if (!machine_from_json(&g_array_index(file->machines, struct machine, i),
                               json_array_get(machines, i), error)) {
            g_prefix_error(error, "machines[%zu].", i);
            return false;
        }
    return file->machines->len || FAIL(error, "machines: must be a list of at least one");
}

static const char *intern(GStringChunk *strings, const json_t *items, enum run_item item) {
    const char *text = json_string_value(json_array_get(items, item));
    return text ? g_string_chunk_insert_const(strings, text) : NULL;
}

static bool add_measure(struct run_file *file, struct run_entry entry, enum measure measure,
                        const json_t *items, GError **error) {
    struct history_point *point = &entry.point;
    entry.measure = measure;
    entry.host_bound = g_strcmp0(json_string_value(json_array_get(items, ITEM_BOUND)), "host") == 0;
    point->median = json_number_value(json_array_get(items, ITEM_MEDIAN));
    point->low = json_number_value(json_array_get(items, ITEM_LOW));
    point->high = json_number_value(json_array_get(items, ITEM_HIGH));
    if (point->low < (measure_is_time(measure) ? 1e-6 : 0) || point->median < point->low ||
        point->high < point->median || point->high > 1e18)
        return FAIL(error, "cases.%s: its %s must start with a positive median and its interval",
                    entry.name, measure_kinds[measure].name);
    g_array_append_val(file->entries, entry);
    return true;
}

static bool read_entry(struct run_file *file, const char *name, const json_t *items,
                       GStringChunk *strings, GError **error) {
    size_t machine = json_integer_value(json_array_get(items, ITEM_MACHINE));
    if (machine >= file->machines->len)
        return FAIL(error, "cases.%s: names a machine that the file lacks", name);
    struct run_entry entry = {
        g_string_chunk_insert_const(strings, name),
        .point = {&file->run, &g_array_index(file->machines, struct machine, machine),
                  intern(strings, items, ITEM_PROBLEM), .code = intern(strings, items, ITEM_CODE)}};
    const json_t *others = json_array_get(items, ITEM_MEASURES);
    for (enum measure measure = 0; measure < MEASURES; measure++) {
        const json_t *own =
            measure == MEASURE_TIME ? items : json_object_get(others, measure_kinds[measure].name);
        if (own && !add_measure(file, entry, measure, own, error))
            return false;
    }
    return true;
}

/* A file without the list does not say which kind its digests are. */
static void mark_fingerprints(struct run_file *file, const json_t *exceptions) {
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < json_array_size(exceptions); i++)
        if (json_is_string(json_array_get(exceptions, i)))
            g_hash_table_add(names, (char *)json_string_value(json_array_get(exceptions, i)));
    for (size_t i = 0; exceptions && i < file->entries->len; i++) {
        struct run_entry *entry = &g_array_index(file->entries, struct run_entry, i);
        entry->point.is_fingerprinted =
            entry->point.code && !g_hash_table_contains(names, entry->name);
    }
}

static bool read_run(struct run_file *file, json_t *document, GStringChunk *strings,
                     GError **error) {
    json_t *cases = json_object_get(document, "cases"), *items;
    const char *name;
    if (!json_is_object(cases))
        return FAIL(error, "cases: must be an object");
    if (!read_header(file, document, error) ||
        !read_machines(file, json_object_get(document, "machines"), error))
        return false;
    static GMutex using_strings;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&using_strings);
    json_object_foreach (cases, name, items)
        if (!read_entry(file, name, items, strings, error))
            return false;
    mark_fingerprints(file, json_object_get(document, "no_fingerprint"));
    return true;
}

static struct run_file *run_file_new(size_t cases) {
    struct run_file *file = g_new0(struct run_file, 1);
    file->machines = g_array_new(FALSE, TRUE, sizeof(struct machine));
    file->entries = g_array_sized_new(FALSE, FALSE, sizeof(struct run_entry), cases);
    return file;
}

static struct run_file *parse(const char *text, GStringChunk *strings, GError **error) {
    json_error_t problem;
    g_autoptr(json_t) document = json_loads(skip_byte_order_mark(text), 0, &problem);
    struct run_file *file = run_file_new(json_object_size(json_object_get(document, "cases")));
    g_autoptr(GError) flaw = NULL;
    json_int_t format = json_integer_value(json_object_get(document, "history"));
    if (!document)
        error_set(error, "line %d: not valid JSON (%s); restore or delete it", problem.line,
                  problem.text);
    else if (format > HISTORY_FORMAT)
        error_set(error, "recorded by a newer kernelgate; upgrade this one");
    else if (format != HISTORY_FORMAT)
        error_set(error, "not a recorded run; a history holds only what `kernelgate record` wrote");
    else if (!read_run(file, document, strings, &flaw))
        error_set(error, "%s; restore or delete the file", flaw->message);
    else
        return file;
    run_file_free(file);
    return NULL;
}

struct run_file *run_file_load(const char *path, GStringChunk *strings, GError **error) {
    g_autofree char *text = file_read_text(path, RESULTS_LIMIT_MIB, error);
    struct run_file *file = text ? parse(text, strings, error) : NULL;
    if (text && !file)
        g_prefix_error(error, "%s: ", path);
    return file;
}

void run_file_free(struct run_file *file) {
    if (!file)
        return;
    for (size_t i = 0; i < file->machines->len; i++)
        machine_clear(&g_array_index(file->machines, struct machine, i));
    g_array_unref(file->machines);
    g_clear_pointer(&file->entries, g_array_unref);
    json_decref(file->renamed);
    g_free(file->run.commit);
    g_free(file->run.time);
    g_free(file);
}
