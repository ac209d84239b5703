/* index.html: one file, with its charts and pictures inside. page.html is its head. */
#include "report/charts.h"
#include "report/escape.h"
#include "report/figures.h"
#include "report/pictures.h"
#include "util/files.h"
#include "util/text.h"

__asm__(".pushsection .rodata\n"
        "page_head: .incbin \"suite/report/page.html\"\n"
        ".byte 0\n"
        ".popsection");
extern const char page_head[] __attribute__((visibility("hidden")));

enum { IMAGE_LIMIT_MIB = 4, PICTURES_LIMIT_MIB = 16 };

struct page {
    const struct contents *contents;
    GString *html;
    size_t picture_bytes;
};

static void add_element(GString *html, const char *open, const char *text, const char *close) {
    g_string_append(html, open);
    escape_html(html, text);
    g_string_append(html, close);
}

static void take_element(GString *html, const char *open, char *text, const char *close) {
    add_element(html, open, text, close);
    g_free(text);
}

static void add_lines(GString *html, const GPtrArray *lines, const char *open, const char *close) {
    for (size_t i = 0; i < lines->len; i++)
        add_element(html, open, lines->pdata[i], close);
}

/* As an image, an SVG keeps its ids to itself and is parsed only when it is shown. */
static void add_image(GString *html, const char *path, const char *type, const char *label) {
    size_t length;
    g_autoptr(GError) error = NULL;
    g_autofree char *bytes = file_read(path, IMAGE_LIMIT_MIB, &length, &error);
    if (!bytes) {
        add_element(html, "<p class=dim>Too large to show here, or gone: ", path, "</p>");
        return;
    }
    g_autofree char *encoded = g_base64_encode((const guchar *)bytes, length);
    add_element(html, "<img loading=lazy alt=\"", label, "\"");
    g_string_append_printf(html, " src=\"data:image/%s;base64,%s\">\n", type, encoded);
}

static void add_chart(const struct page *page, const struct chart *chart, const char *label) {
    if (chart->name) {
        g_autofree char *path = charts_path(page->contents->folder, chart->name, ".svg");
        add_image(page->html, path, "svg+xml", label);
    } else if (chart->why_not) {
        add_element(page->html, "<p class=dim>", chart->why_not, "</p>\n");
    }
}

static void add_overall_chart(const struct page *page, const struct chart *chart,
                              const char *title) {
    if (!chart->name && !chart->why_not)
        return;
    g_string_append_printf(page->html, "<details class=overall%s><summary>%s</summary>\n",
                           page->contents->comparison ? "" : " open", title);
    add_chart(page, chart, title);
    g_string_append(page->html, "</details>\n");
}

static void add_pictures(struct page *page, const struct judged_case *judged) {
    g_autoptr(GPtrArray) paths = pictures_of_case(page->contents->folder, judged);
    size_t start = page->html->len;
    for (size_t i = 0; i < paths->len && page->picture_bytes >> 20 < PICTURES_LIMIT_MIB; i++) {
        g_autofree char *name = g_path_get_basename(paths->pdata[i]);
        g_string_append(page->html, "<figure>");
        add_image(page->html, paths->pdata[i], "png", name);
        add_element(page->html, "<figcaption class=dim>", name, "</figcaption></figure>\n");
    }
    page->picture_bytes += page->html->len - start;
}

static void add_measurements(GString *html, const struct case_result *result) {
    g_autofree char *time = figures_time(result), *interval = figures_time_interval(result);
    g_autofree char *throughput = figures_throughput(result), *details = figures_details(result);
    if (!time)
        return;
    g_string_append_printf(html, "<p class=dim>%s over %u round%s", time, result->rounds->len,
                           plural(result->rounds->len));
    if (interval)
        add_element(html, figures_time_is_range(result) ? ", range " : ", 95% interval ",
                    g_strchomp(g_strdelimit(interval, "*", ' ')), "");
    add_element(html, throughput ? " · " : "", throughput, "");
    add_element(html, details ? " · " : "", details, "</p>\n");
}

static void add_explanation(struct page *page, const struct judged_case *judged) {
    GString *html = page->html;
    if (*judged->reason && judged->status == EXIT_PASSED)
        add_element(html, "<p>", judged->reason, "</p>\n");
    if (judged->excuse)
        add_element(html, "<p>Allowed: ", judged->excuse, "</p>\n");
    add_lines(html, judged->clues, "<p>• ", "</p>\n");
    if (judged->rerun)
        add_element(html, "<p>Rerun: <code>", judged->rerun, "</code></p>\n");
    add_measurements(html, judged->candidate);
    add_pictures(page, judged);
}

static void add_changes(GString *html, const struct history_series *series, const GArray *changes) {
    for (size_t i = 0; i < changes->len; i++)
        take_element(html, "<p class=dim>History: ",
                     contents_describe_change(series, history_change(changes, i)), "</p>\n");
}

