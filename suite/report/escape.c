#include "report/escape.h"

#include "util/text.h"

#include <string.h>

enum { LONGEST_MARKDOWN = 1000, LONGEST_CLUE = 4000 };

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

/* After the bracket that closes the one at `at`, or null. */
static const char *skip_brackets(const char *at) {
    char open = *at, close = open == '<' ? '>' : ')';
    for (int depth = 0; *at; at++) {
        depth += (*at == open) - (*at == close && (close == ')' || at[-1] != '-'));
        if (!depth)
            return at + 1;
    }
    return NULL;
}

/* A C++ name is one word, with the spaces in its arguments or in "(anonymous namespace)::". */
static const char *end_of_word(const char *word) {
    const char *at = word;
    while (*at && *at != ' ') {
        const char *end = strchr("<(", *at) ? skip_brackets(at) : NULL;
        at = end && (at > word || g_str_has_prefix(end, "::")) ? end : at + 1;
    }
    return at;
}

static bool is_active(const char *word, bool is_first) {
    static GRegex *anywhere, *opening;
    if (!anywhere) {
        anywhere = g_regex_new("[\\\\`*_[\\]<&|~@#$]|:\\S|www\\.", 0, 0, NULL);
        opening = g_regex_new("^(?:[-+=]+|\\d+[.)]|>.*)$", 0, 0, NULL); /* a list or a quote */
    }
    return g_regex_match(anywhere, word, 0, NULL) ||
           (is_first && g_regex_match(opening, word, 0, NULL));
}

/* The length of one of our own remedies, which is a code span already, or 0. */
static size_t remedy_length(const char *at) {
    if (!g_regex_match_simple("^`(make|kernelgate) [\\w =/.-]+`[,.;]?(?!\\S)", at, 0, 0))
        return 0;
    const char *close = strchr(at + 1, '`');
    return close - at + strcspn(close, " ");
}

/* The length of the longest name that is a whole word at `at`, or 0. */
static size_t name_length(const char *at, const GPtrArray *names) {
    size_t longest = 0;
    for (size_t i = 0; names && i < names->len; i++) {
        size_t length = strlen(names->pdata[i]);
        if (length > longest && g_str_has_prefix(at, names->pdata[i]) &&
            g_regex_match_simple("^[:,;]?( |$)", at + length, 0, 0))
            longest = length;
    }
    return longest;
}

void escape_markdown_prose(GString *output, const char *text, const GPtrArray *names) {
    g_autofree char *shown =
        g_strstrip(escape_shortened(text, names ? LONGEST_CLUE : LONGEST_MARKDOWN));
    for (const char *at = shown, *end; *at; at = end) {
        size_t plain = *at == ' ' ? 1 : *at == '`' ? remedy_length(at) : 0;
        size_t name = plain ? 0 : name_length(at, names);
        end = plain ? at + plain : name ? at + name : end_of_word(at);
        g_autofree char *word = g_strndup(at, end - at);
        if (name || (!plain && is_active(word, at == shown)))
            escape_markdown_code(output, word);
        else
            g_string_append(output, word);
        if (name && *end && *end != ' ')
            g_string_append_c(output, *end++);
    }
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
