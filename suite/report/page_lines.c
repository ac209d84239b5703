/* A finding's source lines, with what each cost before and after. */
#include "explain/lines.h"
#include "report/html.h"

static void add_line(GString *html, const struct source_line *line) {
    bool has_cost = line->before || line->after;
    html_take(html, "<tr><th><span class=place>",
              g_strdup_printf("%s:%d", line->file, line->number), "</span>");
    if (line->within)
        html_add(html, " <span class=dim>in ", line->within, "</span>");
    if (line->code)
        html_add(html, "<pre>", line->code, "</pre>");
    html_add(html, line->is_measured ? "<p><b>" : "<p>likely <b>", line->cause, "</b>");
    if (has_cost && line->counted)
        html_add(html, " <span class=dim>(", line->counted, ")</span>");
    html_take(html, "</p><td>", has_cost ? line_amount(line->unit, line->before) : NULL, "");
    html_take(html, "<td>", has_cost ? line_amount(line->unit, line->after) : NULL, "");
    html_take(html, "<td>", line->share ? g_strdup_printf("%.0f%%", 100 * line->share) : NULL,
              "\n");
}

void page_add_source_lines(GString *html, const GArray *lines) {
    bool has_cost = false, has_share = false;
    if (!lines)
        return;
    ARRAY_FOREACH (struct source_line, line, lines) {
        has_cost |= line->before || line->after;
        has_share |= line->share > 0;
    }
    g_string_append_printf(html, "<table class=lines><tr><th>Source line<th>%s<th>%s<th>%s\n",
                           has_cost ? "Base" : "", has_cost ? "New" : "", has_share ? "Share" : "");
    ARRAY_FOREACH (struct source_line, line, lines)
        add_line(html, line);
    g_string_append(html, "</table>\n");
}
