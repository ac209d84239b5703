#include "commands/commands.h"
#include "commands/init_example.h"
#include "commands/init_suite.h"
#include "config/settings.h"
#include "util/files.h"
#include "util/process.h"
#include "util/text.h"

static void print_way_to(const char *folder) {
    g_autofree char *word = text_shell_word(folder);
    if (!g_str_equal(folder, "."))
        printf("  cd %s\n", word);
}

static int start_example(const char *folder, GError **error) {
    unsigned files;
    if (!init_write_example(folder, &files, error))
        return EXIT_UNJUDGED;
    printf("Wrote %u files. The kernel is in series.cu and series.h, and gate.c gates it. Next:\n",
           files);
    print_way_to(folder);
    puts("  make baseline\n  make regress");
    return EXIT_PASSED;
}

/* A command that is one quoted word would lose its quotes. */
static void add_setting(GString *text, const char *comment, const char *key, const char *value) {
    g_auto(GStrv) words = NULL;
    if (!value)
        return;
    bool is_one_word = g_shell_parse_argv(value, NULL, &words, NULL) && !words[1];
    g_string_append_printf(text, "# %s\n%s = %s%s\n", comment, key,
                           is_one_word && strchr("'\"", *value) ? "env " : "", value);
}

static bool write_settings(const char *path, const struct program *suite, GError **error) {
    g_autoptr(GString) text = g_string_new("[general]\n");
    add_setting(text, "The command whose GPU work is gated. Every round runs it, so keep it short.",
                "trace", suite->trace);
    add_setting(text, "Builds your checkout, and the commit to compare with.", "build",
                suite->build);
    if (!suite->build)
        g_string_append(text, "# If it runs compiled code, say what builds that:\n"
                              "# build = COMMAND\n");
    return file_write(path, text->str, text->len, error);
}

static int adopt(const char *folder, const struct program *suite, GError **error) {
    g_autofree char *path = g_build_filename(folder, SETTINGS_FILE, NULL);
    g_autofree char *head = GIT(NULL, "-C", folder, "rev-parse", "--verify", "HEAD");
    if (g_file_test(path, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK)) {
        error_set(error, "%s: exists already, so nothing was written; edit it, or delete it first",
                  path);
        return EXIT_UNJUDGED;
    }
    if (!write_settings(path, suite, error))
        return EXIT_UNJUDGED;
    printf("Wrote " SETTINGS_FILE ", which traces `%s`. To judge your edits against the last "
           "commit%s:\n",
           suite->trace, head ? "" : ", once there is one");
    print_way_to(folder);
    puts("  kernelgate regress --base HEAD");
    return EXIT_PASSED;
}

static struct program *given_suite(const char *command, GError **error) {
    struct program *suite = g_new0(struct program, 1);
    if (strpbrk(command, "\r\n") || !g_utf8_validate(command, -1, NULL))
        error_set(error, "a command in " SETTINGS_FILE " is one line of UTF-8; put it in a script");
    else if (program_set(suite, "trace", command, error))
        return suite;
    program_free(suite);
    return NULL;
}

static int init(const struct options *options, GError **error) {
    const char *folder = options->arguments ? options->arguments[0] : ".";
    struct program *suite =
        options->trace ? given_suite(options->trace, error) : init_find_suite(folder);
    if (suite) {
        int status = adopt(folder, suite, error);
        program_free(suite);
        return status;
    }
    if (!options->trace && options->arguments)
        return start_example(folder, error);
    if (!options->trace)
        error_set(error, "found no pytest suite, ctest suite or `make test` here; name the command "
                         "that runs your GPU code, as in `kernelgate init -- ./my_tests`, or start "
                         "an example with `kernelgate init DIR`");
    return EXIT_UNJUDGED;
}

const struct command init_command = {
    .name = "init",
    .arguments = "[DIR]",
    .summary = "Gate the test suite that is here, or start an example in a new DIR",
    .options = "trace",
    .most_arguments = 1,
    .run = init,
};
