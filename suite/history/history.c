#include "history/history.h"

#include "config/declarations.h"
#include "history/analysis.h"
#include "history/places.h"
#include "history/run_file.h"
#include "util/files.h"
#include "util/parallel.h"

struct history_private {
    GStringChunk *strings;
    GHashTable *by_name; /* owns the series */
    GHashTable *aliases; /* from a name to another that the same case had */
};

static void change_clear(void *change) {
    g_free(((struct history_change *)change)->cause);
}

static struct history_series *series_new(const char *name, enum measure measure) {
    struct history_series series = {
        .name = name,
        .measure = measure,
        .points = g_array_new(FALSE, FALSE, sizeof(struct history_point)),
        .steps = g_array_new(FALSE, FALSE, sizeof(struct history_change)),
        .creeps = g_array_new(FALSE, FALSE, sizeof(struct history_change))};
    g_array_set_clear_func(series.steps, change_clear);
    return g_memdup2(&series, sizeof series);
}

static void series_free(void *data) {
    struct history_series *series = data;
    for (enum measure measure = MEASURE_TIME + 1; measure < MEASURES; measure++)
        if (series->measures[measure])
            series_free(series->measures[measure]);
    g_array_unref(series->points);
    g_array_unref(series->steps);
    g_array_unref(series->creeps);
    g_free(series);
}

