#include "report/escape.h"

#include "util/text.h"

#include <string.h>

enum { LONGEST_MARKDOWN = 1000 };

char *escape_shortened(const char *text, size_t most) {
    g_autofree char *whole = text_printable(text);
    long length = g_utf8_strlen(whole, -1), half = ((long)most - 1) / 2;
    if (length <= (long)most)
        return g_steal_pointer(&whole);
    g_autofree char *start = g_utf8_substring(whole, 0, half);
    return g_strconcat(start, "…", g_utf8_offset_to_pointer(whole, length - half), NULL);
}

void escape_html(GString *output, const char *text) {
    g_autofree char *printable = text_printable(text ? text : "");
    g_autofree char *escaped = g_markup_escape_text(printable, -1);
    g_string_append(output, escaped);
}

void escape_xml(GString *output, const char *text) {
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
    for (char **line = lines; *line; line++) {
        g_string_append(output, line == lines ? "" : "&#10;");
        escape_html(output, *line);
    }
}

void escape_csv(GString *output, const char *text) {
    if (!text || !*text)
        return;
    g_autoptr(GString) field = g_string_new(strchr("=+-@", text[strspn(text, " \n")]) ? "'" : "");
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autofree char *printable = text_printable(*line);
        g_string_append_printf(field, "%s%s", line == lines ? "" : "\n", printable);
    }
    const char *quote = strpbrk(field->str, ",;\"\n") ? "\"" : "";
    g_string_replace(field, "\"", "\"\"", 0);
    g_string_append_printf(output, "%s%s%s", quote, field->str, quote);
}

void escape_markdown_code(GString *output, const char *text) {
    g_autofree char *shown = escape_shortened(text, LONGEST_MARKDOWN);
    size_t longest_run = 0;
    for (const char *at = shown; (at = strchr(at, '`')); at += strspn(at, "`"))
        longest_run = MAX(longest_run, strspn(at, "`"));
    g_autofree char *fence = g_strnfill(longest_run + 1, '`');
    /* Markdown takes one space off each end, if both have one. */
    const char *padding = longest_run || (*shown == ' ' && shown[strspn(shown, " ")]) ? " " : "";
    g_string_append_printf(output, "%s%s%s%s%s", fence, padding, shown, padding, fence);
}

static gboolean quote_word(const GMatchInfo *match, GString *output, G_GNUC_UNUSED void *data) {
    g_autofree char *word = g_match_info_fetch(match, 0);
    if (g_match_info_get_match_count(match) > 1) /* one of our own remedies, already a code span */
        g_string_append(output, word);
    else
        escape_markdown_code(output, word);
    return FALSE;
}

void escape_markdown_prose(GString *output, const char *text) {
    static GRegex *active;
    if (!active)
        active =
            g_regex_new("(?<!\\S)(`make [\\w =]+`[,.;]?)(?!\\S)"
                        "|(?<!\\S)\\S*(?:[\\\\`*_[\\]<&|~@#$]|:\\S|www\\.)\\S*"
                        "|^(?:[-+=]+|\\d+[.)]|>\\S*)(?!\\S)", /* would start a list or a quote */
                        0, 0, NULL);
    g_autofree char *shown = g_strstrip(escape_shortened(text, LONGEST_MARKDOWN));
    g_autofree char *quoted = g_regex_replace_eval(active, shown, -1, 0, 0, quote_word, NULL, NULL);
    g_string_append(output, quoted);
}

/* gnuplot runs backticks and expands macros before it reads octal escapes. Single quotes would
 * stop both, but it misreads those around text that starts with a quote. */
void escape_gnuplot(GString *output, const char *text) {
    g_autofree char *printable = text_printable(text);
    g_string_append_c(output, '"');
    for (const char *at = printable; *at; at++)
        if (g_str_has_prefix(at, "\\U+")) /* a word joiner, or gnuplot 6 shows that code point */
            g_string_append(output, "\\134\u2060");
        else if (strchr("`@\\", *at))
            g_string_append_printf(output, "\\%o", *at);
        else if (*at == '"')
            g_string_append(output, "\\\"");
        else if (g_str_has_prefix(at, "&#")) /* likewise, or SVG gets it as an entity */
            g_string_append(output, "&\u2060");
        else
            g_string_append_c(output, *at);
    g_string_append_c(output, '"');
}
