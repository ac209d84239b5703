#include "store/baselines.h"

#include "util/files.h"
#include "util/text.h"

#include <errno.h>
#include <glib/gstdio.h>

char *baselines_device_folder(const char *baselines, const struct machine *machine) {
    enum { LONGEST_NAME = 100 };
    g_autofree char *model = g_ascii_strdown(machine->field[MACHINE_DEVICE], -1);
    g_autoptr(GString) name = g_string_new(machine_is_cpu(machine) ? "cpu" : "");
    g_auto(GStrv) words = g_strsplit(g_strcanon(model, G_CSET_a_2_z G_CSET_DIGITS, ' '), " ", -1);
    for (char **word = words; *word; word++)
        if (**word)
            g_string_append_printf(name, "%s%s", name->len ? "-" : "", *word);
    g_string_truncate(name, LONGEST_NAME);
    return g_build_filename(baselines, name->len ? name->str : "unnamed", NULL);
}

char *baselines_path(const char *baselines, const struct machine *machine) {
    g_autofree char *folder = baselines_device_folder(baselines, machine);
    return g_build_filename(folder, BASELINE_FILE, NULL);
}

/* A link that leads nowhere, at any step of the path, stands for something that should be there. */
static bool is_absent(const char *path) {
    GStatBuf status;
    if (g_lstat(path, &status) == 0 || errno != ENOENT)
        return false;
    g_autofree char *folder = g_path_get_dirname(path);
    return g_file_test(folder, G_FILE_TEST_IS_DIR) || is_absent(folder);
}

bool baselines_load(const char *path, struct results **baseline, GError **error) {
    *baseline = NULL;
    return is_absent(path) || (*baseline = results_load(path, error));
}

char *baselines_describe(const char *baselines) {
    g_autoptr(GPtrArray) folders = file_list(baselines, "");
    GString *names = g_string_new(NULL);
    for (size_t i = 0; i < folders->len; i++) {
        g_autofree char *path =
            g_build_filename(g_ptr_array_index(folders, i), BASELINE_FILE, NULL);
        g_autofree char *name = g_path_get_basename(g_ptr_array_index(folders, i));
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            text_add_item(names, ", ", "%s", name);
    }
    return g_string_free(g_string_append(names, names->len ? "" : "none"), FALSE);
}
