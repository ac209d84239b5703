#include "trace/symbols.h"

#include "util/text.h"

#define HAVE_DECL_BASENAME 1 /* or libiberty declares it again */
#include <libiberty/demangle.h>
#include <stdlib.h>

enum { LONGEST_SYMBOL = 1024, LONGEST_NAME = 72, DIGEST_DIGITS = 6 };

/* A length, then _GLOBAL__N__HASH_LENGTH_FILE_HASH or the like. */
#define LOCAL_NAME "(\\d+)(_GLOBAL__N_|_INTERNAL)_[0-9a-f]{8}_(\\d+)_"
/* What separate compilation puts before a static kernel. */
#define STATIC_PREFIX "^__nv_static_\\d+_.*?_(?=_Z)"

static char *replace(const char *text, const char *pattern, const char *replacement) {
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
    return g_regex_replace_literal(regex, text, -1, 0, replacement, 0, NULL);
}

static size_t number_in(const GMatchInfo *match, int group) {
    g_autofree char *digits = g_match_info_fetch(match, group);
    return MIN(g_ascii_strtoull(digits, NULL, 10), G_MAXINT);
}

/* The file's name stays, to tell two files' kernels apart. Returns where the old name ends. */
static size_t append_local_name(GString *identity, const char *symbol, size_t from,
                                const GMatchInfo *match) {
    int digits, start, file;
    g_match_info_fetch_pos(match, 1, &digits, &start);
    g_match_info_fetch_pos(match, 0, NULL, &file);
    size_t end = start + number_in(match, 1), file_length = number_in(match, 3);
    if (end > strlen(symbol) || file + file_length > end) {
        g_string_append_len(identity, symbol + from, (gssize)(file - from));
        return file;
    }
    g_string_append_printf(identity, "%.*s%zu_GLOBAL__N_%.*s", (int)(digits - from), symbol + from,
                           strlen("_GLOBAL__N_") + file_length, (int)file_length, symbol + file);
    return end;
}

char *symbol_identity(const char *symbol) {
    static GRegex *local_name;
    if (!local_name)
        local_name = g_regex_new(LOCAL_NAME, G_REGEX_RAW, 0, NULL);
    g_autofree char *valid = g_utf8_make_valid(symbol, -1);
    g_autofree char *plain =
        *valid == '_' && valid[1] == '_' ? replace(valid, STATIC_PREFIX, "") : g_strdup(valid);
    g_autoptr(GString) identity = g_string_new(NULL);
    for (size_t from = 0;;) {
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match_full(local_name, plain, -1, (int)from, 0, &match, NULL))
            return g_utf8_make_valid(g_string_append(identity, plain + from)->str, -1);
        from = append_local_name(identity, plain, from, match);
    }
}

char *symbol_pattern(const char *identity) {
    g_autoptr(GRegex) local_name = g_regex_new("(\\d+)(_GLOBAL__N_)", G_REGEX_RAW, 0, NULL);
    GString *pattern = g_string_new("(__nv_static_\\w+)?");
    for (const char *rest = identity; *rest;) {
        g_autoptr(GMatchInfo) match = NULL;
        int digits = (int)strlen(rest), name = digits;
        bool is_local = g_regex_match(local_name, rest, 0, &match) &&
                        g_match_info_fetch_pos(match, 1, &digits, &name);
        g_autofree char *literal = g_regex_escape_string(rest, digits);
        g_string_append_printf(pattern, "%s%s", literal, is_local ? "\\w+" : "");
        rest += name + (is_local ? MIN(number_in(match, 1), strlen(rest + name)) : 0);
    }
    return g_string_free(pattern, FALSE);
}

static void cut_parameters(char *name) {
    int depth = 0;
    for (char *at = g_str_has_suffix(name, ")") ? strchr(name, '\0') : name; at-- > name;) {
        depth += (*at == ')') - (*at == '(');
        if (depth == 0 && at > name)
            *at = '\0';
        if (depth == 0)
            return;
    }
}

