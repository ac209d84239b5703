/* index.html: one file, with its style, script, charts and pictures inside. */
#include "report/figures.h"
#include "report/html.h"
#include "report/machines.h"
#include "report/rerun.h"
#include "util/text.h"

__asm__(".pushsection .rodata\n"
        "page_style: .incbin \"suite/report/page.css\"\n"
        ".byte 0\n"
        "page_script: .incbin \"suite/report/page.js\"\n"
        ".byte 0\n"
        ".popsection");
extern const char page_style[] __attribute__((visibility("hidden")));
extern const char page_script[] __attribute__((visibility("hidden")));

enum { MOST_LOSSES_NAMED = 5 };

static void add_head(GString *html, const struct contents *contents) {
    g_autofree char *provenance = contents_provenance(contents);
    g_string_append(html,
                    "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                    "<meta name=generator content=kernelgate>\n"
                    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n");
    html_take(html, "<title>",
              contents->comparison ? machines_headline(contents->comparison)
                                   : contents_history_headline(contents),
              "");
    html_add(html, provenance ? SEPARATOR : "", provenance, SEPARATOR "kernelgate</title>\n");
    g_string_append_printf(html,
                           "<link rel=\"icon\" href=\"data:,\">\n"
                           "<style>\n%s</style>\n<script>\n%s</script>\n</head>\n<body>\n"
                           "<p id=missing class=doubt role=alert hidden></p>\n",
                           page_style, page_script);
}

/* The machines and their chart come before the rows, so what got worse is named ahead of them. */
static void add_losses(GString *html, const struct comparison *comparison) {
    size_t count = 0;
    for (size_t i = 0; i < comparison->cases->len; i++) {
        const struct judged_case *judged = comparison_case(comparison, i);
        if (!verdict_is_loss(judged->verdict) || judged->repeats || count++ >= MOST_LOSSES_NAMED)
            continue;
        g_string_append(html, count == 1 ? "<p id=losses class=bad><b>Worse:</b> " : ", ");
        html_add_case_link(html, judged->name, judged->name);
        html_take(html, " ", figures_change_size(judged, judged->lead), "");
    }
    if (count > MOST_LOSSES_NAMED)
        g_string_append_printf(html, " and %zu more", count - MOST_LOSSES_NAMED);
    g_string_append(html, count ? "</p>\n" : "");
}

static void add_machines(GString *html, const struct comparison *comparison) {
    g_autoptr(GPtrArray) rows = machines_compare(comparison);
    if (!rows->len)
        return;
    g_string_append(html, "<table id=machines><tr><td><th>Old<th>New<th>Ratio\n");
    for (size_t i = 0; i < rows->len; i++) {
        const struct machine_row *row = rows->pdata[i];
        html_add(html, row->differs ? "<tr class=differs><th>" : "<tr><th>", row->label, "");
        html_add(html, "<td>", row->old, "");
        html_add(html, "<td>", row->new, "");
        html_add(html, "<td>", row->ratio, "\n");
    }
    g_string_append(html, "</table>\n");
}

static void add_creep(GString *html, const struct contents *contents) {
    g_autoptr(GPtrArray) lines = contents_list_creep(contents);
    html_add_lines(html, lines, "<p class=creep>", "</p>\n");
}

static void open_verdict(GString *html, const struct contents *contents) {
    static const char *const tones[] = {"good", "bad", "doubt", "bad"};
    const struct comparison *comparison = contents->comparison;
    g_autofree char *remark = machines_remark(comparison);
    if (comparison->gate_edits->len) {
        g_string_append(html, "<section id=edits class=doubt><h2>Edits to the gate</h2><ul>\n");
        html_add_lines(html, comparison->gate_edits, "<li>", "</li>\n");
        g_string_append(html, "</ul></section>\n");
    }
    g_string_append_printf(html, "<header class=%s>",
                           machines_lead(comparison) ? "plain" : tones[comparison->status]);
    html_take(html, "<h1>", machines_headline(comparison), "</h1>\n");
    if (machines_lead(comparison))
        add_losses(html, comparison);
    add_machines(html, comparison);
    if (remark)
        html_add(html, "<p id=remark>", remark, "</p>\n");
    html_add_lines(html, comparison->warnings, "<p class=warning><b>Warning:</b> ", "</p>\n");
    html_add_lines(html, comparison->notes, "<p>", "</p>\n");
    add_creep(html, contents);
}

static void add_rerun(GString *html, const struct comparison *comparison) {
    g_autofree char *command = rerun_command(comparison);
    if (command)
        html_add(html, "<div id=rerun><span>Rerun</span><code tabindex=0>", command,
                 "</code><button hidden aria-live=polite>Copy</button></div>\n");
}

static void add_header(GString *html, const struct contents *contents) {
    const struct comparison *comparison = contents->comparison;
    g_autofree char *provenance = contents_provenance(contents);
    if (comparison)
        open_verdict(html, contents);
    else
        html_take(html, "<header><h1>", contents_history_headline(contents), "</h1>\n");
    g_string_append(html, "<p class=\"dim origin\">kernelgate");
    if (comparison && !comparison->any_device)
        g_string_append_printf(html, " · exit status %d", comparison->status);
    html_add(html, provenance ? " · " : "", provenance, "</p>\n");
    html_add_lines(html, contents->notes, "<p class=dim>", "</p>\n");
    if (comparison && !machines_lead(comparison))
        add_rerun(html, comparison);
    g_string_append(html, "</header>\n");
}

static void add_overall_chart(struct page *page, const struct chart *chart, const char *title,
                              bool is_open) {
    if (!chart->name && !chart->why_not)
        return;
    g_string_append_printf(page->html, "<details class=overall%s><summary>%s</summary>\n",
                           is_open && chart->name ? " open" : "", title);
    html_add_chart(page, chart, title);
    g_string_append(page->html, "</details>\n");
}

/* The cases come before the charts, unless the machine is the question. */
void page_render(const struct contents *contents, GString *output) {
    const struct comparison *comparison = contents->comparison;
    struct page page = {contents, .html = output};
    bool speedups_lead = comparison && machines_lead(comparison);
    add_head(output, contents);
    add_header(output, contents);
    if (speedups_lead)
        add_overall_chart(&page, &contents->speedups, "Speed-up of each case", true);
    if (contents->row_count)
        page_add_rows(&page);
    if (!speedups_lead)
        add_overall_chart(&page, &contents->speedups, "Speed-up of each case", false);
    add_overall_chart(&page, &contents->changes, "Change of each case",
                      comparison && comparison->status == EXIT_PASSED && !speedups_lead);
    add_overall_chart(&page, &contents->overview, "All trends", !comparison);
    add_overall_chart(&page, &contents->limits, "Share of the device's limits", false);
    g_string_append(output, "</body>\n</html>\n");
}
