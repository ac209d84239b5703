#include "store/results.h"

#include "store/migration.h"
#include "store/software_table.h"
#include "util/files.h"
#include "util/text.h"

#include <string.h>

/* A femtosecond to thirty years: every ratio of two times stays finite. */
#define SHORTEST_NS 1e-6
#define LONGEST_NS 1e18

static const json_t *optional(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    return json_is_null(value) ? NULL : value;
}

static bool read_string(const json_t *object, const char *key, char **text, GError **error) {
    const json_t *value = optional(object, key);
    if (value && !json_is_string(value))
        return FAIL(error, "%s: must be a string", key);
    *text = g_strdup(json_string_value(value));
    return true;
}

static bool read_number(const json_t *object, const char *key, double *number, GError **error) {
    const json_t *value = optional(object, key);
    *number = json_number_value(value);
    if (value && (!json_is_number(value) || *number < 0))
        return FAIL(error, "%s: must be a number, 0 or more", key);
    return true;
}

static bool read_count(const json_t *object, const char *key, int *count, GError **error) {
    double number;
    if (!read_number(object, key, &number, error))
        return false;
    if (number > RESULTS_MOST_ROUNDS)
        return FAIL(error, "%s: must be at most %d", key, RESULTS_MOST_ROUNDS);
    *count = (int)number;
    return true;
}

/* The position of the key's word among `words`, the first if the key is absent, or -1. */
static int read_word(const json_t *object, const char *key, const char *const *words, int count) {
    const char *word = json_text(object, key);
    for (int i = 0; word && i < count; i++)
        if (g_ascii_strcasecmp(word, words[i]) == 0)
            return i;
    return optional(object, key) ? -1 : 0;
}

bool machine_from_json(struct machine *machine, const json_t *object, GError **error) {
    for (int field = 0; field < MACHINE_FIELDS; field++)
        if (!read_string(object, machine_field_names[field], &machine->field[field], error))
            return false;
    for (int field = MACHINE_BACKEND; field <= MACHINE_DEVICE; field++)
        if (!machine->field[field])
            return FAIL(error, "%s: is missing", machine_field_names[field]);
    return true;
}

/* The time is the samples' median, whatever else a file says. */
static bool read_measures(struct round *round, const json_t *object, GError **error) {
    for (enum measure measure = MEASURE_TIME + 1; measure < MEASURES; measure++) {
        const char *key = measure_kinds[measure].key;
        double *value = &round->values[measure], least = measure_is_time(measure) ? SHORTEST_NS : 0;
        if (optional(object, key) &&
            (!read_number(object, key, value, NULL) || *value < least || *value > LONGEST_NS))
            return FAIL(error, "%s: must be a number from %g to %g", key, least, LONGEST_NS);
    }
    return true;
}

static GArray *read_phases(json_t *object) {
    GArray *phases = json_object_size(object) ? ARRAY_NEW(struct phase) : NULL;
    const char *name;
    json_t *time;
    json_object_foreach (object, name, time) {
        struct phase phase = {g_intern_string(name), json_number_value(time)};
        g_array_append_val(phases, phase);
    }
    return phases;
}

static bool read_round(struct case_result *result, const json_t *object, GError **error) {
    const json_t *samples = json_object_get(object, "samples_ns");
    size_t count = json_array_size(samples);
    if (count == 0)
        return FAIL(error, "samples_ns: must be a list of at least one time");
    g_autofree double *times = g_new(double, count);
    for (size_t i = 0; i < count; i++) {
        times[i] = json_number_value(json_array_get(samples, i));
        if (times[i] < SHORTEST_NS || times[i] > LONGEST_NS)
            return FAIL(error, "samples_ns[%zu]: must be positive, from %g to %g ns", i,
                        SHORTEST_NS, LONGEST_NS);
    }
    struct round *round = case_add_round(result, times, count);
    if (json_is_object(json_object_get(object, "kernels_ns")))
        round->kernels_ns = json_incref(json_object_get(object, "kernels_ns"));
    if (json_is_object(json_object_get(object, "kernel_launches")))
        round->kernel_launches = json_incref(json_object_get(object, "kernel_launches"));
    round->phases = read_phases(json_object_get(object, "phases_ns"));
    for (int control = 0; control < CONTROL_COUNT; control++)
        if (!read_number(object, control_names[control], &round->controls[control], error))
            return false;
    for (int manner = 0; manner < MANNERS; manner++)
        if (!read_number(object, manner_names[manner], &round->manner[manner], error))
            return false;
    return read_measures(round, object, error) &&
           read_number(object, "launch_ns", &round->launch_ns, error) &&
           (!round->launch_ns ||
            (round->launch_ns >= SHORTEST_NS && round->launch_ns <= LONGEST_NS) ||
            FAIL(error, "launch_ns: must be from %g to %g ns", SHORTEST_NS, LONGEST_NS));
}

