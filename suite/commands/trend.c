#include "commands/commands.h"
#include "commands/setup.h"
#include "report/trend_output.h"
#include "util/advice.h"
#include "util/files.h"
#include "util/text.h"

static char *only_history(const char *baselines, GError **error) {
    g_autoptr(GPtrArray) devices = file_list(baselines, "");
    g_autoptr(GString) found = g_string_new(NULL);
    size_t count = 0;
    for (size_t i = 0; i < devices->len; i++) {
        g_autofree char *folder = g_build_filename(g_ptr_array_index(devices, i), "history", NULL);
        if (g_file_test(folder, G_FILE_TEST_IS_DIR))
            g_string_append_printf(found, "%s%s", count++ ? ", " : "", folder);
    }
    if (count == 0)
        error_set(error, "%s holds no history; start one with %s", baselines,
                  advise(ADVICE_RECORD));
    else if (count > 1)
        error_set(error, "choose a history with --history: %s", found->str);
    return count == 1 ? g_strdup(found->str) : NULL;
}

static struct history *open_history(const struct setup *setup, GError **error) {
    const char *given = setup->options->history;
    g_autofree char *folder =
        given ? g_strdup(given) : only_history(setup->settings->baselines, error);
    g_autoptr(GError) cause = NULL;
    g_autoptr(GDir) readable = folder ? g_dir_open(folder, 0, &cause) : NULL;
    if (cause)
        error_set(error, "%s; name the folder that `kernelgate record` wrote to", cause->message);
    return readable ? history_load(folder, setup->settings, error) : NULL;
}

static bool check_filters(const struct history *history, char *const *filters, GError **error) {
    g_autofree const char **names = g_new0(const char *, history->series->len + 1);
    for (size_t i = 0; i < history->series->len; i++)
        names[i] = history_series(history, i)->name;
    const char *filter = filter_without_match(filters, names);
    return !filter || FAIL(error, "--filter: no case in the history matches '%s'", filter);
}

static int trend(const struct options *options, GError **error) {
    bool as_json = options->format && g_ascii_strcasecmp(options->format, "json") == 0;
    if (options->format && !as_json && g_ascii_strcasecmp(options->format, "table") != 0) {
        error_set(error, "--format: '%s' is none of table, json", options->format);
        return EXIT_UNJUDGED;
    }
    g_autoptr(Setup) setup = setup_new(options, error);
    g_autoptr(History) history = setup ? open_history(setup, error) : NULL;
    if (!history || !check_filters(history, options->filters, error))
        return EXIT_UNJUDGED;
    g_autoptr(GString) output = g_string_new(NULL);
    (as_json ? trend_render_json : trend_render_table)(history, options->filters, output);
    fputs(output->str, stdout);
    return EXIT_PASSED;
}

const struct command trend_command = {
    .name = "trend",
    .summary = "Find the steps and the slow creep in a history",
    .options = "history baselines filter threshold format settings",
    .run = trend,
};
