/* What the parts of index.html share. `open` and `close` are markup, and all else is text. */
#ifndef REPORT_HTML_H
#define REPORT_HTML_H

#include "report/case_tree.h"

#define SEPARATOR " · "

struct page {
    const struct contents *contents;
    GString *html;
    const struct case_tree *tree; /* while a comparison's rows are being added */
    size_t picture_bytes, spare_chart_bytes;
};

void html_add(GString *html, const char *open, const char *text, const char *close);
/* Frees the text. */
void html_take(GString *html, const char *open, char *text, const char *close);
void html_add_lines(GString *html, const GPtrArray *lines, const char *open, const char *close);

/* As html_add, with links to the report's files that the text names. */
void html_add_prose(GString *html, const char *open, const char *text, const char *close);
void html_add_case_link(GString *html, const char *name, const char *label);

/* Appends ` attribute="data:..."` with a file's contents. False if it is gone, or too large. */
bool html_embed(GString *html, const char *attribute, const char *path, const char *type);

/* The chart, or why there is none. */
void html_add_chart(struct page *page, const struct chart *chart, const char *label);

/* page_rows.c */
void page_add_rows(struct page *page);
/* page_details.c */
void page_add_details(struct page *page, const struct branch *branch);
void page_add_shifts(GString *html, const struct history_series *series, const char *start,
                     const char *end);
/* page_lines.c */
void page_add_source_lines(GString *html, const GArray *lines);
/* page_pictures.c */
void page_add_pictures(struct page *page, const struct judged_case *judged);

#endif