static bool read_rounds(struct case_result *result, const json_t *rounds, GError **error) {
    if (json_array_size(rounds) > RESULTS_MOST_ROUNDS)
        return FAIL(error, "rounds: the limit is %d a case", RESULTS_MOST_ROUNDS);
    for (size_t i = 0; i < json_array_size(rounds); i++)
        if (!read_round(result, json_array_get(rounds, i), error)) {
            g_prefix_error(error, "rounds[%zu].", i);
            return false;
        }
    return true;
}

static bool read_origin(struct case_result *result, const json_t *origin, GError **error) {
    if (!origin)
        return true;
    result->origin = g_new0(struct machine, 1);
    if (machine_from_json(result->origin, origin, error))
        return true;
    g_prefix_error(error, "machine.");
    return false;
}

static bool is_set(const json_t *object, const char *key) {
    return json_is_true(json_object_get(object, key));
}

static bool read_provenance(struct provenance *provenance, const json_t *object, GError **error) {
    provenance->dirty = is_set(object, "dirty");
    provenance->small = is_set(object, "small");
    provenance->rested = is_set(object, "rested");
    provenance->set = labels_from_json(optional(object, "set"));
    if (json_is_object(json_object_get(object, "used")))
        provenance->used = json_incref(json_object_get(object, "used"));
    if (json_is_object(json_object_get(object, "software")))
        provenance->software = json_incref(json_object_get(object, "software"));
    if (read_string(object, "commit", &provenance->commit, error) &&
        read_string(object, "fingerprint", &provenance->fingerprint, error) &&
        read_string(object, "timer", &provenance->timer, error) &&
        read_string(object, "source", &provenance->source, error) &&
        read_string(object, "program", &provenance->program, error) &&
        read_count(object, "method", &provenance->method, error))
        return true;
    g_prefix_error(error, "provenance.");
    return false;
}

static bool require_rounds(const struct case_result *result, GError **error) {
    return result->status != CASE_OK || result->rounds->len ||
           FAIL(error, "rounds: a case that is ok needs at least one round");
}

static bool read_harnessed(struct case_result *result, const json_t *object, GError **error) {
    if (!object || ((result->harnessed = case_from_json(object, error)) &&
                    require_rounds(result->harnessed, error) &&
                    read_string(object, "harness", &result->harness, error) &&
                    (result->pair_stands_for ||
                     read_string(object, "stands_for", &result->pair_stands_for, error))))
        return true;
    g_prefix_error(error, "harnessed.");
    return false;
}

static bool read_pair(struct case_result *result, const json_t *object, GError **error) {
    if (!object ||
        ((result->pair = case_from_json(object, error)) && require_rounds(result->pair, error) &&
         read_string(object, "stands_for", &result->pair_stands_for, error)))
        return true;
    g_prefix_error(error, "pair.");
    return false;
}

static void read_host_bounds(struct case_result *result, const json_t *names) {
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        if (name && measure_named(name) < MEASURES)
            result->host_bounds[measure_named(name)] = true;
    }
}

