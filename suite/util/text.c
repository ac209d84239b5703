#include "util/text.h"

#include "util/array.h"

#include <errno.h>
#include <math.h>
#include <string.h>

char *text_printable(const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *printable = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (character == '\n')
            g_string_append(printable, "\\n");
        else if (g_unichar_iscntrl(character))
            g_string_append_printf(printable, "\\x%02x", character);
        else if (character == 0xFFFE || character == 0xFFFF) /* XML forbids them */
            g_string_append_printf(printable, "\\u%04x", character);
        else
            g_string_append_unichar(printable, character);
    }
    return g_string_free(printable, FALSE);
}

char *text_shell_word(const char *text) {
    const char *plain = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+=/.,:@%";
    return *text && !text[strspn(text, plain)] ? g_strdup(text) : g_shell_quote(text);
}

size_t text_width(const char *text) {
    size_t width = 0;
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        width += g_unichar_iszerowidth(character) ? 0 : g_unichar_iswide(character) ? 2 : 1;
    }
    return width;
}

bool text_to_real(const char *text, double *value) {
    char *end;
    *value = g_ascii_strtod(text, &end);
    return end != text && !*end && isfinite(*value) && !strpbrk(text, "xX");
}

bool text_to_int(const char *text, int64_t *value) {
    static const char suffixes[] = "KMG";
    char *end;
    errno = 0;
    *value = g_ascii_strtoll(text, &end, 10);
    if (end == text || errno)
        return false;
    if (!*end)
        return true;
    const char *suffix = strchr(suffixes, g_ascii_toupper(*end));
    return suffix && !end[1] &&
           !__builtin_mul_overflow(*value, INT64_C(1024) << 10 * (suffix - suffixes), value);
}

bool text_to_percent(const char *text, double *fraction, GError **error) {
    g_autofree char *number = g_strstrip(g_strdup(text));
    if (g_str_has_suffix(number, "%"))
        number[strlen(number) - 1] = '\0';
    double percent;
    if (strchr(number, ','))
        return FAIL(error, "'%s' has a comma; write decimals with a point, as in 2.5", text);
    if (!text_to_real(g_strchomp(number), &percent) || percent <= 0 || percent > 10000)
        return FAIL(error, "'%s' is not a percentage above 0 and up to 10000, such as 2 or 0.5%%",
                    text);
    *fraction = percent / 100;
    return true;
}

int text_time_decimals(double value) {
    return value < 9.9995 ? 3 : value < 99.995 ? 2 : value < 999.95 ? 1 : 0;
}

char *text_duration(double ns) {
    static const char *const units[] = {"ns", "µs", "ms", "s"};
    size_t unit = 0;
    for (; ns >= 999.95 && unit + 1 < G_N_ELEMENTS(units); unit++)
        ns /= 1000;
    return g_strdup_printf("%.*f %s", text_time_decimals(ns), ns, units[unit]);
}

char *text_scaled(double value, const char *unit) {
    static const char *const prefixes[] = {"", "k", "M", "G", "T", "P"};
    size_t prefix = 0;
    for (; value >= 999.5 && prefix + 1 < G_N_ELEMENTS(prefixes); prefix++)
        value /= 1000;
    bool is_symbol = g_str_has_prefix(unit, "B/") || g_str_has_prefix(unit, "FLOP");
    int decimals = value < 9.995 ? 2 : value < 99.95 ? 1 : 0;
    return g_strdup_printf("%.*f %s%s%s", decimals, value, prefixes[prefix],
                           prefix && !is_symbol ? " " : "", unit);
}

char *text_change(double fraction) {
    double percent = fraction * 100;
    return g_strdup_printf("%+.*f%%", fabs(percent) < 9.995 ? 2 : 1,
                           fabs(percent) < 0.005 ? 0 : percent);
}

void text_add_to_digest(GChecksum *hash, const char *text) {
    text = text ? text : "";
    g_checksum_update(hash, (const guchar *)text, (gssize)strlen(text) + 1);
}

char *text_short_digest(GChecksum *hash) {
    return g_strndup(g_checksum_get_string(hash), 16);
}

json_t *text_to_json(const char *text) {
    if (!text)
        return json_null();
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

GArray *interned_from_json(const json_t *list) {
    GArray *texts = json_is_array(list) ? ARRAY_NEW(const char *) : NULL;
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *text = g_intern_string(json_string_value(json_array_get(list, i)));
        if (text)
            g_array_append_val(texts, text);
    }
    return texts;
}

json_t *interned_to_json(const GArray *texts) {
    json_t *list = texts ? json_array() : NULL;
    ARRAY_FOREACH (const char *, text, texts)
        json_array_append_new(list, text_to_json(*text));
    return list;
}

const char *json_text(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

size_t text_distance(const char *one, const char *other) {
    size_t length = strlen(other);
    g_autofree size_t *row = g_new(size_t, length + 1);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *one; one++)
        for (size_t j = 0, diagonal = row[0]++; j < length; j++) {
            size_t replaced = diagonal + (g_ascii_tolower(*one) != g_ascii_tolower(other[j]));
            diagonal = row[j + 1];
            row[j + 1] = MIN(replaced, MIN(row[j], diagonal) + 1);
        }
    return row[length];
}

bool name_matches(const char *pattern, const char *name) {
    return (g_str_has_prefix(name, pattern) && strchr("/:", name[strlen(pattern)])) ||
           g_pattern_match_simple(pattern, name);
}

bool name_matches_any(char *const *patterns, const char *name) {
    for (char *const *pattern = patterns; pattern && *pattern; pattern++)
        if (name_matches(*pattern, name))
            return true;
    return !patterns;
}

const char *filter_without_match(char *const *filters, const char *const *names) {
    for (char *const *filter = filters; filter && *filter; filter++) {
        const char *const *name = names;
        while (*name && !name_matches(*filter, *name))
            name++;
        if (!*name)
            return *filter;
    }
    return NULL;
}

bool filters_check(char *const *filters, const char *const *names, GError **error) {
    const char *filter = filter_without_match(filters, names);
    return !filter || FAIL(error, "the filter '%s' matches no case; see `kernelgate list`", filter);
}

void text_add_item(GString *list, const char *separator, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_string_append(list, list->len ? separator : "");
    g_string_append_vprintf(list, format, arguments);
    va_end(arguments);
}
