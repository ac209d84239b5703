#include "commands/refresh_report.h"

#include "explain/account.h"
#include "history/run_file.h"
#include "report/grid.h"
#include "report/report.h"
#include "report/run_table.h"
#include "store/baselines.h"
#include "util/files.h"
#include "util/progress.h"

static gint64 measured_at(const struct results *results) {
    g_autoptr(GDateTime) time = results->time ? run_time_parse(results->time) : NULL;
    return time ? g_date_time_to_unix(time) : 0;
}

/* A CPU's times say nothing of a GPU's. Another model's damaged file must not stop this one. */
static void find_newest(struct refresh_report *report, const char *baselines,
                        const struct machine *machine) {
    g_autoptr(GPtrArray) folders = file_list(baselines, "");
    for (size_t i = 0; i < folders->len; i++) {
        g_autofree char *path = g_build_filename(folders->pdata[i], BASELINE_FILE, NULL);
        g_autoptr(GError) flaw = NULL;
        g_autoptr(Results) found =
            g_file_test(path, G_FILE_TEST_EXISTS) ? results_load(path, &flaw) : NULL;
        if (flaw)
            notice("%s", flaw->message);
        if (!found || machine_is_cpu(&found->machine) != machine_is_cpu(machine) ||
            (report->other && measured_at(found) <= measured_at(report->other)))
            continue;
        results_free(report->other);
        g_free(report->other_path);
        report->other = g_steal_pointer(&found);
        report->other_path = g_steal_pointer(&path);
    }
}

static char *find_named(const char *name, const char *baselines, GError **error) {
    g_autofree char *as_folder = g_build_filename(name, BASELINE_FILE, NULL);
    g_autofree char *as_device = g_build_filename(baselines, name, BASELINE_FILE, NULL);
    const char *const paths[] = {name, as_folder, as_device};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
        if (g_file_test(paths[i], G_FILE_TEST_IS_REGULAR))
            return g_strdup(paths[i]);
    g_autofree char *known = baselines_describe(baselines);
    error_set(error, "--against: '%s' is neither a results file nor a device in %s (there: %s)",
              name, baselines, known);
    return NULL;
}

struct refresh_report *refresh_report_new(const struct setup *setup, const struct machine *machine,
                                          bool has_own_baseline, GError **error) {
    const struct options *options = setup->options;
    g_autoptr(RefreshReport) report = g_new0(struct refresh_report, 1);
    report->folder = options->output ? options->output : DEFAULT_REPORT;
    if (options->against) {
        report->other_path = find_named(options->against, setup->settings->baselines, error);
        report->other = report->other_path ? results_load(report->other_path, error) : NULL;
        if (!report->other)
            return NULL;
    } else if (!has_own_baseline) {
        find_newest(report, setup->settings->baselines, machine);
    }
    bool is_written = report->other || has_own_baseline;
    return report_folder_check(report->folder, is_written ? PARTS_ALL : 0, error)
               ? g_steal_pointer(&report)
               : NULL;
}

void refresh_report_free(struct refresh_report *report) {
    results_free(report->other);
    g_free(report->other_path);
    g_free(report);
}

static void compare(const struct refresh_report *report, const struct refresh *refresh,
                    const char *path, GString *output) {
    const struct results *measured = refresh->measured;
    g_autoptr(Comparison) comparison =
        comparison_new(report->other ? report->other : refresh->old, measured, refresh->rules);
    comparison->base_label = g_strdup(report->other ? report->other_path : path);
    g_autofree char *page = g_build_filename(report->folder, PAGE_FILE, NULL);
    g_autoptr(GError) trouble = NULL;
    struct report_request request = {report->folder, .settings = refresh->rules->settings};
    if (!report_folder_clear(report->folder, PARTS_ALL, NULL, &trouble) ||
        !report_write(comparison, request, &trouble))
        notice("no report was written: %s", trouble->message);
    table_render_rows(comparison, trouble ? NULL : page, output);
    for (size_t i = 0; i < measured->cases->len; i++)
        run_table_explain(results_case(measured, i), refresh->rules->rerun_prefix, output);
    if (!trouble)
        append_line(output, "Old against new: %s", page);
}

void refresh_report_write(const struct refresh_report *report, const struct refresh *refresh,
                          const char *path) {
    g_autoptr(GString) output = g_string_new(NULL);
    if (report->other || refresh->old)
        compare(report, refresh, path, output);
    else
        run_table_render(refresh->measured, refresh->rules->rerun_prefix, output);
    progress_clear();
    fputs(output->str, stdout);
}
