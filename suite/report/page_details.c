/* What an open row adds: where it stands in the tree, its clues, every measure, and its charts. */
#include "explain/lines.h"
#include "report/figures.h"
#include "report/html.h"
#include "report/shifts.h"
#include "report/timelines.h"
#include "util/text.h"

enum { MOST_ECHOES = 12 };

static void add_path(GString *html, const struct branch *branch) {
    if (branch->parent) {
        add_path(html, branch->parent);
        g_string_append(html, " › ");
    }
    html_add_case_link(html, branch->row->name,
                       branch->parent ? branch_own_name(branch) : branch->row->name);
}

static void add_echoes(GString *html, const struct branch *branch) {
    if (!branch->echoes->len)
        return;
    g_string_append(html, "<p>The same finding shows in:</p><ul class=echoes>");
    for (size_t i = 0; i < MIN(branch->echoes->len, MOST_ECHOES); i++) {
        const struct row *row = ((struct branch *)branch->echoes->pdata[i])->row;
        g_string_append(html, "<li>");
        html_add_case_link(html, row->name, row->name);
        html_take(html, ": ", figures_comparison(row->judged), "");
    }
    if (branch->echoes->len > MOST_ECHOES)
        g_string_append_printf(html, "<li>and %u more", branch->echoes->len - MOST_ECHOES);
    g_string_append(html, "</ul>\n");
}

static void add_measure(GString *html, const struct judged_case *judged, enum measure measure) {
    const struct judged_measure *weighed = &judged->measures[measure];
    bool is_judged = weighed->base && weighed->is_judged;
    bool is_loss = is_judged && verdict_is_loss(weighed->ruling.verdict);
    html_add(html, is_loss ? "<tr class=bad><th>" : "<tr><th>", measure_kinds[measure].name, "");
    if (measure == MEASURE_MEMORY)
        html_add(html, " <span class=dim>", case_memory_kind(judged->candidate), "</span>");
    html_take(html, "<td>", figures_value(weighed->base, measure), "");
    html_take(html, "<td>", figures_value(judged->candidate, measure), "");
    html_take(html, "<td>", figures_change_size(judged, weighed), "");
    html_take(html, "<td>", figures_change_interval(judged, weighed), "");
    html_take(html, "<td>", figures_margin(judged, weighed), "");
    html_add(html, "<td>", is_judged ? verdict_names[weighed->ruling.verdict] : NULL, "\n");
}

static void add_measures(GString *html, const struct judged_case *judged) {
    if (!case_has(judged->candidate, MEASURE_TIME))
        return;
    g_string_append(html, "<table class=measures><tr><td><th>Base<th>New<th>Change"
                          "<th>95% interval<th>Margin<th>Verdict\n");
    for (enum measure measure = 0; measure < MEASURES; measure++)
        if (case_has(judged->candidate, measure))
            add_measure(html, judged, measure);
    g_string_append(html, "</table>\n");
}

static void add_rounds(GString *html, const struct case_result *result, enum measure measure) {
    g_autofree char *value = figures_value(result, measure),
                    *interval = figures_interval(result, measure);
    g_autofree char *throughput = figures_throughput(result), *details = figures_details(result);
    if (!value)
        return;
    g_string_append_printf(html, "<p class=dim>New %s: %s over %u round%s",
                           measure_kinds[measure].name, value, result->rounds->len,
                           plural(result->rounds->len));
    if (interval)
        html_add(html, figures_is_range(result, measure) ? ", range " : ", 95% interval ",
                 g_strchomp(g_strdelimit(interval, "*", ' ')), "");
    html_add(html, throughput ? SEPARATOR : "", throughput, "");
    html_add(html, details ? SEPARATOR : "", details, "</p>\n");
}

static void add_timeline(struct page *page, const struct row *row) {
    g_autofree char *path = timelines_path(row);
    html_add_chart(page, &row->timeline, "One step of the base and of the new code");
    if (path)
        html_add(page->html, "<p class=dim>To look closer, open <a download href=\"", path,
                 "\">both timelines</a> in Perfetto (ui.perfetto.dev).</p>\n");
}

void page_add_shifts(GString *html, const struct history_series *series, const char *start,
                     const char *end) {
    g_autoptr(GArray) shifts = shifts_of(series);
    for (size_t i = 0; i < shifts->len; i++)
        html_take(html, i ? SEPARATOR : start,
                  shift_describe(series, &g_array_index(shifts, struct shift, i)), "");
    g_string_append(html, shifts->len ? end : "");
}

void page_add_details(struct page *page, const struct branch *branch) {
    static const char *const bases[BASES] = {
        [BASIS_STORED] = "Judged against the base's stored samples.",
        [BASIS_IDENTICAL] = "Its code is the base's, so the change is put down to the machine.",
        [BASIS_PAIRED] = "Judged against the base's code, measured here in alternation."};
    const struct row *row = branch->row;
    const struct judged_case *judged = row->judged;
    GString *html = page->html;
    if (branch->parent && branch->is_listed) {
        g_string_append(html, "<p class=path>Part of ");
        add_path(html, branch->parent);
        g_string_append(html, "</p>\n");
    }
    page_add_source_lines(html, judged->lines);
    for (size_t i = 0; i < judged->clues->len; i++)
        if (!lines_lead_with(judged, judged->clues->pdata[i]))
            html_add_prose(html, "<p>• ", judged->clues->pdata[i], "</p>\n");
    add_timeline(page, row);
    add_echoes(html, branch);
    page_add_pictures(page, judged);
    add_measures(html, judged);
    if (judged->compared)
        html_add(html, "<p class=dim>", bases[judged->lead->ruling.basis], "</p>\n");
    add_rounds(html, judged->candidate, judged->lead->measure);
    html_add_chart(page, &row->rounds, "Base and new, round by round");
    html_add_chart(page, &row->trend, "Trend over commits");
    if (row->series)
        page_add_shifts(html, row->series, "<p class=dim>History: ", "</p>\n");
    if (judged->rerun)
        html_add(html, "<p class=dim>This case alone: <code>", judged->rerun, "</code></p>\n");
}
