#include "revision/exports.h"

#include "observe/variables.h"
#include "util/files.h"
#include "util/process.h"

#include <unistd.h>

#define PROBE "kernelgate-exports"
#define PROBE_TIMEOUT_S 600.0
#define MAKEFILES_VARIABLE "KERNELGATE_MAKEFILES"

/* A make that is among our ancestors, and works in the checkout. */
struct starter {
    char *folder;
    char **environment, **arguments; /* as it got them */
};

static char **read_list(const char *path) {
    g_autoptr(GStrvBuilder) list = g_strv_builder_new();
    g_autofree char *text = NULL;
    size_t size = 0;
    g_file_get_contents(path, &text, &size, NULL);
    for (size_t at = 0; at < size; at += strlen(text + at) + 1)
        g_strv_builder_add(list, text + at);
    return g_strv_builder_end(list);
}

static char *about(int process, const char *name) {
    return g_strdup_printf("/proc/%d/%s", process, name);
}

static int parent_of(int process) {
    g_autofree char *path = about(process, "status"), *status = NULL;
    const char *line =
        g_file_get_contents(path, &status, NULL, NULL) ? strstr(status, "\nPPid:") : NULL;
    return line ? (int)g_ascii_strtoll(line + strlen("\nPPid:"), NULL, 10) : 0;
}

static void starter_free(void *data) {
    struct starter *starter = data;
    g_free(starter->folder);
    g_strfreev(starter->environment);
    g_strfreev(starter->arguments);
    g_free(starter);
}

/* A make is the ancestor that has another MAKELEVEL than its child. The outermost comes first. */
static GPtrArray *find_starters(const char *root) {
    GPtrArray *starters = g_ptr_array_new_with_free_func(starter_free);
    g_autofree char *level = g_strdup(g_getenv("MAKELEVEL"));
    for (int process = getppid(); level && process > 0; process = parent_of(process)) {
        g_autofree char *variables = about(process, "environ"), *link = about(process, "cwd");
        g_autofree char *folder = g_file_read_link(link, NULL), *line = about(process, "cmdline");
        g_auto(GStrv) environment = read_list(variables);
        if (g_strcmp0(level, g_environ_getenv(environment, "MAKELEVEL")) == 0)
            continue;
        g_free(level);
        level = g_strdup(g_environ_getenv(environment, "MAKELEVEL"));
        if (!folder || !path_below(root, folder))
            continue;
        struct starter starter = {g_steal_pointer(&folder), g_steal_pointer(&environment),
                                  read_list(line)};
        g_ptr_array_insert(starters, 0, g_memdup2(&starter, sizeof starter));
    }
    return starters;
}

/* The user's own command line, with a goal of ours in place of theirs. */
static char **probe_command(const struct starter *starter) {
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, "/bin/sh", "-c", "exec \"$@\" >/dev/null 2>&1", "sh",
                            starter->arguments[0], "--eval",
                            PROBE ": ; @" MAKEFILES_VARIABLE "='$(MAKEFILE_LIST)' "
                                  "env -0 >\"$$KERNELGATE_EXPORTS\"",
                            PROBE, NULL);
    for (char **word = starter->arguments + 1; *word; word++)
        if (g_regex_match_simple("^\\w+[:+?]*=|^-f|^--(make)?file", *word, G_REGEX_RAW, 0) ||
            g_regex_match_simple("^(-f|--(make)?file)$", word[-1], G_REGEX_RAW, 0))
            g_strv_builder_add(words, *word);
    return g_strv_builder_end(words);
}

/* What each make in turn gives its recipes, if all work in `tree`. One that fails exports nothing.
 */
