/* The grammar is a few regular expressions. GKeyFile merges repeated sections, knows no line
 * numbers and refuses brackets in a name; inih cuts names and lines short. */
#include "config/ini.h"

#include "util/files.h"

#include <string.h>

#define DOUBLE_QUOTED "\"(?:[^\"\\\\]++|\\\\.)*+\""
#define SINGLE_QUOTED "'[^']*+'"
#define OUTSIDE(single_quoted, pattern)                                                            \
    "(?:\\\\[^\n]|" DOUBLE_QUOTED "|" single_quoted ")(*SKIP)(*FAIL)|" pattern
#define IN_COMMAND(pattern) OUTSIDE(SINGLE_QUOTED, pattern)
/* A case's name may hold an apostrophe. */
#define IN_WORDS(pattern) OUTSIDE("(?<![^ \t\n/])" SINGLE_QUOTED, pattern)
#define COMMENT(starts) "(?<=[ \t\n])[" starts "][^\n]*+"
/* In a command, a # is the shell's to read, unless it would hide the lines that follow. */
#define COMMENT_BEFORE_MORE COMMENT("#") "(?=\n)"
#define BACKSLASH_AT_END "(?<!\\\\)(?:\\\\\\\\)*+\\\\\\z"

static const GRegexCompileFlags BYTES = G_REGEX_RAW | G_REGEX_DOTALL;

struct syntax {
    const char *comment;
    const char *goes_on; /* matches a line that asks for the next one */
    bool is_command;
};

static const struct syntax WORDS = {IN_WORDS(COMMENT(";#")), "^[^;#]*" BACKSLASH_AT_END, false};
static const struct syntax PROSE = {COMMENT(";"), "[ \t]\\\\\\z", false};
static const struct syntax COMMAND = {IN_COMMAND(COMMENT(";") "|" COMMENT_BEFORE_MORE),
                                      BACKSLASH_AT_END, true};
static const struct syntax PROGRAM_COMMAND = {IN_COMMAND(COMMENT_BEFORE_MORE), BACKSLASH_AT_END,
                                              true};

struct reading {
    char **lines;
    int next;
    int place; /* the line that an error names */
    char *section;
    GHashTable *keys; /* of this section */
    ini_visitor *visit;
    void *data;
};

static bool matches(const char *pattern, const char *text) {
    return g_regex_match_simple(pattern, text, BYTES, 0);
}

static char *replaced(const char *pattern, const char *text, const char *replacement) {
    g_autoptr(GRegex) regex = g_regex_new(pattern, BYTES, 0, NULL);
    return g_regex_replace_literal(regex, text, -1, 0, replacement, 0, NULL);
}

static size_t indent_of(const char *line) {
    return strspn(line, " \t\f\v");
}

static bool is_comment(const char *line) {
    return line[indent_of(line)] == '#' || line[indent_of(line)] == ';';
}

static const struct syntax *syntax_of(const char *section, const char *key) {
    if (g_strv_contains((const char *const[]){"trace", "exec", "build", NULL}, key))
        return matches("(?i)^program[ \t]", section) ? &PROGRAM_COMMAND : &COMMAND;
    return g_str_equal(key, "reason") ? &PROSE : &WORDS;
}

static const char *take_line(struct reading *reading, GError **error) {
    const char *line = g_strchomp(reading->lines[reading->next++]);
    if (g_utf8_validate(line, -1, NULL))
        return line + indent_of(line);
    reading->place = reading->next;
    error_set(error, "not UTF-8; save the file as UTF-8");
    return NULL;
}

/* Null at the end of the text. */
static const char *peek_past_comments(struct reading *reading) {
    while (reading->lines[reading->next] && is_comment(reading->lines[reading->next]))
        reading->next++;
    return reading->lines[reading->next];
}

/* Keys and sections may be indented too, so a line that reads as one continues nothing. */
static bool hangs_below(const char *line, size_t key_indent) {
    size_t indent = indent_of(line);
    return indent > key_indent && line[indent] &&
           !matches("^(\\[|[A-Za-z_][-A-Za-z_]*+[ \t]*+(=|:(?!//)))", line + indent);
}