static bool read_case(struct case_result *result, const json_t *object, GError **error) {
    static const char *const bounds[] = {"device", "host"};
    int status = read_word(object, "status", case_status_names, CASE_STATUSES);
    int bound = read_word(object, "bound", bounds, G_N_ELEMENTS(bounds));
    if (!result->name || !*result->name)
        return FAIL(error, "name: must be a string that is not empty");
    if (status < 0)
        return FAIL(error, "status: must be ok, failed or skipped");
    if (bound < 0)
        return FAIL(error, "bound: must be device or host");
    result->status = status;
    result->wrong_output = status == CASE_FAILED && is_set(object, "wrong_output");
    result->host_bound = bound;
    read_host_bounds(result, json_object_get(object, "host_bounds"));
    result->role = MAX(ROLE_OWN, read_word(object, "role", case_role_names, CASE_ROLES));
    result->memory_is_reserved = g_strcmp0(json_text(object, "memory"), "reserved") == 0;
    result->kin = json_incref((json_t *)optional(object, "kin"));
    result->members = json_incref((json_t *)optional(object, "members"));
    result->parameters = labels_from_json(optional(object, "parameters"));
    result->figures = work_from_json(optional(object, "figures"));
    result->build = build_from_json(optional(object, "build"));
    result->outputs = outputs_from_json(optional(object, "outputs"));
    result->checks = checks_from_json(optional(object, "checks"), optional(object, "warnings"));
    result->lines = lines_from_json(optional(object, "lines"));
    result->opaque.memo = json_incref((json_t *)optional(object, "memo"));
    result->opaque.profile = json_incref((json_t *)optional(object, "profile"));
    result->opaque.host = json_incref((json_t *)optional(object, "host"));
    return read_string(object, "message", &result->message, error) &&
           read_string(object, "problem", &result->problem, error) &&
           read_string(object, "inputs", &result->inputs, error) &&
           read_string(object, "unpaired", &result->unpaired, error) &&
           read_string(object, "as_good_as", &result->as_good_as, error) &&
           read_provenance(&result->provenance, optional(object, "provenance"), error) &&
           read_pair(result, optional(object, "pair"), error) &&
           read_harnessed(result, optional(object, "harnessed"), error) &&
           read_string(object, "disturbed", &result->disturbed, error) &&
           read_count(object, "looks", &result->looks, error) &&
           read_string(object, "parent", &result->parent, error) &&
           (!optional(object, "timer_floor_ns") ||
            read_number(object, "timer_floor_ns", &result->timer_floor_ns, error)) &&
           read_origin(result, optional(object, "machine"), error) &&
           read_rounds(result, json_object_get(object, "rounds"), error);
}

struct case_result *case_from_json(const json_t *object, GError **error) {
    g_autoptr(CaseResult) result = case_result_new(json_text(object, "name"));
    return read_case(result, object, error) ? g_steal_pointer(&result) : NULL;
}

static bool read_cases(struct results *results, const json_t *cases, GError **error) {
    if (!json_is_array(cases))
        return FAIL(error, "cases: must be a list");
    for (size_t i = 0; i < json_array_size(cases); i++) {
        g_autoptr(CaseResult) result = case_from_json(json_array_get(cases, i), error);
        if (!result || !require_rounds(result, error)) {
            g_prefix_error(error, "cases[%zu].", i);
            return false;
        }
        if (results_find(results, result->name))
            return FAIL(error, "cases[%zu].name: '%s' is a duplicate, and names must differ", i,
                        result->name);
        results_put(results, g_steal_pointer(&result));
    }
    return true;
}

static bool read_shard(struct results *results, const json_t *object, GError **error) {
    if (!object)
        return true;
    json_int_t index = json_integer_value(json_object_get(object, "index"));
    json_int_t count = json_integer_value(json_object_get(object, "count"));
    if (index < 1 || index > count || count > G_MAXINT)
        return FAIL(error, "shard: needs an index from 1 to its count");
    results->shard = (struct shard){(int)index, (int)count};
    results->shard_suite = g_strdup(json_text(object, "suite"));
    results->shard_code = g_strdup(json_text(object, "code"));
    return true;
}

