#include "trace/suite.h"

#include "store/identity.h"
#include "trace/selection.h"
#include "util/files.h"
#include "util/progress.h"
#include "util/text.h"

#include <math.h>

const char *suite_test_of(const json_t *entry) {
    return json_text(entry, json_text(entry, "test") ? "test" : "name");
}

/* Takes the object. */
static void add_line(GString *text, json_t *object) {
    g_autofree char *line = json_dumps(object, JSON_COMPACT);
    g_string_append_printf(text, "%s\n", line);
    json_decref(object);
}

bool suite_ask_for(const char *folder, const json_t *cases, GError **error) {
    g_autofree char *path = g_build_filename(folder, "wanted", NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(cases); i++)
        add_line(text, json_pack("{s:s}", "name", suite_test_of(json_array_get(cases, i))));
    return file_write(path, text->str, text->len, error);
}

bool suite_narrow(const char *folder, json_t *starts, struct shard shard, json_t *spared,
                  GError **error) {
    g_autofree char *path = g_build_filename(folder, "narrowing", NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    add_line(text, json_pack("{s:O, s:[ii], s:O}", "starts", starts, "shard", shard.index,
                             shard.count, "spared", spared));
    return file_write(path, text->str, text->len, error);
}

bool suite_seek(const char *folder, const GPtrArray *cases, GError **error) {
    g_autofree char *path = g_build_filename(folder, "sought", NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < cases->len; i++)
        add_line(text, json_pack("{s:s, s:s*}", "name", case_own_name(cases->pdata[i]), "values",
                                 identity_test_values(cases->pdata[i])));
    return file_write(path, text->str, text->len, error);
}

static void take_line(struct suite *suite, json_t *line, const char *ending) {
    const char *begun = json_text(line, "begin"), *ended = json_text(line, "test");
    const json_t *collected = json_object_get(line, "collected");
    for (size_t i = 0; i < json_array_size(collected); i++)
        json_object_set_new(suite->waiting, json_string_value(json_array_get(collected, i)),
                            json_true());
    json_object_set(suite->uncollected, json_text(line, "uncollected"),
                    json_object_get(line, "message"));
    if (json_text(line, "refusal") && !suite->refusal)
        suite->refusal = g_strdup(json_text(line, "refusal"));
    json_object_set_new(suite->sightings, json_text(line, "found"), json_true());
    if (!json_object_get(suite->sightings, json_text(line, "absent")))
        json_object_set_new(suite->sightings, json_text(line, "absent"), json_false());
    json_object_update(suite->own, json_object_get(line, "own"));
    json_object_update(suite->elsewhere, json_object_get(line, "elsewhere"));
    json_object_update(suite->code, json_object_get(line, "code"));
    json_array_extend(suite->covered, json_object_get(line, "covered"));
    suite->is_narrowed |= json_is_true(json_object_get(line, "is_narrowed"));
    if (begun)
        json_object_del(suite->waiting, begun);
    if (begun && !json_object_get(suite->outcomes, begun))
        json_object_set_new(suite->outcomes, begun,
                            json_pack("{s:s, s:o}", "status", "failed", "message",
                                      text_to_json(ending ? ending : "the suite ended within it")));
    if (ended && *ended)
        json_object_set(suite->outcomes, ended, line);
}

static bool has_status(const json_t *outcome, enum case_status status) {
    return g_strcmp0(json_text(outcome, "status"), case_status_names[status]) == 0;
}

bool suite_read(struct suite *suite, const char *folder, const char *ending, GError **error) {
    g_autofree char *path = g_build_filename(folder, SUITE_FILE, NULL);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    g_autofree char *text = file_read_text(path, RESULTS_LIMIT_MIB, error);
    if (!text)
        return false;
    if (!suite->outcomes)
        *suite =
            (struct suite){json_object(), json_object(), json_object(), json_object(),
                           json_object(), json_object(), json_object(), .covered = json_array()};
    for (const char *start = text, *end; (end = strchr(start, '\n')); start = end + 1) {
        g_autoptr(json_t) line = json_loadb(start, end - start, 0, NULL);
        take_line(suite, line, ending);
    }
    g_autoptr(json_t) failures = suite_failures(suite);
    suite->has_failure = json_object_size(failures) > 0;
    return true;
}

void suite_clear(struct suite *suite) {
    json_decref(suite->outcomes);
    json_decref(suite->waiting);
    json_decref(suite->sightings);
    json_decref(suite->own);
    json_decref(suite->elsewhere);
    json_decref(suite->code);
    json_decref(suite->covered);
    g_free(suite->refusal);
    json_decref(suite->uncollected);
    *suite = (struct suite){0};
}

json_t *suite_failures(const struct suite *suite) {
    json_t *failures = json_object(), *outcome;
    const char *name;
    json_object_foreach (suite->outcomes, name, outcome)
        if (has_status(outcome, CASE_FAILED))
            json_object_set(failures, name, outcome);
    return failures;
}

char *suite_describe_uncollected(const struct suite *suite) {
    size_t count = json_object_size(suite->uncollected);
    if (!count)
        return NULL;
    const char *first = json_object_iter_key(json_object_iter(suite->uncollected));
    g_autofree char *others = count > 1 ? g_strdup_printf(" (and %zu more)", count - 1) : NULL;
    return g_strdup_printf("%s%s could not be collected: %s", first, others ? others : "",
                           json_text(suite->uncollected, first));
}

static struct case_result *case_without_times(const char *name, const json_t *outcome,
                                              const struct recording *recording) {
    const char *scope = json_text(outcome, "scope");
    if (has_status(outcome, CASE_OK) && scope && json_amount(outcome, "repeats") > 0) {
        const char *loss = json_text(recording->remarks.loss_from, scope);
        return loss ? case_result_failed(name, loss) : NULL;
    }
    struct case_result *result = case_result_failed(name, json_text(outcome, "message"));
    result->status = has_status(outcome, CASE_SKIPPED) ? CASE_SKIPPED : CASE_FAILED;
    result->wrong_output = json_is_true(json_object_get(outcome, "assertion"));
    return result;
}

static void choose_kernels(const struct suite *suite, struct layout *layout,
                           const struct recording *recording) {
    g_autoptr(json_t) scopes = json_object();
    const char *name;
    json_t *outcome;
    json_object_foreach (suite->outcomes, name, outcome)
        if (json_text(outcome, "scope"))
            json_object_set(scopes, name, json_object_get(outcome, "scope"));
    size_t limit = selection_make(layout, recording, scopes);
    if (limit)
        notice("the tests' kernels would make over %d cases, so each has a verdict of its own in "
               "at most %zu test%s; name yours in the `kernels` setting",
               MOST_CASES_WITHIN_TESTS, limit, plural(limit));
}

void suite_put_cases(const struct suite *suite, struct layout *layout,
                     const struct recording *recording, struct results *round) {
    bool is_first = !layout->chosen;
    const char *name;
    json_t *outcome;
    if (is_first)
        choose_kernels(suite, layout, recording);
    json_object_foreach (suite->outcomes, name, outcome) {
        struct case_result *result = case_without_times(name, outcome, recording);
        struct test test = {
            name,     json_text(outcome, "scope"),  json_amount(outcome, "repeats"),
            is_first, json_text(outcome, "values"), json_amount(outcome, "seconds")};
        if (result)
            cases_put_test(round, result, &test);
        else
            cases_of_test(layout, recording, test, round);
    }
}

static void level_count(json_t *known, const char *key, double *value, bool has_other_tests) {
    const json_t *earlier = json_object_get(known, key);
    double last = json_number_value(json_array_get(earlier, 0));
    double offset = json_number_value(json_array_get(earlier, 1));
    offset = earlier && has_other_tests ? MIN(0, last - *value) : offset;
    *value = MAX(0, *value + offset);
    json_object_set_new(known, key, json_pack("[f, f]", *value, offset));
}

void suite_level_counts(json_t *memory, const struct results *round) {
    g_autoptr(GChecksum) tests = g_checksum_new(G_CHECKSUM_MD5);
    for (size_t i = 0; i < round->cases->len; i++)
        if (results_case(round, i)->status == CASE_OK && !results_case(round, i)->parent)
            text_add_to_digest(tests, results_case(round, i)->name);
    bool has_other_tests = g_strcmp0(json_text(memory, ""), g_checksum_get_string(tests)) != 0;
    json_object_set_new(memory, "", json_string(g_checksum_get_string(tests)));
    for (size_t i = 0; i < round->cases->len; i++) {
        const struct case_result *result = results_case(round, i);
        if (!json_object_get(memory, result->name))
            json_object_set_new(memory, result->name, json_object());
        for (enum measure measure = 0; measure < MEASURES; measure++)
            if (measure_is_judged_count(measure) && case_has(result, measure))
                level_count(json_object_get(memory, result->name), measure_kinds[measure].name,
                            &case_round(result, 0)->values[measure], has_other_tests);
    }
}

void suite_drop_counts(const struct results *round) {
    for (size_t i = 0; i < round->cases->len; i++)
        for (enum measure measure = 0; measure < MEASURES; measure++)
            if (measure_is_judged_count(measure) && case_has(results_case(round, i), measure))
                case_round(results_case(round, i), 0)->values[measure] = NAN;
}
