#include "report/report.h"
#include "commands/commands.h"
#include "commands/setup.h"
#include "explain/account.h"
#include "report/restore.h"
#include "util/files.h"

enum { QUICK_PNG_CASES = 20 };

static bool write_comparison(const struct comparison *comparison, const struct setup *setup,
                             size_t png_cases, const char *folder, GError **error) {
    g_autofree char *base = g_build_filename(folder, BASE_FILE, NULL);
    g_autofree char *candidate = g_build_filename(folder, CANDIDATE_FILE, NULL);
    char *const last_run[] = {base, candidate, NULL}, *const *named = setup->options->arguments;
    struct report_request request = {folder, setup->settings, setup->options->history, png_cases,
                                     named ? named : last_run};
    return report_write(comparison, request, error);
}

static int judge_files(const struct setup *setup, const char *folder, GError **error) {
    char **paths = setup->options->arguments;
    g_autoptr(Rules) rules = setup_rules(setup, error);
    g_autoptr(Results) base = rules ? results_load(paths[0], error) : NULL;
    g_autoptr(Results) candidate = base ? results_load(paths[1], error) : NULL;
    if (!candidate) {
        report_write_error((*error)->message, rules, folder, paths);
        return EXIT_UNJUDGED;
    }
    rules->base_label = g_strdup(paths[0]);
    g_autoptr(Comparison) comparison = comparison_new(base, candidate, rules);
    if (write_comparison(comparison, setup, QUICK_PNG_CASES, folder, error))
        printf("%s/index.html\n%s\n", folder, comparison->summary);
    else
        report_write_error((*error)->message, rules, folder, paths);
    return comparison->status;
}

/* With no run to name a device, the one with the most recorded runs. */
static char *longest_history(const char *baselines) {
    g_autoptr(GPtrArray) devices = file_list(baselines, "");
    char *longest = g_build_filename(baselines, "DEVICE", "history", NULL);
    size_t most = 0;
    for (size_t i = 0; i < devices->len; i++) {
        g_autofree char *history = g_build_filename(devices->pdata[i], "history", NULL);
        g_autoptr(GPtrArray) runs = file_list(history, "");
        if (runs->len > most) {
            most = runs->len;
            g_free(longest);
            longest = g_steal_pointer(&history);
        }
    }
    return longest;
}

static bool draw_history(const struct setup *setup, const char *folder, GError **error) {
    g_autofree char *history = setup->options->history
                                   ? g_strdup(setup->options->history)
                                   : longest_history(setup->settings->baselines);
    return report_write_history(setup->settings, history, folder, error);
}

/* Nothing is judged here, so the status says only whether the report was written. */
static int draw(const struct setup *setup, const char *folder, GError **error) {
    struct restored last = {0};
    bool is_read = setup->options->history || restored_load(&last, folder, error);
    g_autofree char *place = last.comparison ? g_strdup(folder) : report_history_folder(folder);
    bool drawn =
        is_read && report_folder_check(place, last.comparison ? PARTS_WRITTEN : 0, error) &&
        (last.comparison ? write_comparison(last.comparison, setup, G_MAXSIZE, folder, error)
                         : draw_history(setup, place, error));
    restored_clear(&last);
    if (drawn)
        printf("%s/index.html\n", place);
    return drawn ? EXIT_PASSED : EXIT_UNJUDGED;
}

static int report(const struct options *options, GError **error) {
    const char *folder = options->output ? options->output : DEFAULT_REPORT;
    if (options->arguments && !options->arguments[1]) {
        error_set(error, "give both BASE and NEW, or neither to draw the last run or a --history");
        return EXIT_UNJUDGED;
    }
    if (!options->arguments &&
        (options->filters || options->strict || options->any_device || options->target)) {
        error_set(error,
                  "--filter, --strict, --any-device and --target need BASE and NEW to judge");
        return EXIT_UNJUDGED;
    }
    g_autoptr(Setup) setup = setup_new(options, error);
    if (!setup || !report_folder_check(folder, 0, error))
        return EXIT_UNJUDGED;
    return options->arguments ? judge_files(setup, folder, error) : draw(setup, folder, error);
}

const struct command report_command = {
    .name = "report",
    .arguments = "[BASE NEW]",
    .summary = "Write the page, summary and charts of two results files, or of a history",
    .options = JUDGING_OPTIONS "baselines history output",
    .most_arguments = 2,
    .run = report,
};