static bool read_circumstances(struct results *results, const json_t *document, GError **error) {
    results->paired = is_set(document, "paired");
    results->self_check = is_set(document, "self_check");
    results->leaves_sections = is_set(document, "leaves_sections");
    results->partial = is_set(document, "partial");
    results->imported = json_incref((json_t *)optional(document, "imported"));
    results->nvml = json_incref((json_t *)optional(document, "nvml"));
    json_array_extend(results->declarations, json_object_get(document, "declarations"));
    json_object_update(results->unmeasured, json_object_get(document, "unmeasured"));
    json_object_update(results->unchanged, json_object_get(document, "unchanged"));
    json_object_update(results->deleted, json_object_get(document, "deleted"));
    return read_string(document, "pairing", &results->pairing, error) &&
           read_string(document, "baseline_time", &results->baseline_time, error) &&
           read_shard(results, optional(document, "shard"), error);
}

static bool read_peaks(struct results *results, const json_t *document, GError **error) {
    for (int i = 0; i < LIMIT_COUNT; i++) {
        json_object_del(results->unknown_keys, limit_kinds[i].key);
        if (!read_number(document, limit_kinds[i].key, &results->peaks[i], error))
            return false;
    }
    return true;
}

static bool read_contents(struct results *results, const json_t *document, GError **error) {
    static const char *const known[] = {
        "format",        "machine",  "commit",  "time",           "timer_floor_ns",
        "cases",         "shard",    "paired",  "self_check",     "pairing",
        "baseline_time", "imported", "nvml",    "declarations",   "unmeasured",
        "unchanged",     "deleted",  "partial", "leaves_sections"};
    json_object_update(results->unknown_keys, (json_t *)document);
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        json_object_del(results->unknown_keys, known[i]);
    if (!machine_from_json(&results->machine, json_object_get(document, "machine"), error)) {
        g_prefix_error(error, "machine.");
        return false;
    }
    return read_string(document, "commit", &results->commit, error) &&
           read_string(document, "time", &results->time, error) &&
           read_number(document, "timer_floor_ns", &results->timer_floor_ns, error) &&
           read_peaks(results, document, error) && read_circumstances(results, document, error) &&
           read_cases(results, json_object_get(document, "cases"), error);
}

struct results *results_from_json(json_t *document, GError **error) {
    double format = json_number_value(json_object_get(document, "format"));
    g_autoptr(Results) results = results_new();
    g_autoptr(GError) flaw = NULL;
    if (format == 1)
        migrate_format_1(document);
    software_table_undo(document);
    if (format > RESULTS_FORMAT)
        error_set(error, "format %g is newer than this kernelgate reads (%d); upgrade kernelgate",
                  format, RESULTS_FORMAT);
    else if (format != RESULTS_FORMAT && format != 1)
        error_set(error, "not a kernelgate results file, as it has no \"format\": 1 or 2; convert "
                         "another tool's results with `kernelgate import`");
    else if (!read_contents(results, document, &flaw))
        error_set(error, "%s; correct it, or measure again", flaw->message);
    else
        return g_steal_pointer(&results);
    return NULL;
}

static json_t *parse(const char *text, GError **error) {
    const char *start = skip_byte_order_mark(text);
    if (!start[strspn(start, " \t\r\n")]) {
        error_set(error, "the file is empty; restore it, or measure again");
        return NULL;
    }
    json_error_t problem;
    json_t *document = json_loads(start, JSON_REJECT_DUPLICATES, &problem);
    if (!document)
        error_set(error, "line %d, column %d: %s (%s); restore it, or measure again", problem.line,
                  problem.column,
                  json_error_code(&problem) == json_error_premature_end_of_input
                      ? "the JSON is truncated"
                      : "not valid JSON",
                  problem.text);
    return document;
}

struct results *results_parse(const char *name, const char *text, GError **error) {
    g_autoptr(json_t) document = parse(text, error);
    struct results *results = document ? results_from_json(document, error) : NULL;
    if (!results)
        g_prefix_error(error, "%s: ", name);
    return results;
}

struct results *results_load(const char *path, GError **error) {
    g_autofree char *text = file_read_text(path, RESULTS_LIMIT_MIB, error);
    return text ? results_parse(path, text, error) : NULL;
}
