#include "report/report.h"

#include "util/files.h"

#include <glib/gstdio.h>

static const struct format {
    const char *name, *file;
    report_renderer *render;
} formats[] = {
    {"table", NULL, table_render},
    {"json", "comparison.json", json_render},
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

static void remove_file(const char *folder, const char *name) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_unlink(path);
}

bool report_prepare(const char *folder, GError **error) {
    g_autofree char *trial = g_build_filename(folder, "results.json", NULL);
    if (!file_check_writable(trial, error))
        return false;
    remove_file(folder, "base.json");
    remove_file(folder, "results.json");
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (formats[i].file)
            remove_file(folder, formats[i].file);
    return true;
}

static bool write_side(const struct results *results, const char *folder, const char *name,
                       GError **error) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return !results || results_save(results, path, error);
}

bool report_write(const struct comparison *comparison, G_GNUC_UNUSED const char *history,
                  const char *folder, GError **error) {
    for (const struct format *format = formats; format < formats + G_N_ELEMENTS(formats);
         format++) {
        if (!format->file)
            continue;
        g_autofree char *path = g_build_filename(folder, format->file, NULL);
        g_autoptr(GString) output = g_string_new(NULL);
        format->render(comparison, output);
        if (!file_write(path, output->str, output->len, error))
            return false;
    }
    return write_side(comparison->base, folder, "base.json", error) &&
           write_side(comparison->candidate, folder, "results.json", error);
}
