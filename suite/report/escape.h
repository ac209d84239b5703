/* Users' names and messages as text in each format. Control characters become escapes such as \n,
 * except that the formats read by programs keep line breaks. */
#ifndef REPORT_ESCAPE_H
#define REPORT_ESCAPE_H

#include <glib.h>

/* Printable, and at most `most` characters: an ellipsis replaces the middle. The caller frees it.
 */
char *escape_shortened(const char *text, size_t most);

/* Both serve between tags and in quoted attributes. Null is empty. */
void escape_html(GString *output, const char *text);
void escape_xml(GString *output, const char *text);

/* One field, which a spreadsheet does not take for a formula. Null is empty. */
void escape_csv(GString *output, const char *text);

/* A code span, inside which GitHub and GitLab mention nobody and link nothing. */
void escape_markdown_code(GString *output, const char *text);
/* A sentence, with code spans around the words that Markdown would act on. Not for tables.
 * Each of `names`, which may be null, is one span, whatever spaces and brackets it holds. */
void escape_markdown_prose(GString *output, const char *text, const GPtrArray *names);

/* A string constant for a terminal in `noenhanced` mode. */
void escape_gnuplot(GString *output, const char *text);

#endif
