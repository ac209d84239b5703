#include "config/ini.h"

#include "util/files.h"

#include <ini.h>
#include <string.h>

struct reading {
    char **lines;
    int line;
    char *section;
    GHashTable *keys; /* of this section */
    ini_visitor *visit;
    void *data;
    GError *error;
};

/* Not left to inih, which cuts a name at 49 bytes or its first bracket and skips empty sections. */
static bool enter_section(struct reading *reading, const char *line) {
    g_autoptr(GRegex) header = g_regex_new("^\\[\\s*(.+?)\\s*\\]\\s*([;#].*)?$", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(header, line, 0, &match))
        return FAIL(&reading->error, "write a section as [name], on a line of its own");
    g_free(reading->section);
    reading->section = g_match_info_fetch(match, 1);
    g_hash_table_remove_all(reading->keys);
    return reading->visit(reading->data, reading->section, NULL, NULL, &reading->error);
}

static char *next_line(char *buffer, int size, void *stream) {
    struct reading *reading = stream;
    if (reading->error || !reading->lines[reading->line])
        return NULL;
    const char *line =
        g_strstrip(reading->lines[reading->line++]); /* indenting continues nothing */
    bool has_key = *line && !strchr("[;#", *line);
    if (*line != ';' && *line != '#' && !g_utf8_validate(line, -1, NULL))
        error_set(&reading->error, "not UTF-8; save the file as UTF-8");
    else if (*line == '[')
        enter_section(reading, line);
    if (g_strlcpy(buffer, has_key ? line : "", size) >= (size_t)size - 1 && !reading->error)
        error_set(&reading->error, "longer than the limit of %d bytes; shorten it", size - 2);
    return reading->error ? NULL : buffer;
}

static int take_pair(void *user, G_GNUC_UNUSED const char *section, const char *name,
                     const char *value) {
    struct reading *reading = user;
    char *key = g_ascii_strdown(name, -1);
    if (!g_hash_table_add(reading->keys, key))
        error_set(&reading->error, "'%s' is given twice in this section; keep one", name);
    else if (!reading->section)
        error_set(&reading->error, "'%s' stands before any [section]; move it under one", name);
    else
        reading->visit(reading->data, reading->section, key, value, &reading->error);
    return true;
}

bool ini_visit_text(const char *name, const char *text, ini_visitor *visit, void *data,
                    GError **error) {
    g_auto(GStrv) lines =
        g_regex_split_simple("\r\n|\n|\r", skip_byte_order_mark(text), G_REGEX_RAW, 0);
    g_autoptr(GHashTable) keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct reading reading = {.lines = lines, .keys = keys, .visit = visit, .data = data};
    int malformed = ini_parse_stream(next_line, &reading, take_pair, &reading);
    g_autoptr(GError) flaw = reading.error;
    g_free(reading.section);
    if (malformed)
        return FAIL(error, "%s: line %d: write key = value, or start a comment with #", name,
                    malformed);
    return !flaw || FAIL(error, "%s: line %d: %s", name, reading.line, flaw->message);
}

bool ini_visit_file(const char *path, ini_visitor *visit, void *data, GError **error) {
    g_autofree char *text = file_read_text(path, INI_LIMIT_MIB, error);
    return text && ini_visit_text(path, text, visit, data, error);
}

char *ini_word(const char *value) {
    char *word = g_strstrip(g_strndup(value, strcspn(value, "#;")));
    size_t length = strlen(word);
    if (length >= 2 && strchr("\"'", word[0]) && word[length - 1] == word[0]) {
        memmove(word, word + 1, length - 2);
        word[length - 2] = '\0';
    }
    return word;
}
