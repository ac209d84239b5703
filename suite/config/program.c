#include "config/program.h"

#include "config/ini.h"

void program_free(struct program *program) {
    g_free(program->name);
    g_strfreev(program->load);
    g_free(program->exec);
    g_free(program->trace);
    g_free(program->build);
    g_free(program->bound);
    g_free(program->preload);
    g_free(program->harness);
    g_free(program->kernels);
    g_free(program);
}

static bool replace(char **text, char *value, GError **error) {
    g_free(*text);
    *text = value;
    return *value || FAIL(error, "the value is empty; give one, or leave the key out");
}

static bool set_bound(struct program *program, const char *word, GError **error) {
    if (g_ascii_strcasecmp(word, "host") != 0 && g_ascii_strcasecmp(word, "device") != 0)
        return FAIL(error, "'%s' is neither host nor device", word);
    return replace(&program->bound, g_ascii_strdown(word, -1), error);
}

static bool set_trace(struct program *program, const char *value, GError **error) {
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(value, NULL, &words, NULL))
        return FAIL(error, "give a command, with quotes around any word that has a space");
    if (g_regex_match_simple("^[^'\"\\\\]*([;&|<>`]|\\$)", value, G_REGEX_RAW, 0))
        return FAIL(error, "no shell reads this command; write sh -c '...' if it needs one");
    return replace(&program->trace, g_strdup(value), error);
}

bool program_has_key(const char *key) {
    return g_strv_contains((const char *const[]){"exec", "trace", "build", "bound", "preload",
                                                 "harness", "kernels", NULL},
                           key);
}

bool program_set(struct program *program, const char *key, const char *value, GError **error) {
    g_autofree char *word = ini_word(value);
    if (!program_has_key(key))
        return FAIL(error, "unknown key; a [program] takes " PROGRAM_KEYS);
    if (g_str_equal(key, "bound"))
        return set_bound(program, word, error);
    if (g_str_equal(key, "build"))
        return replace(&program->build, g_strdup(value), error);
    if (g_str_equal(key, "harness"))
        return replace(&program->harness, g_strdup(word), error);
    if (g_str_equal(key, "kernels"))
        return replace(&program->kernels, g_strdup(word), error);
    if (g_str_equal(key, "preload"))
        return replace(&program->preload, g_strdelimit(g_strdup(word), ",", ' '), error);
    if (g_str_equal(key, "exec") ? program->trace : program->exec)
        return FAIL(error, "exec and trace do not go together; give each its own [program NAME]");
    return g_str_equal(key, "exec") ? replace(&program->exec, g_strdup(value), error)
                                    : set_trace(program, value, error);
}

static void inherit(char **value, const char *general) {
    if (!*value)
        *value = g_strdup(general);
}

void program_inherit(struct program *program, const struct program *general) {
    inherit(&program->build, general->build);
    inherit(&program->bound, general->bound);
    inherit(&program->harness, general->harness);
    inherit(&program->kernels, general->kernels);
    inherit(&program->preload, general->preload);
}

const char *program_command(const struct program *program) {
    return program->exec ? program->exec : program->trace;
}

char *program_case_name(const struct program *program, const char *own_name) {
    return program->name && own_name ? g_strconcat(program->name, "/", own_name, NULL)
                                     : g_strdup(own_name);
}