/* Null if it is mangled, and cannot be read. */
static char *demangle(const char *symbol) {
    if (!g_str_has_prefix(symbol, "_Z"))
        return g_strdup(symbol);
    char *bytes = cplus_demangle_v3(symbol, DMGL_PARAMS);
    g_autofree char *whole = bytes ? g_utf8_make_valid(bytes, -1) : NULL;
    free(bytes);
    if (!whole)
        return NULL;
    cut_parameters(whole);
    return replace(whole, "^void |\\(anonymous namespace\\)::| (?=>)", "");
}

/* The demangler refuses a very long symbol, but reads one that ends with the leading names. */
static char *leading_names(const char *symbol) {
    const char *ending = g_str_has_prefix(symbol, "_ZN") ? "E" : "";
    for (int end = 1; end < LONGEST_SYMBOL && symbol[end - 1]; end++) {
        g_autofree char *start = g_strdup_printf("%.*s%s", end, symbol, ending);
        g_autofree char *names = end > 2 && !g_ascii_isdigit(symbol[end]) ? demangle(start) : NULL;
        if (names)
            return g_strconcat(names, "<...>", NULL);
    }
    return g_strdup(symbol);
}

static char *with_digest(const char *name, const char *symbol) {
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, symbol, -1);
    return g_strdup_printf("%s~%.*s", name, DIGEST_DIGITS, digest);
}

static char *name_of(const char *symbol) {
    g_autofree char *whole = demangle(symbol);
    if (whole && g_utf8_strlen(whole, -1) <= LONGEST_NAME)
        return g_steal_pointer(&whole);
    whole = whole ? whole : leading_names(symbol);
    g_autofree char *bare = replace(whole, "\\b\\w+::", "");
    if (g_utf8_strlen(bare, -1) > LONGEST_NAME)
        *g_utf8_offset_to_pointer(bare, LONGEST_NAME) = '\0';
    return with_digest(bare, symbol);
}

GHashTable *symbols_name(GHashTable *identities) {
    GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) shared = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GHashTableIter iterator;
    void *symbol, *name;
    for (g_hash_table_iter_init(&iterator, identities);
         g_hash_table_iter_next(&iterator, &symbol, NULL);) {
        g_hash_table_insert(names, g_strdup(symbol), name = name_of(symbol));
        if (!g_hash_table_add(seen, g_strdup(name)))
            g_hash_table_add(shared, g_strdup(name));
    }
    for (g_hash_table_iter_init(&iterator, names);
         g_hash_table_iter_next(&iterator, &symbol, &name);)
        if (g_hash_table_contains(shared, name))
            g_hash_table_iter_replace(&iterator, with_digest(name, symbol));
    return names;
}

/* The name up to its template arguments, with or without all of those but their digits. */
static char *family_of(const char *name, bool keeps_arguments) {
    size_t stem = strcspn(name, "<~"), end = keeps_arguments ? strcspn(name, "~") : stem;
    GString *family = g_string_new_len(name, (gssize)stem);
    for (size_t i = stem; i < end; i++)
        if (!g_ascii_isdigit(name[i]))
            g_string_append_c(family, name[i]);
    return g_string_free(family, FALSE);
}

static int by_text(const void *left, const void *right) {
    return strcmp(left, right);
}

/* A digest of the family and its other members. */
static char *key_in_family(const char *name, GList *names, bool keeps_arguments) {
    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_SHA256);
    g_autofree char *family = family_of(name, keeps_arguments);
    text_add_to_digest(hash, family);
    for (GList *other = names; other; other = other->next) {
        g_autofree char *its_family = family_of(other->data, keeps_arguments);
        if (g_str_equal(family, its_family) && !g_str_equal(name, other->data))
            text_add_to_digest(hash, other->data);
    }
    return text_short_digest(hash);
}

json_t *symbols_kin(const char *name, GHashTable *names) {
    g_autoptr(GList) all = g_hash_table_get_values(names), near = NULL;
    for (GList *other = all; other; other = other->next)
        if (strncmp(name, other->data, strcspn(name, "<~")) == 0)
            near = g_list_prepend(near, other->data);
    near = g_list_sort(near, by_text);
    g_autofree char *narrow = key_in_family(name, near, true);
    g_autofree char *wide = key_in_family(name, near, false);
    return json_pack("[s, s]", narrow, wide);
}
