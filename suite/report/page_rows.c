/* The page's list of cases. A closed row says what was found and why; an open one adds the rest. */
#include "report/html.h"
#include "report/sections.h"
#include "report/shifts.h"
#include "util/text.h"

#define SEPARATOR " · "

static void open_row(GString *html, const struct row *row, enum tone tone) {
    static const char *const tones[TONES] = {"", " good", " doubt", " bad"};
    g_string_append_printf(html, "<details class=\"case%s\"><summary>", tones[tone]);
    html_take(html, "<span class=name>",
              row->judged ? g_strdup(row->name) : history_series_label(row->series), "</span>");
}

static void add_sparkline(const struct page *page, const struct row *row) {
    html_take(page->html, "<span class=sparkline aria-hidden=true>",
              contents_sparkline(page->contents, row), "</span>");
}

static void add_times(GString *html, char *before, char *after) {
    html_take(html, "<span class=times><span class=before>", before, "</span>");
    html_take(html, "<span class=after>", after, "</span></span>");
}

static void add_shifts(GString *html, const struct history_series *series, const char *start,
                       const char *end) {
    g_autoptr(GArray) shifts = shifts_of(series);
    for (size_t i = 0; i < shifts->len; i++)
        html_take(html, i ? SEPARATOR : start,
                  shift_describe(series, &g_array_index(shifts, struct shift, i)), "");
    g_string_append(html, shifts->len ? end : "");
}

static void add_series_row(const struct page *page, const struct row *row) {
    const struct history_series *series = row->series;
    struct course course = shifts_sum_up(series);
    GString *html = page->html;
    open_row(html, row, course.tone);
    html_add(html, "<span class=verdict>", course.word, "</span>");
    html_take(html, "<span class=change>", course.has_moved ? text_change(course.change) : NULL,
              "</span>");
    html_take(html, "<span class=basis>", shifts_name_kinds(series), "</span>");
    add_times(
        html, measure_text(series->measure, history_point(series, 0)->median),
        measure_text(series->measure, history_point(series, series->points->len - 1)->median));
    add_sparkline(page, row);
    add_shifts(html, series, "<span class=cause>", "</span>");
    g_string_append(html, "</summary>\n<div>");
    html_add_chart(page, &row->trend, "Trend over commits");
    g_string_append(html, "</div></details>\n");
}

static void add_remarks(GString *html, const struct explanation *explanation) {
    html_add(html, "", explanation->reason, "");
    if (explanation->excuse)
        html_add(html, SEPARATOR "allowed: ", explanation->excuse, "");
    g_string_append(html, "<span class=clues>");
    for (size_t i = 0; i < explanation->clues->len; i++)
        html_add(html, i || *explanation->reason ? SEPARATOR : "", explanation->clues->pdata[i],
                 "");
    g_string_append(html, "</span>");
}

static void add_measurements(GString *html, const struct case_result *result,
                             enum measure measure) {
    g_autofree char *time = figures_value(result, measure),
                    *interval = figures_interval(result, measure);
    g_autofree char *throughput = figures_throughput(result), *details = figures_details(result);
    if (!time)
        return;
    g_string_append_printf(html, "<p class=dim>%s over %u round%s", time, result->rounds->len,
                           plural(result->rounds->len));
    if (interval)
        html_add(html, figures_is_range(result, measure) ? ", range " : ", 95% interval ",
                 g_strchomp(g_strdelimit(interval, "*", ' ')), "");
    html_add(html, throughput ? SEPARATOR : "", throughput, "");
    html_add(html, details ? SEPARATOR : "", details, "</p>\n");
}