static struct history *history_new(void) {
    struct history_private private = {
        g_string_chunk_new(4096), g_hash_table_new_full(g_str_hash, g_str_equal, NULL, series_free),
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    struct history history = {g_ptr_array_new_with_free_func((GDestroyNotify)run_file_free),
                              g_ptr_array_new(), 0, g_memdup2(&private, sizeof private)};
    return g_memdup2(&history, sizeof history);
}

void history_free(struct history *history) {
    if (!history)
        return;
    g_hash_table_unref(history->private->by_name);
    g_hash_table_unref(history->private->aliases);
    g_string_chunk_free(history->private->strings);
    g_free(history->private);
    g_ptr_array_unref(history->series);
    g_ptr_array_unref(history->runs);
    g_free(history);
}

static struct history_series *named(const struct history *history, const char *name) {
    return name ? g_hash_table_lookup(history->private->by_name, name) : NULL;
}

const struct history_series *history_find(const struct history *history, const char *name) {
    GHashTable *aliases = history->private->aliases;
    for (size_t left = g_hash_table_size(aliases); left && name && !named(history, name); left--)
        name = g_hash_table_lookup(aliases, name);
    return named(history, name);
}

static const struct history_point *last_point(const struct history_series *series) {
    return history_point(series, series->points->len - 1);
}

static struct history_series *series_of(struct history_series *time, enum measure measure) {
    if (!time->measures[measure])
        time->measures[measure] = series_new(time->name, measure);
    return time->measures[measure];
}

/* An old name that was in use beside the new one belongs to another case. */
static void join(struct history *history, const char *old_name, const char *new_name) {
    struct history_series *old = named(history, old_name), *new = named(history, new_name);
    if (!old || !new || last_point(old)->run->column >= history_point(new, 0)->run->column)
        return;
    for (enum measure measure = 0; measure < MEASURES; measure++)
        if (old->measures[measure])
            g_array_prepend_vals(series_of(new, measure)->points,
                                 old->measures[measure]->points->data,
                                 old->measures[measure]->points->len);
    g_hash_table_insert(history->private->aliases, g_strdup(old_name), g_strdup(new_name));
    g_hash_table_remove(history->private->by_name, old_name);
}

static void follow_recorded_renames(struct history *history, json_t *renamed) {
    const char *name;
    json_t *former;
    json_object_foreach (renamed, name, former)
        for (size_t i = 0; i < json_array_size(former); i++)
            join(history, json_string_value(json_array_get(former, i)), name);
}

/* These may be newer than the last recorded run. */
static bool follow_declared_renames(struct history *history, const struct settings *settings,
                                    GError **error) {
    g_autofree char *path = settings_project_path(settings, DECLARATIONS_FILE);
    g_autoptr(GPtrArray) declarations = declarations_load(path, error);
    for (size_t i = 0; declarations && i < declarations->len; i++) {
        const struct declaration *declaration = g_ptr_array_index(declarations, i);
        if (declaration->kind != DECLARED_RENAMED)
            continue;
        join(history, declaration->subject, declaration->to);
        if (!history_find(history, declaration->to))
            g_hash_table_insert(history->private->aliases, g_strdup(declaration->to),
                                g_strdup(declaration->subject));
    }
    return declarations;
}

static bool fits_column(const struct history *history, const struct run_file *file,
                        const struct history_run *previous) {
    if (!previous || !previous->commit || g_strcmp0(previous->commit, file->run.commit) != 0)
        return false;
    for (size_t i = 0; i < file->entries->len; i++) {
        const struct history_series *series =
            named(history, g_array_index(file->entries, struct run_entry, i).name);
        if (series && last_point(series)->run->column == previous->column)
            return false;
    }
    return true;
}

/* A filtered refresh keeps the other cases' old times, which are no new measurement. */
static bool was_carried_over(const struct history_series *series,
                             const struct history_point *point) {
    for (size_t i = series->points->len; i-- > 0;) {
        const struct history_point *earlier = history_point(series, i);
        if (((const struct run_file *)earlier->run)->is_baseline)
            return earlier->median == point->median && earlier->low == point->low &&
                   earlier->high == point->high;
    }
    return false;
}

static void add_entry(struct history *history, const struct run_file *file,
                      const struct run_entry *entry) {
    struct history_series *series = named(history, entry->name);
    if (!series) {
        series = series_new(entry->name, MEASURE_TIME);
        series->measures[MEASURE_TIME] = series;
        g_hash_table_insert(history->private->by_name, (char *)entry->name, series);
    }
    if (entry->measure == MEASURE_TIME
            ? file->is_baseline && was_carried_over(series, &entry->point)
            : last_point(series)->run != &file->run)
        return;
    series = series_of(series, entry->measure);
    series->host_bound = entry->host_bound;
    series->timer_floor_ns = file->timer_floor_ns;
    g_array_append_val(series->points, entry->point);
}

static void gather_series(struct history *history) {
    const struct history_run *previous = NULL;
    for (size_t i = 0; i < history->runs->len; i++) {
        struct run_file *file = g_ptr_array_index(history->runs, i);
        history->columns += !fits_column(history, file, previous);
        file->run.column = history->columns - 1;
        for (size_t j = 0; j < file->entries->len; j++)
            add_entry(history, file, &g_array_index(file->entries, struct run_entry, j));
        g_clear_pointer(&file->entries, g_array_unref);
        follow_recorded_renames(history, file->renamed);
        previous = &file->run;
    }
}

static int oldest_first(const void *left, const void *right) {
    const struct run_file *one = *(struct run_file *const *)left;
    const struct run_file *other = *(struct run_file *const *)right;
    if (one->committed != other->committed)
        return one->committed < other->committed ? -1 : 1;
    return (one->measured > other->measured) - (one->measured < other->measured);
}

struct reading {
    char **paths;
    struct run_file **files;
    GStringChunk *strings;
};

static void read_range(void *data, size_t begin, size_t end) {
    const struct reading *reading = data;
    for (size_t i = begin; i < end; i++)
        reading->files[i] = run_file_load(reading->paths[i], reading->strings, NULL);
}

/* On all cores, since parsing is most of a long history's time. The first file that failed is read
 * again for its error. */
static bool read_runs(struct history *history, const char *folder, size_t most, GError **error) {
    enum { FILES_A_THREAD = 50 };
    g_autoptr(GPtrArray) paths = file_list(folder, RUN_FILE_SUFFIX);
    size_t count = MIN(paths->len, most);
    if (count == 0)
        return true;
    g_ptr_array_set_size(history->runs, (int)count);
    struct reading reading = {(char **)paths->pdata + paths->len - count,
                              (struct run_file **)history->runs->pdata, history->private->strings};
    parallel_for(count, FILES_A_THREAD, read_range, &reading);
    for (size_t i = 0; i < count; i++)
        if (!reading.files[i] &&
            !(reading.files[i] = run_file_load(reading.paths[i], reading.strings, error)))
            return false;
    g_ptr_array_sort(history->runs, oldest_first);
    return true;
}

static int by_name(const void *left, const void *right) {
    const struct history_series *one = *(struct history_series *const *)left;
    const struct history_series *other = *(struct history_series *const *)right;
    int order = strcmp(one->name, other->name);
    return order ? order : (int)one->measure - (int)other->measure;
}

static void analyse_series(struct history *history, const struct settings *settings) {
    GHashTableIter iterator;
    void *data;
    g_hash_table_iter_init(&iterator, history->private->by_name);
    while (g_hash_table_iter_next(&iterator, NULL, &data)) {
        struct history_series *time = data;
        struct case_settings chosen = settings_for_case(settings, time->name);
        for (enum measure measure = 0; measure < MEASURES; measure++) {
            struct history_series *series = time->measures[measure];
            if (!series || !measure_is_judged(measure))
                continue;
            history_analyse(series, time, settings_threshold(&chosen, measure, series->host_bound));
            if (series == time || history_series_moved(series))
                g_ptr_array_add(history->series, series);
        }
    }
    g_ptr_array_sort(history->series, by_name);
}

struct history *history_load_recent(const char *folder, size_t most_runs,
                                    const struct settings *settings, GError **error) {
    g_autoptr(History) history = history_new();
    if (!read_runs(history, folder, most_runs, error))
        return NULL;
    gather_series(history);
    if (!follow_declared_renames(history, settings, error))
        return NULL;
    analyse_series(history, settings);
    history_count_commits(history);
    return g_steal_pointer(&history);
}

struct history *history_load(const char *folder, const struct settings *settings, GError **error) {
    return history_load_recent(folder, G_MAXSIZE, settings, error);
}

char *history_series_label(const struct history_series *series) {
    return series->measure == MEASURE_TIME
               ? g_strdup(series->name)
               : g_strdup_printf("%s (%s)", series->name, measure_kinds[series->measure].name);
}

char *history_run_label(const struct history_run *run) {
    enum { SHORT_HASH = 8, LONGEST_NAME = 24, DATE = 10 };
    if (!run->commit)
        return g_utf8_substring(run->time, 0, MIN(DATE, g_utf8_strlen(run->time, -1)));
    bool is_hash = !run->commit[strspn(run->commit, "0123456789abcdef")];
    glong length = g_utf8_strlen(run->commit, -1), most = is_hash ? SHORT_HASH : LONGEST_NAME;
    return g_utf8_substring(run->commit, 0, MIN(length, most));
}
