#include "history/record.h"
#include "commands/commands.h"
#include "commands/setup.h"
#include "util/text.h"

static bool record_file(const char *path, const struct setup *setup, GError **error) {
    const struct options *options = setup->options;
    g_autoptr(Results) results = results_load(path, error);
    if (!results)
        return false;
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *folder = options->history
                                  ? g_strdup(options->history)
                                  : history_device_folder(setup->settings, &results->machine);
    struct recording done = {results, setup->settings, g_str_equal(name, "baseline.json"),
                             .any_device = options->any_device};
    bool recorded = history_record(folder, &done, error);
    if (!recorded)
        g_prefix_error(error, "%s: ", path);
    else if (done.was_there)
        printf("Already recorded in %s.\n", done.path);
    else
        printf("Recorded %zu of %u case%s in %s.%s\n", done.cases, results->cases->len,
               plural(results->cases->len), done.path,
               done.cases < results->cases->len
                   ? " The rest failed, were skipped or were disturbed."
                   : "");
    g_free(done.path);
    return recorded;
}

static int record(const struct options *options, GError **error) {
    g_autoptr(Setup) setup = setup_new(options, error);
    for (char **path = options->arguments; *path; path++)
        if (!setup || !record_file(*path, setup, error))
            return EXIT_UNJUDGED;
    return EXIT_PASSED;
}

const struct command record_command = {
    .name = "record",
    .arguments = "RESULTS...",
    .summary = "Add a run's summary to its device's history",
    .options = "history baselines any-device settings",
    .fewest_arguments = 1,
    .most_arguments = G_MAXINT,
    .run = record,
};
