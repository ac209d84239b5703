/* A comparison for spreadsheets (docs/results.md). */
#include "report/escape.h"
#include "report/figures.h"
#include "report/report.h"

#define HEADER                                                                                     \
    "name,verdict,change,change_low,change_high,p_value,margin,base_median_ns,median_ns,"          \
    "median_low_ns,median_high_ns,exit_status,reason,allowed,clues,rerun,run_exit_status,"         \
    "run_summary,basis,parent,measure,measure_base,measure_candidate,measure_change\r\n"

static void add_text(GString *output, const char *text) {
    escape_csv(output, text);
    g_string_append_c(output, ',');
}

static void add_number(GString *output, bool known, double value) {
    if (known)
        g_string_append_printf(output, "%.10g", value);
    g_string_append_c(output, ',');
}

static struct estimate time_or_zero(const struct case_result *result) {
    return case_has(result, MEASURE_TIME) ? case_estimate(result, MEASURE_TIME)
                                          : (struct estimate){0};
}

static void add_figures(GString *output, const struct judged_case *judged) {
    const struct judged_measure *weighed = &judged->measures[MEASURE_TIME];
    struct estimate change = weighed->change;
    struct estimate base = time_or_zero(weighed->base ? weighed->base : judged->base),
                    time = time_or_zero(judged->candidate);
    add_number(output, judged->compared, change.value);
    add_number(output, change.confident, change.low);
    add_number(output, change.confident, change.high);
    add_number(output, judged->compared, weighed->p_value);
    add_number(output, judged->compared, weighed->ruling.limit);
    add_number(output, base.value > 0, base.value);
    add_number(output, time.value > 0, time.value);
    add_number(output, time.confident, time.low);
    add_number(output, time.confident, time.high);
    add_number(output, judged->name, judged->status);
}

/* The last columns. */
static void add_lead(GString *output, const struct judged_case *judged) {
    if (!judged->compared) {
        g_string_append(output, ",,,");
        return;
    }
    enum measure measure = judged->lead->measure;
    g_string_append_printf(output, "%s,%.10g,%.10g,%.10g", measure_kinds[measure].name,
                           case_median(judged->base, measure),
                           case_median(judged->candidate, measure), judged->lead->change.value);
}

static void add_row(GString *output, const struct comparison *comparison,
                    const struct judged_case *judged, const char *verdict) {
    g_autoptr(GString) clues = g_string_new(NULL);
    for (size_t i = 0; judged->clues && i < judged->clues->len; i++)
        g_string_append_printf(clues, "%s%s", i ? "\n" : "", (char *)judged->clues->pdata[i]);
    add_text(output, judged->name);
    add_text(output, verdict);
    add_figures(output, judged);
    add_text(output, judged->reason);
    add_text(output, judged->excuse);
    add_text(output, clues->str);
    add_text(output, judged->rerun);
    add_number(output, true, comparison->status);
    add_text(output, comparison->summary);
    add_text(output,
             judged->compared ? basis_names[judged->measures[MEASURE_TIME].ruling.basis] : NULL);
    add_text(output, judged->candidate ? judged->candidate->parent : NULL);
    add_lead(output, judged);
    g_string_append(output, "\r\n");
}

static void add_nameless_rows(GString *output, const struct comparison *comparison,
                              const GPtrArray *lines, const char *kind) {
    for (size_t i = 0; i < lines->len; i++)
        add_row(output, comparison, &(struct judged_case){.reason = lines->pdata[i]}, kind);
}

void csv_render(const struct comparison *comparison, GString *output) {
    g_string_append(output, HEADER);
    add_nameless_rows(output, comparison, comparison->gate_edits, "gate edit");
    for (size_t i = 0; i < comparison->cases->len; i++) {
        const struct judged_case *judged = comparison_case(comparison, i);
        add_row(output, comparison, judged, verdict_names[judged->verdict]);
    }
    add_nameless_rows(output, comparison, comparison->warnings, "warning");
    add_nameless_rows(output, comparison, comparison->notes, "note");
}
