#include "history/record.h"

#include "config/declarations.h"
#include "history/run_file.h"
#include "stats/stats.h"
#include "store/baselines.h"
#include "store/launches.h"
#include "util/files.h"
#include "util/git.h"
#include "util/process.h"
#include "util/text.h"

enum { DIGEST_LENGTH = 8, RUN_DIGEST_LENGTH = 16 };
#define COMPACT (JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(7))

char *history_device_folder(const struct settings *settings, const struct machine *machine) {
    g_autofree char *device = baselines_device_folder(settings->baselines, machine);
    return g_build_filename(device, "history", NULL);
}

static json_t *digest_of(const char *text, size_t length) {
    g_autofree char *hash =
        text ? g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1) : NULL;
    return hash ? json_stringn(hash, length) : json_null();
}

static json_int_t machine_index(json_t *machines, const struct machine *machine) {
    g_autoptr(json_t) object = machine_to_json(machine);
    size_t index = 0;
    while (index < json_array_size(machines) &&
           !json_equal(json_array_get(machines, index), object))
        index++;
    if (index == json_array_size(machines))
        json_array_append(machines, object);
    return (json_int_t)index;
}

static bool is_per_launch(const struct case_result *result) {
    return case_launches_vary(result) && case_has_launch_times(result);
}

/* Times of another timer, per launch or with rests are no part of the same series. */
static char *problem_of(const struct case_result *result) {
    const char *timing = "";
    if (g_strcmp0(result->provenance.timer, TRACE_TIMER) == 0)
        timing = is_per_launch(result) ? "timeline per launch " : "timeline ";
    else if (g_strcmp0(result->provenance.timer, SUMMED_TRACE_TIMER) == 0)
        timing = case_launches_vary(result) ? "per launch " : "traced ";
    if (!*timing && !result->provenance.rested)
        return g_strdup(result->problem);
    return g_strconcat(result->provenance.rested ? "rested " : "", timing, result->problem, NULL);
}

/* A count that varies has the host's margin, as in a verdict. */
static json_t *summarise_measure(const struct case_result *result, enum measure measure) {
    g_autofree double *values = case_values(result, measure);
    struct estimate level = median_estimate(values, result->rounds->len);
    bool is_host_bound =
        measure_is_time(measure) ? case_is_host_bound(result, measure) : level.low != level.high;
    return json_pack("[f, f, f, s]", level.value, level.low, level.high,
                     is_host_bound ? "host" : "device");
}

/* In the order of enum run_item. */
static json_t *summarise_case(const struct case_result *measured, json_int_t machine) {
    g_autoptr(CaseResult) result = case_view(measured);
    if (is_per_launch(result))
        case_use_launch_times(result);
    g_autofree char *problem = problem_of(result);
    g_autofree char *compiled = result->provenance.fingerprint
                                    ? g_strdup(result->provenance.fingerprint)
                                    : g_strconcat(result->build.code, result->build.data, NULL);
    g_autoptr(json_t) others = json_object();
    json_t *items = summarise_measure(result, MEASURE_TIME);
    json_array_append_new(items, digest_of(problem, DIGEST_LENGTH));
    json_array_append_new(items, digest_of(compiled, DIGEST_LENGTH));
    json_array_append_new(items, json_integer(machine));
    for (enum measure measure = MEASURE_TIME + 1; measure < MEASURES; measure++)
        if (case_has(result, measure))
            json_object_set_new(others, measure_kinds[measure].name,
                                summarise_measure(result, measure));
    if (json_object_size(others))
        json_array_append(items, others);
    return items;
}

/* Only what the results say, since this is what tells one run from another. */
static json_t *summarise(const struct results *results) {
    json_t *machines = json_array(), *cases = json_object();
    for (size_t i = 0; i < results->cases->len; i++) {
        const struct case_result *result = results_case(results, i);
        if (result->status == CASE_OK && !result->disturbed)
            json_object_set_new(
                cases, result->name,
                summarise_case(result, machine_index(machines, results_origin(results, result))));
    }
    return json_pack("{s:i, s:s*, s:s*, s:f, s:o, s:o}", "history", HISTORY_FORMAT, "commit",
                     results->commit, "time", results->time, "timer_floor_ns",
                     results->timer_floor_ns, "machines", machines, "cases", cases);
}

/* Kept with the run, so that a rename outlives its declaration. */
static void add_renames(json_t *document, const struct results *results,
                        const GPtrArray *declarations) {
    g_autoptr(json_t) renamed = json_object();
    for (size_t i = 0; i < results->cases->len; i++) {
        g_autoptr(json_t) former = json_array();
        g_autoptr(GPtrArray) names = declarations_former_names(
            declarations, results_case(results, i)->name, results->by_name);
        for (size_t j = 0; j < names->len; j++)
            json_array_append_new(former, text_to_json(names->pdata[j]));
        if (json_array_size(former))
            json_object_set(renamed, results_case(results, i)->name, former);
    }
    if (json_object_size(renamed))
        json_object_set(document, "renamed", renamed);
}

/* What equal commits and equal digests of code can be trusted to show. */
static void add_evidence(json_t *document, const struct results *results) {
    json_t *hashed = json_array();
    bool is_dirty = false;
    for (size_t i = 0; i < results->cases->len; i++) {
        const struct case_result *result = results_case(results, i);
        is_dirty |= result->provenance.dirty;
        if (result->build.code && !result->provenance.fingerprint)
            json_array_append_new(hashed, text_to_json(result->name));
    }
    json_object_set_new(document, "dirty", json_boolean(is_dirty));
    json_object_set_new(document, "no_fingerprint", hashed);
}

