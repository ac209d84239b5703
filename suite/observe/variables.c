#include "observe/variables.h"

#include "util/files.h"

#include <stdlib.h>

#define NEVER                                                                                      \
    "^(_|PWD|OLDPWD|SHLVL|MAKE(FLAGS|LEVEL|OVERRIDES|_TERM.*)|MFLAGS|KERNELGATE.*|"                \
    "GIT_OPTIONAL_LOCKS|AGAINST|ARGS|BAD|BASE|CHANGED|FILTER|GOOD|SANITIZE|STRICT|THRESHOLD)$"
#define OF_SESSION                                                                                 \
    "^(GITHUB|ACTIONS|RUNNER|CI|GITLAB|FF|BUILDKITE|JENKINS|CIRCLE|SLURM|SLURMD|SRUN|SSH|XDG|"     \
    "DBUS|TMUX|VSCODE|GNOME|SYSTEMD|TERM|GIT|KUBERNETES)(_|$)|TOKEN|SECRET|PASSW|_KEY$|"           \
    "^(HOSTNAME|DISPLAY|WINDOWID|STY|COLUMNS|LINES|COLORTERM|NO_COLOR|LS_COLORS|PS1|TMPDIR|"       \
    "GPG_TTY|INVOCATION_ID|JOURNAL_STREAM|BUILD_(ID|NUMBER|TAG|URL)|PYTEST_CURRENT_TEST|"          \
    "BEFORE|COUNT|INDEX|KEY|NUMBER|ONLY_CHANGED|PAIRED|START|" /* our own workflows' */            \
    "CUDA_VISIBLE_DEVICES|NVIDIA_VISIBLE_DEVICES)$"

enum variable_kind variable_kind(const char *name) {
    if (g_regex_match_simple(NEVER, name, G_REGEX_RAW, 0))
        return VARIABLE_NEVER_COUNTS;
    return g_regex_match_simple(OF_SESSION, name, G_REGEX_RAW, 0) ? VARIABLE_OF_SESSION
                                                                  : VARIABLE_COUNTS;
}

char **variable_names(char **environment) {
    char **names = environment ? g_strdupv(environment) : g_get_environ();
    for (char **name = names; *name; name++)
        (*name)[strcspn(*name, "=")] = '\0';
    qsort(names, g_strv_length(names), sizeof *names, path_compare);
    return names;
}

char **variables_of_session(char **environment) {
    g_auto(GStrv) names = variable_names(environment);
    g_autoptr(GStrvBuilder) chosen = g_strv_builder_new();
    for (char **name = names; *name; name++)
        if (variable_kind(*name) == VARIABLE_OF_SESSION)
            g_strv_builder_add(chosen, *name);
    return g_strv_builder_end(chosen);
}

static bool is_in_word(char letter) {
    return g_ascii_isalnum(letter) || letter == '_';
}

static bool has_word(const char *text, size_t size, const char *word) {
    const char *end = text + size;
    size_t length = strlen(word);
    for (const char *at = text; length && (at = memmem(at, end - at, word, length)); at += length)
        if ((at == text || !is_in_word(at[-1])) && (at + length == end || !is_in_word(at[length])))
            return true;
    return false;
}

void variables_find(char **names, const char *text, size_t size, GHashTable *found) {
    for (char **name = names; size && *name; name++)
        if (!g_hash_table_contains(found, *name) && has_word(text, size, *name))
            g_hash_table_add(found, *name);
}

void variables_find_in_file(char **names, const char *path, GHashTable *found) {
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    if (file)
        variables_find(names, g_mapped_file_get_contents(file), g_mapped_file_get_length(file),
                       found);
}
