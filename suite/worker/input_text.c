#include "worker/inputs.h"

#include "util/files.h"
#include "util/text.h"

#include <string.h>

#define SPACE " \t\f\v"
#define DATA_PREFIX "@data/"

struct kg_text {
    const char *path;
    const char *rest; /* after the current line */
    size_t line_number;
    char *line, *words, *next_word;
};

static char *resolve_path(kg_run *run, const char *path) {
    if (!g_str_has_prefix(path, DATA_PREFIX))
        return g_strdup(path);
    const char *folder = g_getenv("KERNELGATE_TEST_DATA");
    if (!folder || !*folder)
        kg_skip(run, "it reads public test data, and KERNELGATE_TEST_DATA is not set");
    return g_build_filename(folder, path + strlen(DATA_PREFIX), NULL);
}

const void *input_read_file(kg_run *run, const char *param, size_t *bytes) {
    if (!*kg_string(run, param))
        return NULL;
    g_autofree char *path = resolve_path(run, kg_string(run, param));
    g_autoptr(GError) error = NULL;
    char *contents = file_read(path, INPUT_LIMIT_MIB, bytes, &error);
    if (!contents)
        kg_reject(run, "%s", error->message);
    if (*bytes == 0)
        kg_reject(run, "%s: the file is empty; name one with data in it", path);
    kg_defer(run, g_free, contents);
    g_autofree char *hash =
        g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)contents, *bytes);
    json_object_set_new(case_of(run)->file_hashes, param, json_stringn(hash, 16));
    return contents;
}

static void text_free(void *data) {
    kg_text *text = data;
    g_free(text->line);
    g_free(text->words);
    g_free(text);
}

kg_text *input_open_text(kg_run *run, const char *param) {
    size_t bytes;
    const char *contents = input_read_file(run, param, &bytes);
    if (!contents)
        return NULL;
    if (strlen(contents) < bytes)
        kg_reject(run, "%s: holds NUL bytes, as binary files and UTF-16 do; save it as UTF-8 text",
                  kg_string(run, param));
    kg_text *text = g_new0(kg_text, 1);
    text->path = kg_string(run, param);
    text->rest = skip_byte_order_mark(contents);
    kg_defer(run, text_free, text);
    return text;
}

const char *input_next_line(G_GNUC_UNUSED kg_run *run, kg_text *text) {
    g_clear_pointer(&text->line, g_free);
    g_clear_pointer(&text->words, g_free);
    while (*text->rest && !text->line) {
        const char *start = text->rest, *end = start + strcspn(start, "\r\n");
        text->rest = end + (end[0] == '\r' && end[1] == '\n' ? 2 : *end != '\0');
        text->line_number++;
        size_t length = strcspn(start, "#\r\n");
        if (strspn(start, SPACE) < length)
            text->line = g_strchomp(g_strndup(start, length));
    }
    text->next_word = text->words = g_strdup(text->line);
    return text->line;
}

const char *input_next_word(kg_run *run, kg_text *text, bool cross_lines) {
    bool line_is_done = !text->next_word || !*text->next_word;
    if (line_is_done && !(cross_lines && input_next_line(run, text)))
        return NULL;
    char *word = text->next_word + strspn(text->next_word, SPACE);
    text->next_word = word + strcspn(word, SPACE);
    if (*text->next_word)
        *text->next_word++ = '\0';
    return word;
}

void input_reject_line(kg_run *run, kg_text *text, const char *format, va_list arguments) {
    kg_reject(run, "%s: line %zu: %s", text->path, text->line_number,
              g_strdup_vprintf(format, arguments));
}

static void require_word(kg_run *run, kg_text *text, const char *word, const char *what) {
    if (!word)
        kg_reject_line(run, text, "the %s ends before %s; is it truncated?",
                       text->line ? "line" : "file", what);
}

double input_parse_real(kg_run *run, kg_text *text, const char *word, const char *what) {
    require_word(run, text, word, what);
    g_autofree char *trimmed = g_strstrip(g_strdup(word));
    double value;
    if (!text_to_real(trimmed, &value))
        kg_reject_line(run, text, "%s must be a finite number such as -1.5, not '%.40s'", what,
                       word);
    return value;
}

int64_t input_parse_int(kg_run *run, kg_text *text, const char *word, const char *what, int64_t low,
                        int64_t high) {
    require_word(run, text, word, what);
    g_autofree char *trimmed = g_strstrip(g_strdup(word));
    gint64 value;
    if (low > high || !g_ascii_string_to_signed(trimmed, 10, low, high, &value, NULL))
        kg_reject_line(run, text,
                       "%s must be a whole number from %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT
                       ", not '%.40s'",
                       what, low, high, word);
    return value;
}