static void put_time(json_t *document, const char *key, const char *text) {
    g_autoptr(GDateTime) time = text ? run_time_parse(text) : NULL;
    g_autofree char *utc = time ? g_date_time_format_iso8601(time) : NULL;
    if (utc)
        json_object_set_new(document, key, json_string(utc));
}

/* Jobs finish out of order, and old commits get measured late. */
static char *commit_time(const char *project, const char *commit) {
    if (!commit || !git_is_hash(commit))
        return NULL;
    return GIT(NULL, "-C", project, "log", "-1", "--no-show-signature", "--format=%cI", commit);
}

static void add_times(json_t *document, const struct recording *recording, const char *time) {
    const struct results *results = recording->results;
    g_autofree char *committed = commit_time(recording->settings->project, results->commit);
    put_time(document, "time", time);
    put_time(document, "commit_time", committed);
    put_time(document, "baseline_time", recording->is_baseline ? time : results->baseline_time);
    if (recording->is_baseline)
        json_object_set_new(document, "is_baseline", json_true());
}

static int append_piece(const char *piece, size_t size, void *text) {
    g_string_append_len(text, piece, (gssize)size);
    return 0;
}

static void append_members(GString *text, json_t *object) {
    const char *key, *separator = "{\n";
    json_t *value;
    json_object_foreach (object, key, value) {
        g_autoptr(json_t) name = json_string(key);
        g_string_append(text, separator);
        json_dump_callback(name, append_piece, text, COMPACT);
        g_string_append_c(text, ':');
        json_dump_callback(value, append_piece, text, COMPACT);
        separator = ",\n";
    }
}

/* A line for each key and each case. */
static bool save(json_t *document, const char *path, GError **error) {
    g_autoptr(json_t) cases = json_incref(json_object_get(document, "cases"));
    g_autoptr(GString) text = g_string_new(NULL);
    json_object_del(document, "cases");
    append_members(text, document);
    g_string_append(text, ",\n\"cases\":");
    append_members(text, cases);
    g_string_append(text, "\n}}\n");
    return file_write(path, text->str, text->len, error);
}

static bool check_same_model(const char *path, const struct machine *machine, GError **error) {
    g_autoptr(GStringChunk) strings = g_string_chunk_new(4096);
    g_autoptr(RunFile) file = run_file_load(path, strings, error);
    if (!file)
        return false;
    const struct machine *known = &g_array_index(file->machines, struct machine, 0);
    return !machine_is_other_model(known, machine) ||
           FAIL(error,
                "it is from %s, and %s from %s; give each device model its own history, or pass "
                "--any-device",
                machine->field[MACHINE_DEVICE], path, known->field[MACHINE_DEVICE]);
}

static char *file_name_ending(const json_t *summary) {
    g_autoptr(GString) text = g_string_new(NULL);
    json_dump_callback(summary, append_piece, text, COMPACT | JSON_SORT_KEYS);
    g_autoptr(json_t) digest = digest_of(text->str, RUN_DIGEST_LENGTH);
    return g_strconcat("-", json_string_value(digest), RUN_FILE_SUFFIX, NULL);
}

static bool add_file(const char *folder, json_t *summary, const char *ending,
                     struct recording *recording, GError **error) {
    const struct results *results = recording->results;
    g_autoptr(GDateTime) time =
        results->time ? run_time_parse(results->time) : g_date_time_new_now_utc();
    if (!time)
        return FAIL(error, "time: '%s' is not an ISO 8601 time, such as 2026-01-31T12:00:00Z",
                    results->time);
    g_autofree char *changes = settings_project_path(recording->settings, DECLARATIONS_FILE);
    g_autoptr(GPtrArray) declarations = declarations_load(changes, error);
    if (!declarations)
        return false;
    g_autofree char *utc = g_date_time_format_iso8601(time);
    g_autofree char *stem = g_date_time_format(time, "%Y%m%dT%H%M%SZ");
    g_autofree char *name = g_strconcat(stem, ending, NULL);
    add_times(summary, recording, utc);
    add_evidence(summary, results);
    add_renames(summary, results, declarations);
    recording->path = g_build_filename(folder, name, NULL);
    return save(summary, recording->path, error);
}

bool history_record(const char *folder, struct recording *recording, GError **error) {
    g_autoptr(json_t) summary = summarise(recording->results);
    g_autofree char *ending = file_name_ending(summary);
    g_autoptr(GPtrArray) paths = file_list(folder, RUN_FILE_SUFFIX);
    recording->cases = json_object_size(json_object_get(summary, "cases"));
    if (recording->cases == 0)
        return FAIL(error, "no case in it has undisturbed times, so there is nothing to record");
    for (size_t i = 0; i < paths->len; i++)
        if (g_str_has_suffix(g_ptr_array_index(paths, i), ending)) {
            recording->path = g_strdup(g_ptr_array_index(paths, i));
            recording->was_there = true;
            return true;
        }
    if (paths->len && !recording->any_device &&
        !check_same_model(g_ptr_array_index(paths, paths->len - 1), &recording->results->machine,
                          error))
        return false;
    return add_file(folder, summary, ending, recording, error);
}
