#include "report/report.h"

#include "explain/account.h"
#include "history/record.h"
#include "report/charts.h"
#include "report/timelines.h"
#include "util/advice.h"
#include "util/files.h"
#include "util/progress.h"
#include "util/timesheet.h"

#define TRENDS_FOLDER "trends"

static const struct format {
    const char *name, *file;
    report_renderer *render;
} formats[] = {
    {"table", NULL, table_render},       {"json", COMPARISON_FILE, json_render},
    {"markdown", NULL, markdown_render}, /* its file also has the history and the charts */
    {"junit", JUNIT_FILE, junit_render}, {"csv", CSV_FILE, csv_render},
    {"full", NULL, full_table_render},
};

report_renderer *report_find_format(const char *name, GError **error) {
    g_autoptr(GString) known = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (!name || g_ascii_strcasecmp(name, formats[i].name) == 0)
            return formats[i].render;
        g_string_append_printf(known, "%s%s", i ? ", " : "", formats[i].name);
    }
    error_set(error, "--format: '%s' is none of %s", name, known->str);
    return NULL;
}

void report_print(report_renderer *render, const struct comparison *comparison) {
    g_autoptr(GString) output = g_string_new(NULL);
    render(comparison, output);
    progress_clear();
    fputs(output->str, stdout);
}

static bool write_text(const GString *text, const char *folder, const char *name, GError **error) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return file_write(path, text->str, text->len, error);
}

static bool write_side(const struct results *results, const char *folder, const char *name,
                       GError **error) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return !results || results_save(results, path, error);
}

static bool write_for_programs(const struct comparison *comparison, const char *folder,
                               GError **error) {
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (!formats[i].file)
            continue;
        g_autoptr(GString) output = g_string_new(NULL);
        formats[i].render(comparison, output);
        if (!write_text(output, folder, formats[i].file, error))
            return false;
    }
    return write_side(comparison->base, folder, BASE_FILE, error) &&
           write_side(comparison->candidate, folder, CANDIDATE_FILE, error);
}

static void add_warning(struct contents *contents, char *note) {
    notice("%s", note);
    g_ptr_array_add(contents->notes, note);
}

static bool write_for_people(struct contents *contents, const char *folder, GError **error) {
    g_autoptr(GError) trouble = NULL;
    contents->folder = folder;
    if (contents->row_count && !charts_draw(contents, &trouble))
        add_warning(contents, g_strconcat("No charts were drawn: ", trouble->message, NULL));
    else if (contents->row_count > MOST_CHARTED_CASES)
        g_ptr_array_add(contents->notes, g_strdup_printf("Only the first %d cases have charts.",
                                                         MOST_CHARTED_CASES));
    g_autoptr(GString) page = g_string_new(NULL), summary = g_string_new(NULL);
    page_render(contents, page);
    if (contents->comparison)
        summary_render(contents, summary);
    return timelines_write(contents, error) && write_text(page, folder, PAGE_FILE, error) &&
           (!contents->comparison || write_text(summary, folder, SUMMARY_FILE, error));
}

bool report_write(const struct comparison *comparison, struct report_request request,
                  GError **error) {
    TIMESHEET("writing the report");
    const char *folder = request.folder;
    if (!report_folder_clear(folder, PARTS_WRITTEN, request.inputs, error) ||
        !write_for_programs(comparison, folder, error))
        return false;
    g_autofree char *own = history_device_folder(request.settings, &comparison->candidate->machine);
    g_autoptr(GError) trouble = NULL;
    g_autoptr(History) runs = history_load_recent(request.history ? request.history : own,
                                                  MOST_CHARTED_RUNS, request.settings, &trouble);
    g_autoptr(Contents) contents = contents_new(comparison, runs);
    contents->png_cases = request.png_cases;
    if (trouble)
        add_warning(contents, g_strconcat("The history is left out: ", trouble->message, NULL));
    return write_for_people(contents, folder, error);
}

void report_write_error(const char *message, const struct rules *rules, const char *folder,
                        char *const *inputs) {
    g_autoptr(Comparison) comparison = comparison_from_error(message);
    for (size_t i = 0; rules && i < rules->gate_edits->len; i++)
        g_ptr_array_add(comparison->gate_edits, g_strdup(rules->gate_edits->pdata[i]));
    g_autoptr(Contents) contents = contents_new(comparison, NULL);
    if (report_folder_clear(folder, PARTS_WRITTEN, inputs, NULL) &&
        write_for_programs(comparison, folder, NULL))
        write_for_people(contents, folder, NULL);
}

char *report_history_folder(const char *folder) {
    g_autofree char *comparison = g_build_filename(folder, COMPARISON_FILE, NULL);
    return g_build_filename(
        folder, g_file_test(comparison, G_FILE_TEST_EXISTS) ? TRENDS_FOLDER : NULL, NULL);
}

bool report_write_history(const struct settings *settings, const char *history, const char *folder,
                          GError **error) {
    g_autoptr(History) runs = history_load(history, settings, error);
    if (!runs)
        return false;
    g_autoptr(Contents) contents = contents_new(NULL, runs);
    contents->png_cases = MOST_CHARTED_CASES;
    if (!contents->row_count)
        add_warning(
            contents,
            g_strdup_printf("There is nothing to draw: %s holds no recorded run; %s adds one.",
                            history, advise(ADVICE_RECORD)));
    return report_folder_clear(folder, PART_PAGE, NULL, error) &&
           write_for_people(contents, folder, error);
}
