#include "store/results.h"

#include "store/software_table.h"
#include "util/files.h"
#include "util/ownership.h"
#include "util/text.h"

#include <float.h>
#include <math.h>

static json_t *number(double value) {
    return value == floor(value) && fabs(value) < 1e18 ? json_integer((json_int_t)value)
                                                       : json_real(value);
}

static void put_number(json_t *object, const char *key, double value) {
    if (value > 0)
        json_object_set_new(object, key, number(value));
}

static void put_text(json_t *object, const char *key, const char *text) {
    if (text)
        json_object_set_new(object, key, text_to_json(text));
}

static void put_json(json_t *object, const char *key, json_t *value) {
    if (json_object_size(value) || json_array_size(value))
        json_object_set(object, key, value);
}

static void put_new(json_t *object, const char *key, json_t *value) {
    put_json(object, key, value);
    json_decref(value);
}

static void put_flag(json_t *object, const char *key, bool is_set) {
    if (is_set)
        json_object_set_new(object, key, json_true());
}

json_t *machine_to_json(const struct machine *machine) {
    json_t *object = json_object();
    for (int field = 0; field < MACHINE_FIELDS; field++)
        put_text(object, machine_field_names[field], machine->field[field]);
    return object;
}

static json_t *phases_to_json(const GArray *phases) {
    json_t *object = phases ? json_object() : NULL;
    ARRAY_FOREACH (struct phase, phase, phases)
        json_object_set_new(object, phase->name, number(phase->median_ns));
    return object;
}

static json_t *round_to_json(const struct round *round) {
    json_t *object = json_object(), *samples = json_array();
    for (size_t i = 0; i < round->sample_count; i++)
        json_array_append_new(samples, number(round->samples_ns[i]));
    json_object_set_new(object, "samples_ns", samples);
    for (enum measure measure = MEASURE_TIME + 1; measure < MEASURES; measure++) {
        double value = round->values[measure];
        if (!isnan(value) && !(measure == MEASURE_MEAN && value == round_mean_ns(round)))
            json_object_set_new(object, measure_kinds[measure].key, number(value));
    }
    put_number(object, "launch_ns", round->launch_ns);
    put_json(object, "kernels_ns", round->kernels_ns);
    put_json(object, "kernel_launches", round->kernel_launches);
    for (int manner = 0; manner < MANNERS; manner++)
        put_number(object, manner_names[manner], round->manner[manner]);
    put_new(object, "phases_ns", phases_to_json(round->phases));
    for (int control = 0; control < CONTROL_COUNT; control++)
        put_number(object, control_names[control], round->controls[control]);
    return object;
}

static void put_provenance(json_t *parent, const struct provenance *provenance) {
    g_autoptr(json_t) object = json_object();
    put_text(object, "commit", provenance->commit);
    put_flag(object, "dirty", provenance->dirty);
    put_text(object, "fingerprint", provenance->fingerprint);
    put_json(object, "used", provenance->used);
    put_json(object, "software", provenance->software);
    put_text(object, "timer", provenance->timer);
    put_flag(object, "rested", provenance->rested);
    put_number(object, "method", provenance->method);
    put_text(object, "source", provenance->source);
    put_text(object, "program", provenance->program);
    put_flag(object, "small", provenance->small);
    put_new(object, "set", labels_to_json(provenance->set));
    put_json(parent, "provenance", object);
}

static void put_pair(json_t *object, const struct case_result *result) {
    g_autoptr(json_t) pair = result->pair ? case_to_json(result->pair) : NULL;
    put_text(pair, "stands_for", result->pair_stands_for);
    put_json(object, "pair", pair);
    put_text(object, "unpaired", result->unpaired);
    g_autoptr(json_t) harnessed = result->harnessed ? case_to_json(result->harnessed) : NULL;
    put_text(harnessed, "harness", result->harness);
    put_text(harnessed, "stands_for", result->pair_stands_for);
    put_json(object, "harnessed", harnessed);
    put_text(object, "as_good_as", result->as_good_as);
}

static void put_bounds(json_t *object, const struct case_result *result) {
    g_autoptr(json_t) names = json_array();
    for (enum measure measure = 0; measure < MEASURES; measure++)
        if (result->host_bounds[measure])
            json_array_append_new(names, json_string(measure_kinds[measure].name));
    put_text(object, "bound", result->host_bound ? "host" : "device");
    put_json(object, "host_bounds", names);
}

