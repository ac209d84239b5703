/* A comparison for programs (docs/reference.md). */
#include "explain/lines.h"
#include "report/figures.h"
#include "report/report.h"
#include "util/text.h"

#include <math.h>

static json_t *real_or_null(bool known, double value) {
    return known && isfinite(value) ? json_real(value) : json_null();
}

static json_t *interval(struct estimate estimate) {
    return estimate.confident ? json_pack("[f, f]", estimate.low, estimate.high) : json_null();
}

static json_t *lines(const GPtrArray *texts) {
    json_t *array = json_array();
    for (size_t i = 0; i < texts->len; i++)
        json_array_append_new(array, text_to_json(g_ptr_array_index(texts, i)));
    return array;
}

static json_t *source_lines(const GArray *kept) {
    json_t *list = kept ? lines_to_json(kept) : json_array();
    size_t index = 0;
    ARRAY_FOREACH (struct source_line, line, kept) {
        g_autofree char *text = line_verdict(line);
        json_object_set_new(json_array_get(list, index++), "text", text_to_json(text));
    }
    return list;
}

static json_t *side(const struct case_result *result) {
    if (!result || result->status != CASE_OK)
        return json_null();
    struct estimate time = case_estimate(result, MEASURE_TIME);
    return json_pack("{s:s, s:f, s:o, s:i}", "name", result->name, "median_ns", time.value,
                     "median_ci_ns", interval(time), "rounds", result->rounds->len);
}

static json_t *warnings_of(const struct case_result *result) {
    return result && result->checks.warnings ? interned_to_json(result->checks.warnings)
                                             : json_array();
}

/* Under the same keys in a case, where they are of its time, and in each of its measures. */
static json_t *describe_finding(const struct judged_measure *weighed) {
    const struct ruling *ruling = &weighed->ruling;
    bool is_weighed = weighed->base && weighed->is_judged;
    return json_pack("{s:o, s:o, s:o, s:o, s:o, s:o}",                                      //
                     "basis", text_to_json(is_weighed ? basis_names[ruling->basis] : NULL), //
                     "change", real_or_null(weighed->base, weighed->change.value),          //
                     "change_ci", interval(weighed->change),                                //
                     "verdict_ci", interval(ruling->finding.measured),                      //
                     "p_value", real_or_null(weighed->base, weighed->p_value),              //
                     "margin", real_or_null(is_weighed, ruling->limit));
}

static json_t *describe_measures(const struct judged_case *judged) {
    json_t *measures = json_object();
    for (enum measure measure = 0; judged->compared && measure < MEASURES; measure++) {
        const struct judged_measure *weighed = &judged->measures[measure];
        if (!case_has(judged->candidate, measure))
            continue;
        json_t *object =
            json_pack("{s:s, s:o?, s:f, s:s?}", "unit", unit_names[measure_kinds[measure].unit],
                      "base", weighed->base ? json_real(case_median(weighed->base, measure)) : NULL,
                      "candidate", case_median(judged->candidate, measure), "verdict",
                      weighed->is_judged ? verdict_names[weighed->ruling.verdict] : NULL);
        json_object_update_new(object, describe_finding(weighed));
        if (measure == MEASURE_MEMORY)
            json_object_set_new(object, "kind", json_string(case_memory_kind(judged->candidate)));
        json_object_set_new(measures, measure_kinds[measure].name, object);
    }
    return measures;
}

static json_t *describe_case(const struct judged_case *judged) {
    const struct judged_measure *time = &judged->measures[MEASURE_TIME];
    const char *lead = judged->compared ? measure_kinds[judged->lead->measure].name : NULL;
    json_t *object = json_pack(
        "{s:s, s:o, s:s, s:s?, s:o, s:i, s:o, s:o, s:o, s:o, s:o, s:o}",                        //
        "name", judged->name,                                                                   //
        "parent", text_to_json((judged->candidate ? judged->candidate : judged->base)->parent), //
        "verdict", verdict_names[judged->verdict],                                              //
        "measure", lead,                                                                        //
        "reason", text_to_json(judged->reason),                                                 //
        "exit_status", judged->status,                                                          //
        "allowed", text_to_json(judged->excuse),                                                //
        "clues", lines(judged->clues),                                                          //
        "warnings", warnings_of(judged->candidate),                                             //
        "rerun", text_to_json(judged->rerun),                                                   //
        "base", side(time->base ? time->base : judged->base),                                   //
        "candidate", side(judged->candidate));
    json_object_update_new(object, describe_finding(time));
    json_object_set_new(object, "repeats", text_to_json(judged->repeats));
    json_object_set_new(object, "lines", source_lines(judged->lines));
    json_object_set_new(object, "measures", describe_measures(judged));
    return object;
}

static json_t *describe_run(const struct results *results) {
    if (!results)
        return json_null();
    return json_pack("{s:o, s:o, s:o}", "machine", machine_to_json(&results->machine), "commit",
                     text_to_json(results->commit), "time", text_to_json(results->time));
}

void json_render(const struct comparison *comparison, GString *output) {
    json_t *cases = json_array();
    for (size_t i = 0; i < comparison->cases->len; i++)
        json_array_append_new(cases, describe_case(comparison_case(comparison, i)));
    g_autoptr(json_t) document =
        json_pack("{s:i, s:o, s:s, s:b, s:o, s:o, s:o, s:o, s:I, s:o, s:o, s:o, s:o}", //
                  "exit_status", comparison->status,                                   //
                  "summary", text_to_json(comparison->summary),                        //
                  "mode", comparison_mode_names[comparison->mode],                     //
                  "any_device", comparison->any_device,                                //
                  "base_label", text_to_json(comparison->base_label),                  //
                  "gate_edits", lines(comparison->gate_edits),                         //
                  "warnings", lines(comparison->warnings),                             //
                  "notes", lines(comparison->notes),                                   //
                  "judged", (json_int_t)comparison->judged,                            //
                  "overall_change", real_or_null(true, comparison->overall_change),    //
                  "base", describe_run(comparison->base),                              //
                  "candidate", describe_run(comparison->candidate),                    //
                  "cases", cases);
    g_autofree char *text = json_dumps(document, JSON_INDENT(1) | JSON_REAL_PRECISION(15));
    g_string_append_printf(output, "%s\n", text);
}
