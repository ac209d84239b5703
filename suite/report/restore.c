#include "report/restore.h"

#include "report/figures.h"
#include "report/report.h"
#include "util/advice.h"
#include "util/files.h"
#include "util/text.h"

#include <math.h>

static double number(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static void read_lines(GPtrArray *lines, const json_t *array) {
    for (size_t i = 0; i < json_array_size(array); i++)
        if (json_is_string(json_array_get(array, i)))
            g_ptr_array_add(lines, g_strdup(json_string_value(json_array_get(array, i))));
}

/* The word's position, or `count`. */
static int position_of(const char *word, const char *const *words, int count) {
    int position = 0;
    while (position < count && g_strcmp0(word, words[position]) != 0)
        position++;
    return position;
}

static bool read_status(const json_t *object, enum exit_status *status) {
    double value = number(object, "exit_status");
    bool valid = value >= EXIT_PASSED && value <= EXIT_FAILED;
    *status = valid ? (enum exit_status)value : EXIT_UNJUDGED;
    return valid;
}

static bool read_interval(const json_t *object, const char *key, struct estimate *estimate) {
    return json_unpack(json_object_get(object, key), "[F, F]", &estimate->low, &estimate->high) ==
           0;
}

static bool read_measure(const struct comparison *comparison, const struct judged_case *judged,
                         struct judged_measure *weighed, const json_t *object) {
    struct ruling *ruling = &weighed->ruling;
    const struct case_result *pair = judged->candidate ? judged->candidate->pair : NULL;
    if (isnan(number(object, "change")))
        return true;
    int basis = position_of(json_text(object, "basis"), basis_names, BASES);
    ruling->basis = basis < BASES                     ? (enum basis)basis
                    : comparison->mode == MODE_STORED ? BASIS_STORED
                                                      : BASIS_PAIRED;
    bool is_of_pair = ruling->basis == BASIS_PAIRED || (basis == BASES && !weighed->is_judged);
    weighed->base = is_of_pair && case_has(pair, weighed->measure) ? pair : judged->entry;
    weighed->change.value = number(object, "change");
    weighed->change.confident = read_interval(object, "change_ci", &weighed->change);
    weighed->p_value = number(object, "p_value");
    ruling->finding.measured.confident =
        read_interval(object, "verdict_ci", &ruling->finding.measured);
    ruling->limit = number(object, "margin");
    return case_has(weighed->base, weighed->measure) &&
           case_has(judged->candidate, weighed->measure) &&
           (!weighed->is_judged || ruling->limit > 0);
}

/* The case's own keys are of its time, which is all that a comparison without "measures" has. */
static bool read_measures(const struct comparison *comparison, struct judged_case *judged,
                          const json_t *object) {
    const char *lead = json_text(object, "measure");
    for (enum measure measure = 0; measure < MEASURES; measure++) {
        struct judged_measure *weighed = &judged->measures[measure];
        const json_t *own =
            json_object_get(json_object_get(object, "measures"), measure_kinds[measure].name);
        own = own || measure != MEASURE_TIME ? own : object;
        int verdict = position_of(json_text(own, "verdict"), verdict_names, VERDICTS);
        weighed->is_judged = verdict < VERDICTS;
        weighed->ruling.verdict = weighed->is_judged ? verdict : 0;
        if (!read_measure(comparison, judged, weighed, own))
            return false;
        if (weighed->base && g_strcmp0(lead, measure_kinds[measure].name) == 0)
            judged->lead = weighed;
    }
    judged->compared = judged->measures[MEASURE_TIME].base;
    judged->base = judged->compared ? judged->lead->base : judged->entry;
    return true;
}

static bool read_case(struct comparison *comparison, const json_t *object) {
    const char *name = json_text(object, "name"), *reason = json_text(object, "reason");
    const char *former = json_text(json_object_get(object, "base"), "name");
    if (!name || !reason)
        return false;
    const struct case_result *base = results_find(comparison->base, former ? former : name);
    const struct case_result *candidate = results_find(comparison->candidate, name);
    if (!base && !candidate)
        return false;
    struct judged_case *judged = comparison_add_case(comparison, base, candidate);
    judged->verdict = position_of(json_text(object, "verdict"), verdict_names, VERDICTS);
    judged->reason = g_strdup(reason);
    judged->excuse = g_strdup(json_text(object, "allowed"));
    judged->repeats = g_strdup(json_text(object, "repeats"));
    judged->rerun = g_strdup(json_text(object, "rerun"));
    read_lines(judged->clues, json_object_get(object, "clues"));
    judged->lines = lines_from_json(json_object_get(object, "lines"));
    if (judged->verdict == VERDICTS)
        return false;
    comparison->counts[judged->verdict]++;
    return read_status(object, &judged->status) && read_measures(comparison, judged, object);
}

static bool read_comparison(struct comparison *comparison, const json_t *document) {
    const json_t *cases = json_object_get(document, "cases");
    int mode = position_of(json_text(document, "mode"), comparison_mode_names, COMPARISON_MODES);
    comparison->mode = mode;
    comparison->any_device = json_is_true(json_object_get(document, "any_device"));
    comparison->summary = g_strdup(json_text(document, "summary"));
    comparison->base_label = g_strdup(json_text(document, "base_label"));
    comparison->judged = json_integer_value(json_object_get(document, "judged"));
    comparison->overall_change = number(document, "overall_change");
    read_lines(comparison->gate_edits, json_object_get(document, "gate_edits"));
    read_lines(comparison->warnings, json_object_get(document, "warnings"));
    read_lines(comparison->notes, json_object_get(document, "notes"));
    for (size_t i = 0; i < json_array_size(cases); i++)
        if (!read_case(comparison, json_array_get(cases, i)))
            return false;
    return mode < COMPARISON_MODES && comparison->summary &&
           read_status(document, &comparison->status) &&
           g_strcmp0(json_text(json_object_get(document, "candidate"), "time"),
                     comparison->candidate->time) == 0;
}

static struct results *load_side(const char *folder, const char *name, GError **error) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return results_load(path, error);
}

bool restored_load(struct restored *restored, const char *folder, GError **error) {
    g_autofree char *path = g_build_filename(folder, COMPARISON_FILE, NULL);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    g_autofree char *text = file_read_text(path, RESULTS_LIMIT_MIB, error);
    if (!text)
        return false;
    g_autoptr(json_t) document = json_loads(skip_byte_order_mark(text), 0, NULL);
    if (json_is_null(json_object_get(document, "candidate")))
        return true;
    restored->base = load_side(folder, "base.json", error);
    restored->candidate = restored->base ? load_side(folder, "results.json", error) : NULL;
    if (!restored->candidate)
        return false;
    restored->comparison = comparison_empty();
    restored->comparison->base = restored->base;
    restored->comparison->candidate = restored->candidate;
    return read_comparison(restored->comparison, document) ||
           FAIL(error, "%s: is damaged, or not of the results beside it; run %s again", path,
                advise(ADVICE_REGRESS));
}

void restored_clear(struct restored *restored) {
    comparison_free(restored->comparison);
    results_free(restored->base);
    results_free(restored->candidate);
}