json_t *case_to_json(const struct case_result *result) {
    json_t *object = json_object(), *rounds = json_array();
    put_text(object, "name", result->name);
    put_text(object, "parent", result->parent);
    put_text(object, "status", case_status_names[result->status]);
    put_text(object, "message", result->message);
    if (result->status == CASE_FAILED)
        json_object_set_new(object, "wrong_output", json_boolean(result->wrong_output));
    put_bounds(object, result);
    if (result->rounds->len) /* for whoever reads the diff; never read back */
        put_number(object, "median_ns", case_median(result, MEASURE_TIME));
    put_text(object, "role", result->role ? case_role_names[result->role] : NULL);
    put_text(object, "memory", case_memory_kind(result));
    put_json(object, "kin", result->kin);
    put_json(object, "members", result->members);
    put_text(object, "problem", result->problem);
    put_text(object, "inputs", result->inputs);
    put_provenance(object, &result->provenance);
    put_text(object, "disturbed", result->disturbed);
    put_number(object, "looks", result->looks);
    if (!isnan(result->timer_floor_ns))
        json_object_set_new(object, "timer_floor_ns", number(result->timer_floor_ns));
    if (result->origin)
        json_object_set_new(object, "machine", machine_to_json(result->origin));
    put_new(object, "parameters", labels_to_json(result->parameters));
    put_new(object, "figures", work_to_json(result->figures));
    put_new(object, "build", build_to_json(&result->build));
    put_json(object, "memo", result->opaque.memo);
    put_json(object, "profile", result->opaque.profile);
    put_json(object, "host", result->opaque.host);
    put_new(object, "lines", lines_to_json(result->lines));
    put_new(object, "outputs", outputs_to_json(result->outputs));
    put_new(object, "warnings", interned_to_json(result->checks.warnings));
    put_new(object, "checks", checks_outcomes_to_json(&result->checks));
    put_pair(object, result);
    for (size_t i = 0; i < result->rounds->len; i++)
        json_array_append_new(rounds, round_to_json(case_round(result, i)));
    json_object_set_new(object, "rounds", rounds);
    return object;
}

static int append_piece(const char *piece, size_t size, void *text) {
    g_string_append_len(text, piece, (gssize)size);
    return 0;
}

static bool survives_short_form(json_t *value) {
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    double real = json_real_value(value);
    if (json_is_real(value))
        return g_ascii_strtod(g_ascii_formatd(digits, sizeof digits, "%.15g", real), NULL) == real;
    bool survives = true;
    const char *key;
    json_t *member;
    json_object_foreach (value, key, member)
        survives = survives && survives_short_form(member);
    for (size_t i = 0; i < json_array_size(value); i++)
        survives = survives && survives_short_form(json_array_get(value, i));
    return survives;
}

/* A file must give the very values that were judged. All 17 digits would spoil 0.1 for readers. */
static void append_compact(GString *text, json_t *value) {
    int digits = survives_short_form(value) ? DBL_DIG : DBL_DECIMAL_DIG;
    json_dump_callback(value, append_piece, text,
                       JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(digits));
}

/* A line for each key and for each case and round, so that a refresh gives a readable diff. */
static void append_object(GString *text, json_t *object, int depth) {
    const char *key, *separator = "{";
    json_t *value, *item;
    json_object_foreach (object, key, value) {
        g_autoptr(json_t) name = json_string(key);
        g_string_append_printf(text, "%s\n%*s", separator, 2 * depth + 1, "");
        append_compact(text, name);
        g_string_append(text, ": ");
        separator = ",";
        if (!g_str_equal(key, depth ? "rounds" : "cases")) {
            append_compact(text, value);
            continue;
        }
        size_t index;
        g_string_append_c(text, '[');
        json_array_foreach (value, index, item) {
            g_string_append_printf(text, "%s\n%*s", index ? "," : "", 2 * depth + 2, "");
            if (depth)
                append_compact(text, item);
            else
                append_object(text, item, 1);
        }
        g_string_append_c(text, ']');
    }
    g_string_append_printf(text, "\n%*s}", 2 * depth, "");
}

static void put_circumstances(json_t *document, const struct results *results) {
    if (results->shard.count)
        json_object_set_new(document, "shard",
                            json_pack("{s:i, s:i, s:s*, s:s*}", "index", results->shard.index,
                                      "count", results->shard.count, "suite", results->shard_suite,
                                      "code", results->shard_code));
    put_flag(document, "paired", results->paired);
    put_flag(document, "self_check", results->self_check);
    put_flag(document, "leaves_sections", results->leaves_sections);
    put_flag(document, "partial", results->partial);
    put_text(document, "pairing", results->pairing);
    put_text(document, "baseline_time", results->baseline_time);
    if (results->imported)
        json_object_set(document, "imported", results->imported);
    put_json(document, "nvml", results->nvml);
    put_json(document, "declarations", results->declarations);
    put_json(document, "unmeasured", results->unmeasured);
    put_json(document, "unchanged", results->unchanged);
    put_json(document, "deleted", results->deleted);
}

bool results_save(const struct results *results, const char *path, GError **error) {
    g_autoptr(json_t) document = json_pack("{s:i, s:o}", "format", RESULTS_FORMAT, "machine",
                                           machine_to_json(&results->machine));
    put_text(document, "commit", results->commit);
    put_text(document, "time", results->time);
    put_number(document, "timer_floor_ns", results->timer_floor_ns);
    for (int i = 0; i < LIMIT_COUNT; i++)
        put_number(document, limit_kinds[i].key, results->peaks[i]);
    put_circumstances(document, results);
    json_object_update_missing(document, results->unknown_keys);
    json_t *cases = json_array();
    for (size_t i = 0; i < results->cases->len; i++)
        json_array_append_new(cases, case_to_json(results_case(results, i)));
    software_table_make(document, cases);
    json_object_set_new(document, "cases", cases);

    g_autoptr(GString) text = g_string_new(NULL);
    append_object(text, document, 0);
    g_string_append_c(text, '\n');
    return file_write(path, text->str, text->len, error);
}

bool results_check_destination(const char *path, GError **error) {
    g_auto(Claims) claims = claims_new();
    claims_add(&claims, path, file_has_mark(path, RESULTS_MARK) || file_is_empty(path));
    return file_check_writable(path, error) && claims_check(&claims, error);
}
