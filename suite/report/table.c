/* A comparison on a terminal. */
#include "report/escape.h"
#include "report/figures.h"
#include "report/grid.h"
#include "report/machines.h"
#include "report/report.h"
#include "report/sections.h"
#include "util/text.h"

/* A traced kernel's name would push every column off the screen. */
enum { LONGEST_NAME = 72 };

static void add_row(struct grid *grid, const struct judged_case *judged, bool in_full) {
    static const enum colour colours[TONES] = {COLOUR_NONE, COLOUR_GREEN, COLOUR_YELLOW,
                                               COLOUR_RED};
    g_autofree char *verdict = figures_verdict(judged);
    grid_take(grid, escape_shortened(judged->name, in_full ? G_MAXINT : LONGEST_NAME));
    grid_take(grid, figures_value(judged->base, judged->lead->measure));
    grid_take(grid, figures_value(judged->candidate, judged->lead->measure));
    grid_take(grid, figures_interval(judged->candidate, judged->lead->measure));
    grid_take(grid, judged->compared ? text_change(judged->lead->change.value) : NULL);
    grid_take(grid, judged->compared ? figures_change_interval(judged->lead->change) : NULL);
    grid_take(grid, judged->compared ? g_strdup_printf("%.2g", judged->lead->p_value) : NULL);
    grid_take(grid, figures_throughput(judged->candidate));
    grid_add(grid, figures_basis(judged), COLOUR_NONE);
    grid_add(grid, verdict, colours[figures_tone(judged)]);
}

static void describe_folded(const struct section *section, const char *where, GString *output) {
    size_t counts[BASES] = {0};
    for (size_t i = section->first; i < section->end; i++)
        counts[comparison_case(section->comparison, i)->lead->ruling.basis]++;
    g_string_append_printf(output, "%zu same", section->end - section->first);
    const char *separator = " (";
    for (int basis = 0; basis < BASES; basis++)
        if (counts[basis]) {
            g_string_append_printf(output, "%s%zu %s", separator, counts[basis],
                                   basis_names[basis]);
            separator = ", ";
        }
    append_line(output, "); %s lists them.", where);
}

static void add_rows(const struct comparison *comparison, const char *full_list, GString *output) {
    struct grid *grid = grid_new(
        "case|>base|>median|95% interval|>change|95% interval|>p|>throughput|basis|verdict");
    g_autoptr(GPtrArray) sections = sections_new(comparison);
    g_autoptr(GString) folded = g_string_new(NULL);
    bool has_range = false;
    for (size_t s = 0; s < sections->len; s++) {
        const struct section *section = sections->pdata[s];
        if (full_list && section_is_folded(section)) {
            if (!section->only_repeats)
                describe_folded(section, full_list, folded);
            continue;
        }
        for (size_t i = section->first; i < section->end; i++) {
            add_row(grid, comparison_case(comparison, i), !full_list);
            has_range |= figures_is_range(comparison_case(comparison, i)->candidate,
                                          comparison_case(comparison, i)->lead->measure);
        }
    }
    grid_finish(grid, output);
    if (has_range)
        append_line(output, "%s", RANGE_FOOTNOTE);
    g_string_append_printf(output, "%s\n", folded->str);
}

static void add_machines(const struct comparison *comparison, GString *output) {
    g_autoptr(GPtrArray) rows = machines_compare(comparison);
    for (size_t i = 0; i < rows->len; i++) {
        const struct machine_row *row = rows->pdata[i];
        const char *kind = row->is_limit ? "Limit:  " : "Machine:";
        if (g_str_equal(row->old, row->new))
            append_line(output, "%s %s %s on both sides", kind, row->label, row->new);
        else
            append_line(output, "%s %s %s -> %s%s%s", kind, row->label, row->old, row->new,
                        row->ratio ? ", " : "", row->ratio ? row->ratio : "");
    }
}

void table_render_rows(const struct comparison *comparison, const char *full_list,
                       GString *output) {
    g_autofree char *remark = machines_remark(comparison);
    if (comparison->base_label)
        append_line(output, "Base: %s", comparison->base_label);
    add_machines(comparison, output);
    if (remark)
        append_line(output, "%s", remark);
    add_rows(comparison, full_list, output);
}

static void append_name(GString *output, const char *name) {
    g_string_append(output, name);
}

static void explain(const struct explanation *explanation, GString *output) {
    const struct judged_case *first = explanation->cases->pdata[0];
    g_autoptr(GString) names = g_string_new(NULL);
    explanation_name_cases(explanation, names, append_name);
    append_line(output, "%s: %s%s%s", names->str, verdict_names[first->verdict],
                *explanation->reason ? ": " : "", explanation->reason);
    if (explanation->excuse)
        append_line(output, "  allowed: %s", explanation->excuse);
    for (size_t i = 0; i < explanation->clues->len; i++)
        append_line(output, "  %s", (char *)explanation->clues->pdata[i]);
}

static void render(const struct comparison *comparison, bool in_full, GString *output) {
    g_autoptr(GPtrArray) explanations = explanations_new(comparison, in_full);
    g_autofree char *rerun = rerun_command(comparison);
    for (size_t i = 0; i < comparison->gate_edits->len; i++)
        append_line(output, "%s  %s", i ? "                  " : "Edits to the gate:",
                    (char *)g_ptr_array_index(comparison->gate_edits, i));
    table_render_rows(comparison, in_full ? NULL : "--format full", output);
    for (size_t i = 0; i < explanations->len; i++)
        explain(explanations->pdata[i], output);
    for (size_t i = 0; i < comparison->warnings->len; i++)
        append_line(output, "Warning: %s", (char *)comparison->warnings->pdata[i]);
    for (size_t i = 0; i < comparison->notes->len; i++)
        append_line(output, "%s", (char *)g_ptr_array_index(comparison->notes, i));
    if (rerun)
        append_line(output, "To rerun: %s", rerun);
    g_autofree char *headline = machines_headline(comparison);
    append_line(output, "%s", headline);
}

void table_render(const struct comparison *comparison, GString *output) {
    render(comparison, false, output);
}

void full_table_render(const struct comparison *comparison, GString *output) {
    render(comparison, true, output);
}