static void add_details(struct page *page, const struct row *row) {
    static const char *const bases[BASES] = {
        [BASIS_STORED] = "Judged against the base's stored samples.",
        [BASIS_IDENTICAL] = "Its code is the base's, so the change is put down to the machine.",
        [BASIS_PAIRED] = "Judged against the base's code, measured here in alternation."};
    const struct judged_case *judged = row->judged;
    GString *html = page->html;
    html_add_lines(html, judged->clues, "<p>• ", "</p>\n");
    page_add_pictures(page, judged);
    if (judged->compared)
        html_add(html, "<p class=dim>", bases[judged->lead->ruling.basis], "</p>\n");
    add_measurements(html, judged->candidate, judged->lead->measure);
    g_autoptr(GPtrArray) others = figures_other_measures(judged);
    html_add_lines(html, others, "<p class=dim>", "</p>\n");
    html_add_chart(page, &row->rounds, "Base and new, round by round");
    html_add_chart(page, &row->trend, "Trend over commits");
    if (row->series)
        add_shifts(html, row->series, "<p class=dim>History: ", "</p>\n");
    if (judged->rerun)
        html_add(html, "<p class=dim>This case alone: <code>", judged->rerun, "</code></p>\n");
}

static void add_case_row(struct page *page, const struct section *section, size_t index) {
    const struct row *row = &page->contents->rows[index];
    const struct judged_case *judged = row->judged;
    g_autoptr(Explanation) own = section_explain_case(section, index);
    GString *html = page->html;
    open_row(html, row, figures_tone(judged));
    html_take(html, "<span class=verdict>", figures_verdict(judged), "</span>");
    html_take(html, "<span class=change>", figures_change(judged), "</span>");
    html_add(html, "<span class=basis>", figures_basis(judged), "</span>");
    add_times(html, figures_value(judged->base, judged->lead->measure),
              figures_value(judged->candidate, judged->lead->measure));
    add_sparkline(page, row);
    if (!section->is_to_blame)
        g_ptr_array_set_size(own->clues, 0);
    if (*own->reason || own->excuse || own->clues->len) {
        add_remarks(g_string_append(html, "<span class=cause>"), own);
        g_string_append(html, "</span>");
    }
    g_string_append(html, "</summary>\n<div>");
    add_details(page, row);
    g_string_append(html, "</div></details>\n");
}

static void add_section(struct page *page, const struct section *section) {
    size_t count = section->end - section->first;
    const char *verdict = verdict_names[section->verdict];
    GString *html = g_string_append(page->html, "<section>\n");
    if (section_is_folded(section))
        g_string_append_printf(html, "<details class=fold><summary>%zu %s</summary>\n", count,
                               verdict);
    if (section->shared) {
        g_string_append_printf(html, "<p class=shared><b>These %zu %s:</b> ", count, verdict);
        add_remarks(html, section->shared);
        g_string_append(html, "</p>\n");
    }
    for (size_t i = section->first; i < section->end; i++)
        add_case_row(page, section, i);
    g_string_append(html, section_is_folded(section) ? "</details></section>\n" : "</section>\n");
}

void page_add_rows(struct page *page) {
    const struct contents *contents = page->contents;
    g_string_append(page->html,
                    "<main><form hidden><input id=filter type=search placeholder='Filter by name' "
                    "aria-label='Filter by name'>\n<select id=verdict aria-label=Verdict>"
                    "<option value=''>any verdict</select><output id=shown></output></form>\n"
                    "<div class=titles><span>Case</span>");
    g_string_append(page->html,
                    contents->comparison
                        ? "<span>Verdict</span><span>Change, 95% interval</span><span>Basis</span>"
                          "<span class=before>Base</span><span class=after>New</span>"
                        : "<span>Finding</span><span>Change in all</span><span>Found as</span>"
                          "<span class=before>First</span><span class=after>Latest</span>");
    g_string_append(page->html, "<span>Trend</span></div>\n");
    g_autoptr(GPtrArray) sections =
        contents->comparison ? sections_new(contents->comparison) : NULL;
    for (size_t i = 0; sections && i < sections->len; i++)
        add_section(page, sections->pdata[i]);
    for (size_t i = 0; !sections && i < contents->row_count; i++)
        add_series_row(page, &contents->rows[i]);
    g_string_append(page->html, "</main>\n");
}
