#include "config/declarations.h"

#include "config/ini.h"
#include "util/files.h"
#include "util/text.h"

static const char *const kind_names[DECLARATION_KINDS] = {"slower", "larger", "removed", "renamed",
                                                          "repaired"};
static const char *const kind_keys[DECLARATION_KINDS] = {
    "up_to and reason", "up_to and reason", "reason", "to, and may have a reason", "reason"};

static void declaration_free(void *data) {
    struct declaration *declaration = data;
    g_free(declaration->subject);
    g_free(declaration->to);
    g_free(declaration->reason);
    g_free(declaration);
}

static bool is_of_a_loss(const struct declaration *declaration) {
    return declaration->kind == DECLARED_SLOWER || declaration->kind == DECLARED_LARGER;
}

static bool begin(GPtrArray *declarations, const char *section, GError **error) {
    g_auto(GStrv) words = g_strsplit_set(section, " \t", 2);
    for (int kind = 0; kind < DECLARATION_KINDS; kind++)
        if (words[1] && g_ascii_strcasecmp(words[0], kind_names[kind]) == 0) {
            struct declaration declaration = {kind, .subject = g_strdup(g_strstrip(words[1]))};
            g_ptr_array_add(declarations, g_memdup2(&declaration, sizeof declaration));
            return true;
        }
    return FAIL(
        error,
        "write [slower CASE], [larger CASE], [removed CASE], [renamed CASE] or [repaired CASE]");
}

static bool visit(void *data, const char *section, const char *key, const char *value,
                  GError **error) {
    GPtrArray *declarations = data;
    if (!key)
        return begin(declarations, section, error);
    struct declaration *last = g_ptr_array_index(declarations, declarations->len - 1);
    g_autofree char *word = ini_word(value);
    if (g_str_equal(key, "up_to") && is_of_a_loss(last))
        return text_to_percent(word, &last->up_to, error);
    if (g_str_equal(key, "to") && last->kind == DECLARED_RENAMED)
        last->to = *word ? g_steal_pointer(&word) : NULL;
    else if (g_str_equal(key, "reason"))
        last->reason = *value ? g_strdup(value) : NULL;
    else
        return FAIL(error, "%s: unknown key; [%s] needs %s", key, section, kind_keys[last->kind]);
    return true;
}

static bool is_complete(const struct declaration *declaration) {
    if (declaration->kind == DECLARED_RENAMED)
        return declaration->to;
    return declaration->reason && (!is_of_a_loss(declaration) || declaration->up_to > 0);
}

GPtrArray *declarations_parse(const char *name, const char *text, GError **error) {
    g_autoptr(GPtrArray) declarations = g_ptr_array_new_with_free_func(declaration_free);
    if (!ini_visit_text(name, text, visit, declarations, error))
        return NULL;
    for (size_t i = 0; i < declarations->len; i++) {
        const struct declaration *declaration = g_ptr_array_index(declarations, i);
        if (!is_complete(declaration)) {
            error_set(error, "%s: [%s %s] needs %s", name, kind_names[declaration->kind],
                      declaration->subject, kind_keys[declaration->kind]);
            return NULL;
        }
    }
    return g_steal_pointer(&declarations);
}

GPtrArray *declarations_load(const char *path, GError **error) {
    g_autofree char *text = g_file_test(path, G_FILE_TEST_EXISTS)
                                ? file_read_text(path, INI_LIMIT_MIB, error)
                                : g_strdup("");
    return text ? declarations_parse(path, text, error) : NULL;
}

char *declaration_describe(const struct declaration *declaration) {
    if (is_of_a_loss(declaration))
        return g_strdup_printf("%s may be up to %g%% %s: %s", declaration->subject,
                               100 * declaration->up_to, kind_names[declaration->kind],
                               declaration->reason);
    if (declaration->kind == DECLARED_RENAMED)
        return g_strdup_printf("%s is renamed to %s", declaration->subject, declaration->to);
    return g_strdup_printf("%s is %s: %s", declaration->subject, kind_names[declaration->kind],
                           declaration->reason);
}

const struct declaration *declarations_find(const GPtrArray *declarations,
                                            enum declaration_kind kind, const char *name) {
    const struct declaration *found = NULL;
    for (size_t i = 0; i < declarations->len; i++) {
        const struct declaration *declaration = g_ptr_array_index(declarations, i);
        bool covers = kind == DECLARED_RENAMED ? g_str_equal(declaration->subject, name)
                                               : name_matches(declaration->subject, name);
        if (declaration->kind == kind && covers && (!found || !declaration->merged))
            found = declaration;
    }
    return found;
}

static const char *former_name(const GPtrArray *declarations, const char *name) {
    for (size_t i = declarations->len; i-- > 0;) {
        const struct declaration *declaration = g_ptr_array_index(declarations, i);
        if (g_strcmp0(declaration->to, name) == 0)
            return declaration->subject;
    }
    return NULL;
}

GPtrArray *declarations_former_names(const GPtrArray *declarations, const char *name,
                                     GHashTable *current) {
    GPtrArray *names = g_ptr_array_new();
    while (names->len < declarations->len && (name = former_name(declarations, name)) &&
           !g_hash_table_contains(current, name))
        g_ptr_array_add(names, (char *)name);
    return names;
}

const char *declarations_name_in(const GPtrArray *declarations, const char *name,
                                 GHashTable *current, GHashTable *earlier) {
    if (g_hash_table_contains(earlier, name))
        return name;
    g_autoptr(GPtrArray) names = declarations_former_names(declarations, name, current);
    for (size_t i = 0; i < names->len; i++)
        if (g_hash_table_contains(earlier, names->pdata[i]))
            return names->pdata[i];
    return NULL;
}