static void add_case_cells(GString *html, const struct judged_case *judged) {
    take_element(html, "<span class=verdict>", figures_verdict(judged), "</span>");
    take_element(html, "<span>", figures_change(judged), "</span>");
    take_element(html, "<span>", figures_time(judged->base), "</span>");
    take_element(html, "<span>", figures_time(judged->candidate), "</span>");
}

static void add_series_cells(GString *html, const struct history_series *series) {
    const GArray *changes = series->steps->len ? series->steps : series->creeps;
    const char *finding = series->steps->len ? "step" : series->creeps->len ? "creep" : "no step";
    add_element(html, "<span class=verdict>", finding, "</span>");
    take_element(html, "<span>",
                 changes->len
                     ? contents_describe_change(series, history_change(changes, changes->len - 1))
                     : NULL,
                 "</span>");
    take_element(html, "<span>", text_duration(history_point(series, 0)->median_ns), "</span>");
    take_element(html, "<span>",
                 text_duration(history_point(series, series->points->len - 1)->median_ns),
                 "</span>");
}

static void add_row(struct page *page, size_t index) {
    static const char *const tones[TONES] = {"", " good", " doubt", " bad"};
    const struct row *row = &page->contents->rows[index];
    enum tone tone = row->judged ? figures_tone(row->judged) : TONE_PLAIN;
    GString *html = page->html;
    g_string_append_printf(html, "<details class=\"case%s\"%s><summary>", tones[tone],
                           tone == TONE_BAD && index == 0 ? " open" : "");
    add_element(html, "<span class=name>", row->name, "</span>");
    if (row->judged)
        add_case_cells(html, row->judged);
    else
        add_series_cells(html, row->series);
    take_element(html, "<span class=sparkline>", contents_sparkline(page->contents, row),
                 "</span>");
    if (tone == TONE_BAD) /* in sight even while the row is closed */
        add_element(html, "<span class=reason>", row->judged->reason, "</span>");
    g_string_append(html, "</summary>\n<div>");
    if (row->judged)
        add_explanation(page, row->judged);
    add_chart(page, &row->rounds, "Base and new, round by round");
    add_chart(page, &row->trend, "Trend over commits");
    if (row->series) {
        add_changes(html, row->series, row->series->steps);
        add_changes(html, row->series, row->series->creeps);
    }
    g_string_append(html, "</div></details>\n");
}

static void add_table(struct page *page) {
    g_string_append(page->html,
                    "<form hidden><input id=filter type=search placeholder='Filter by name' "
                    "aria-label='Filter by name'>\n<select id=verdict aria-label=Verdict>"
                    "<option value=''>any verdict</select><output id=shown></output></form>\n"
                    "<main id=cases><div class=titles><span>Case</span>");
    g_string_append(page->html, page->contents->comparison
                                    ? "<span>Verdict</span><span>Change, 95% interval</span>"
                                      "<span>Base</span><span>New</span>"
                                    : "<span>Finding</span><span>Latest change</span>"
                                      "<span>First</span><span>Latest</span>");
    g_string_append(page->html, "<span>Trend</span></div>\n");
    for (size_t i = 0; i < page->contents->row_count; i++)
        add_row(page, i);
    g_string_append(page->html, "</main>\n");
}

static void open_verdict(GString *html, const struct comparison *comparison) {
    static const char *const tones[] = {"good", "bad", "doubt", "bad"};
    if (comparison->gate_edits->len) {
        g_string_append(html, "<section id=edits class=doubt><h2>Edits to the gate</h2><ul>\n");
        add_lines(html, comparison->gate_edits, "<li>", "</li>\n");
        g_string_append(html, "</ul></section>\n");
    }
    g_string_append_printf(html, "<header class=%s>", tones[comparison->status]);
    add_element(html, "<h1>", comparison->summary, "</h1>\n");
    add_lines(html, comparison->notes, "<p>", "</p>\n");
}

static void add_header(GString *html, const struct contents *contents) {
    g_autofree char *provenance = contents_provenance(contents);
    if (contents->comparison)
        open_verdict(html, contents->comparison);
    else
        g_string_append_printf(html, "<header><h1>History of %zu case%s over %u run%s</h1>\n",
                               contents->row_count, plural(contents->row_count),
                               contents->history->runs->len, plural(contents->history->runs->len));
    g_string_append(html, "<p class=dim>kernelgate");
    if (contents->comparison)
        g_string_append_printf(html, " · exit status %d", contents->comparison->status);
    add_element(html, provenance ? " · " : "", provenance, "</p>\n");
    add_lines(html, contents->notes, "<p class=dim>", "</p>\n");
    g_string_append(html, "</header>\n");
}

void page_render(const struct contents *contents, GString *output) {
    struct page page = {contents, output, 0};
    g_string_append(output, page_head);
    add_header(output, contents);
    add_overall_chart(&page, &contents->changes, "Change of each case");
    add_overall_chart(&page, &contents->overview, "All trends");
    add_overall_chart(&page, &contents->limits, "Share of the device's limits");
    if (contents->row_count)
        add_table(&page);
    g_string_append(output, "</body>\n</html>\n");
}