/* A value's lines, with newlines between them and without the backslashes that join them. */
static char *take_lines(struct reading *reading, const char *line, size_t key_indent,
                        const struct syntax *syntax, GError **error) {
    g_autoptr(GString) value = g_string_new(NULL);
    for (; line; line = take_line(reading, error)) {
        bool goes_on = matches(syntax->goes_on, line);
        g_string_append_len(value, line, (gssize)strlen(line) - goes_on);
        const char *next = peek_past_comments(reading);
        if (!next || !(goes_on || hangs_below(next, key_indent)))
            return g_strdup(value->str);
        g_string_append_c(value, '\n');
    }
    return NULL;
}

static bool is_one_quoted_string(const char *text) {
    return matches("^(" DOUBLE_QUOTED "|" SINGLE_QUOTED ")\\z", text);
}

static char *value_of(const char *lines, const struct syntax *syntax) {
    g_autofree char *bare = replaced(syntax->comment, lines, "");
    g_autofree char *value = g_strstrip(replaced("[ \t]++(*SKIP)\n++|\n++", bare, " "));
    return syntax->is_command && is_one_quoted_string(value) ? g_shell_unquote(value, NULL)
                                                             : g_steal_pointer(&value);
}

static bool take_pair(struct reading *reading, const char *line, size_t indent, GError **error) {
    size_t length = strcspn(line, "=:;#");
    if (line[length] != '=' && line[length] != ':')
        return FAIL(error, "write key = value, or start a comment with #; to continue a value, "
                           "end the line above with a backslash");
    g_autofree char *name = g_strchomp(g_strndup(line, length));
    char *key = g_ascii_strdown(name, -1);
    if (!g_hash_table_add(reading->keys, key))
        return FAIL(error, "'%s' is given twice in this section; keep one", name);
    if (!reading->section)
        return FAIL(error, "'%s' stands before any [section]; move it under one", name);
    const struct syntax *syntax = syntax_of(reading->section, key);
    g_autofree char *lines = take_lines(reading, line + length + 1, indent, syntax, error);
    g_autofree char *value = lines ? value_of(lines, syntax) : NULL;
    return value && reading->visit(reading->data, reading->section, key, value, error);
}

static bool enter_section(struct reading *reading, const char *line, GError **error) {
    g_autoptr(GRegex) header = g_regex_new("^\\[\\s*(.+?)\\s*\\]\\s*([;#].*)?$", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(header, line, 0, &match))
        return FAIL(error, "write a section as [name], on a line of its own");
    g_free(reading->section);
    reading->section = g_match_info_fetch(match, 1);
    g_hash_table_remove_all(reading->keys);
    return reading->visit(reading->data, reading->section, NULL, NULL, error);
}

static bool take_entry(struct reading *reading, GError **error) {
    size_t indent = indent_of(reading->lines[reading->next]);
    reading->place = reading->next + 1;
    const char *line = take_line(reading, error);
    if (!line || !*line)
        return line;
    return *line == '[' ? enter_section(reading, line, error)
                        : take_pair(reading, line, indent, error);
}

bool ini_visit_text(const char *name, const char *text, ini_visitor *visit, void *data,
                    GError **error) {
    g_auto(GStrv) lines =
        g_regex_split_simple("\r\n|\n|\r", skip_byte_order_mark(text), G_REGEX_RAW, 0);
    g_autoptr(GHashTable) keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct reading reading = {.lines = lines, .keys = keys, .visit = visit, .data = data};
    bool is_sound = true;
    while (is_sound && peek_past_comments(&reading))
        is_sound = take_entry(&reading, error);
    g_free(reading.section);
    if (!is_sound)
        g_prefix_error(error, "%s: line %d: ", name, reading.place);
    return is_sound;
}

bool ini_visit_file(const char *path, ini_visitor *visit, void *data, GError **error) {
    g_autofree char *text = file_read_text(path, INI_LIMIT_MIB, error);
    return text && ini_visit_text(path, text, visit, data, error);
}

char *ini_word(const char *value) {
    char *word = g_strstrip(replaced(IN_WORDS("[;#].*"), value, ""));
    size_t length = strlen(word);
    if (length >= 2 && strchr("\"'", word[0]) && word[length - 1] == word[0]) {
        memmove(word, word + 1, length - 2);
        word[length - 2] = '\0';
    }
    return word;
}
