#include "commands/commands.h"
#include "commands/setup.h"
#include "explain/account.h"
#include "report/report.h"
#include "store/shards.h"
#include "trace/cases.h"
#include "util/files.h"
#include "util/text.h"

static bool check_patterns(const struct setup *setup, const struct results *base,
                           const struct results *merged, GError **error) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < base->cases->len; i++)
        g_ptr_array_add(names, results_case(base, i)->name);
    for (size_t i = 0; i < merged->cases->len; i++)
        g_ptr_array_add(names, results_case(merged, i)->name);
    for (size_t i = 0; i < setup->settings->programs->len; i++)
        if (!cases_check_patterns(merged, setup->settings->programs->pdata[i], error))
            return false;
    return cases_check_patterns(merged, setup->settings->general, error) &&
           settings_check_sections(setup->settings, names, error);
}

/* One verdict over all cases, so that the chance of a false alarm does not grow with the shards. */
static int judge(const struct options *options, const struct shards *shards,
                 const struct results *merged, GError **error) {
    g_autoptr(Setup) setup = setup_new(options, error);
    g_autoptr(Rules) rules = setup ? setup_rules(setup, error) : NULL;
    g_autoptr(Results) base = rules ? shards_merge_bases(shards, error) : NULL;
    if (!base || (merged->leaves_sections && !check_patterns(setup, base, merged, error)))
        return -1;
    rules->mode = merged->self_check ? MODE_SELF_CHECK : merged->paired ? MODE_PAIRED : MODE_STORED;
    rules->base_label =
        merged->paired
            ? g_strdup_printf("%.12s, measured in alternation", base->commit ? base->commit : "?")
            : g_strdup_printf("the baseline of %s", base->time ? base->time : "this hardware");
    g_autoptr(Comparison) comparison = comparison_new(base, merged, rules);
    struct report_request request = {options->report, setup->settings, .history = options->history};
    if (!report_write(comparison, request, error))
        return -1;
    report_print(table_render, comparison);
    return comparison->status;
}

/* The report writes the merged results too. */
static bool needs_own_file(const struct options *options) {
    if (!options->output || !options->report)
        return options->output;
    g_autofree char *folder = g_path_get_dirname(options->output);
    g_autofree char *name = g_path_get_basename(options->output);
    return !g_str_equal(name, CANDIDATE_FILE) || !file_is_same(folder, options->report);
}

/* Returns -1 if it came to no result. */
static int combine(const struct options *options, GError **error) {
    bool saves = needs_own_file(options);
    if (saves && !results_check_destination(options->output, error))
        return -1;
    g_autoptr(Shards) shards = shards_load(options->arguments, error);
    g_autoptr(Results) merged = shards ? shards_merge(shards) : NULL;
    if (!merged || (saves && !results_save(merged, options->output, error)))
        return -1;
    if (options->report)
        return judge(options, shards, merged, error);
    size_t files = g_strv_length(options->arguments);
    printf("Merged %u case%s from %zu file%s into %s.\n", merged->cases->len,
           plural(merged->cases->len), files, plural(files), options->output);
    return EXIT_PASSED;
}

static bool prepare_outputs(const struct options *options, GError **error) {
    if (!options->report)
        return options->output ||
               FAIL(error, "name the merged file with -o, or a folder for a report with --report");
    g_autofree char *replaced = g_build_filename(options->report, CANDIDATE_FILE, NULL);
    for (char **path = options->arguments; *path; path++)
        if (file_is_same(*path, replaced))
            return FAIL(error, "%s: the report would replace it; give --report another folder",
                        *path);
    return report_folder_clear(options->report, PARTS_ALL, NULL, error);
}

static int merge(const struct options *options, GError **error) {
    if (!prepare_outputs(options, error))
        return EXIT_UNJUDGED;
    int status = combine(options, error);
    if (status < 0 && options->report)
        report_write_error((*error)->message, NULL, options->report, NULL);
    return status < 0 ? EXIT_UNJUDGED : status;
}

const struct command merge_command = {
    .name = "merge",
    .arguments = "FILE...",
    .summary = "Put the shards of a run together, and with --report judge them",
    .options = JUDGING_OPTIONS "baselines history report output",
    .fewest_arguments = 1,
    .most_arguments = G_MAXINT,
    .run = merge,
};
