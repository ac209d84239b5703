#include "report/html.h"

#include "explain/assembly.h"
#include "report/charts.h"
#include "report/escape.h"
#include "report/names.h"
#include "report/pictures.h"
#include "util/files.h"

enum { IMAGE_LIMIT_MIB = 4 };
/* For the charts of all that does not fail the run. */
enum { MOST_SPARE_BYTES = 1000000 };
/* As in page.css. */
#define SMALL_SCREEN "(max-width: 40rem)"

void html_add(GString *html, const char *open, const char *text, const char *close) {
    g_string_append(html, open);
    escape_html(html, text);
    g_string_append(html, close);
}

void html_take(GString *html, const char *open, char *text, const char *close) {
    html_add(html, open, text, close);
    g_free(text);
}

void html_add_lines(GString *html, const GPtrArray *lines, const char *open, const char *close) {
    for (size_t i = 0; i < lines->len; i++)
        html_add(html, open, lines->pdata[i], close);
}

void html_add_prose(GString *html, const char *open, const char *text, const char *close) {
    g_autofree char *local = pictures_from_report(text);
    const char *diff = assembly_diff_named(local);
    g_autofree char *before = g_strndup(local, diff ? (size_t)(diff - local) : strlen(local));
    html_add(html, open, before, "");
    if (diff) {
        html_add(html, "<a href=\"", diff, "\">");
        html_add(html, "", diff, "</a>");
    }
    g_string_append(html, close);
}

void html_add_case_link(GString *html, const char *name, const char *label) {
    g_autofree char *fragment = name_fragment(name);
    html_add(html, "<a href=\"", fragment, "\">");
    html_add(html, "", label, "</a>");
}

bool html_embed(GString *html, const char *attribute, const char *path, const char *type) {
    size_t length;
    g_autoptr(GError) error = NULL;
    g_autofree char *bytes = file_read(path, IMAGE_LIMIT_MIB, &length, &error);
    if (!bytes)
        return false;
    g_autofree char *encoded = g_base64_encode((const guchar *)bytes, length);
    g_string_append_printf(html, " %s=\"data:image/%s;base64,%s\"", attribute, type, encoded);
    return true;
}

/* As an image, an SVG keeps its ids to itself and is parsed only when it is shown. */
static void add_drawing(const struct page *page, const struct chart *chart, const char *label) {
    GString *html = page->html;
    g_autofree char *wide = charts_path(page->contents->folder, chart->name, ".svg");
    g_autofree char *narrow = charts_narrow_path(page->contents->folder, chart->name);
    size_t start = html->len;
    g_string_append(html, "<picture>");
    if (chart->has_narrow) {
        g_string_append(html, "<source media=\"" SMALL_SCREEN "\"");
        html_embed(html, "srcset", narrow, "svg+xml");
        g_string_append_c(html, '>');
    }
    html_add(html, "<img loading=lazy alt=\"", label, "\"");
    if (html_embed(html, "src", wide, "svg+xml"))
        g_string_append(html, "></picture>\n");
    else
        html_add(g_string_truncate(html, start),
                 "<p class=dim>Too large to show here, or gone: ", wide, "</p>\n");
}

static void refer_to_drawing(GString *html, const struct chart *chart, const char *label) {
    html_add(html, "<picture><img loading=lazy alt=\"", label, "");
    g_string_append_printf(html,
                           ": not inside this page, but in the report's folder\" "
                           "src=\"" CHARTS_FOLDER "/%s.svg\"></picture>\n",
                           chart->name);
}

static void add_spare_drawing(struct page *page, const struct chart *chart, const char *label) {
    size_t start = page->html->len;
    add_drawing(page, chart, label);
    size_t bytes = page->html->len - start;
    if (page->spare_chart_bytes + bytes <= MOST_SPARE_BYTES)
        page->spare_chart_bytes += bytes;
    else
        refer_to_drawing(g_string_truncate(page->html, start), chart, label);
}

void html_add_chart(struct page *page, const struct chart *chart, const char *label) {
    if (chart->name && chart->is_drawn && chart->is_spare)
        add_spare_drawing(page, chart, label);
    else if (chart->name && chart->is_drawn)
        add_drawing(page, chart, label);
    else if (chart->why_not)
        html_add(page->html, "<p class=dim>", chart->why_not, "</p>\n");
}