static char **probe(const GPtrArray *starters, const char *root, const char *tree,
                    const char *observer) {
    const struct starter *outermost = starters->pdata[0];
    char **environment = g_strdupv(outermost->environment);
    g_autofree char *scratch = file_make_scratch(NULL);
    for (size_t i = 0; scratch && i < starters->len; i++) {
        const struct starter *starter = starters->pdata[i];
        g_autofree char *output = g_strdup_printf("%s/%zu", scratch, i);
        g_autofree char *folder = g_strconcat(tree, path_below(root, starter->folder), NULL);
        g_auto(GStrv) command = probe_command(starter);
        environment = g_environ_setenv(process_environment_without_make(environment),
                                       "KERNELGATE_EXPORTS", output, TRUE);
        if (observer)
            environment = g_environ_setenv(environment, OBSERVER_VARIABLE, observer, TRUE);
        GPid pid;
        if (process_start((const char *const *)command, (struct place){folder, environment}, -1, -1,
                          &pid, NULL))
            g_free(process_finish(pid, PROBE_TIMEOUT_S));
        g_auto(GStrv) exported = read_list(output);
        if (*exported) {
            g_strfreev(environment);
            environment = g_steal_pointer(&exported);
        }
    }
    if (scratch)
        file_remove_tree(scratch);
    return environment;
}

/* The lines that were added to or taken from the Makefiles. */
static char *makefile_edits(const GPtrArray *starters, char **exported, const char *commit) {
    const struct starter *nearest = starters->pdata[starters->len - 1];
    const char *listed = g_environ_getenv(exported, MAKEFILES_VARIABLE);
    g_auto(GStrv) files = g_strsplit(listed ? listed : "", " ", -1);
    GString *edits = g_string_new(NULL);
    for (char **file = files; *file; file++) {
        g_autofree char *diff = **file && !g_str_has_suffix(*file, ".d")
                                    ? GIT(NULL, "-C", nearest->folder, "diff-index", "--unified=0",
                                          "--text", commit, "--", *file)
                                    : NULL;
        g_auto(GStrv) lines = g_strsplit(diff ? diff : "", "\n", -1);
        for (char **line = lines; *line; line++)
            if (**line == '+' || **line == '-')
                g_string_append_printf(edits, "%s\n", *line + 1);
    }
    return g_string_free(edits, FALSE);
}

static bool differ(char **one, char **other, const char *name) {
    return g_strcmp0(g_environ_getenv(one, name), g_environ_getenv(other, name)) != 0;
}

/* A path into the tree means what the same path into the checkout does. */
static char **spelt_as_checkout(char **environment, const char *root, const char *tree) {
    for (char **pair = environment; *pair; pair++) {
        GString *text = g_string_new(*pair);
        g_string_replace(text, tree, root, 0);
        g_free(*pair);
        *pair = g_string_free(text, FALSE);
    }
    return environment;
}

/* The probes see what a whole Makefile exports. What one goal or one recipe sets shows only in our
 * own environment, and stays unless an edit names it. */
char **exports_at_revision(const char *root, const char *tree, const char *commit,
                           char **observed_environment) {
    char **environment = process_environment_without_make(g_get_environ());
    g_autoptr(GPtrArray) starters = find_starters(root);
    if (starters->len == 0)
        return environment;
    g_auto(GStrv) ours = probe(starters, root, root, NULL);
    g_auto(GStrv) its = spelt_as_checkout(
        probe(starters, root, tree, g_environ_getenv(observed_environment, OBSERVER_VARIABLE)),
        root, tree);
    g_autofree char *edits = makefile_edits(starters, ours, commit);
    g_auto(GStrv) here = variable_names(environment), there = variable_names(its);
    g_autoptr(GHashTable) edited = g_hash_table_new(g_str_hash, g_str_equal);
    variables_find(here, edits, strlen(edits), edited);
    for (char **names = here; names; names = names == here ? there : NULL)
        for (char **name = names; *name; name++) {
            if (variable_kind(*name) == VARIABLE_NEVER_COUNTS ||
                (!differ(ours, its, *name) && !g_hash_table_contains(edited, *name)))
                continue;
            const char *value = g_environ_getenv(its, *name);
            environment = value ? g_environ_setenv(environment, *name, value, TRUE)
                                : g_environ_unsetenv(environment, *name);
        }
    return environment;
}
