#include "measure/exec.h"

#include "util/files.h"
#include "util/process.h"
#include "util/text.h"

static struct results *run_in(const char *scratch, const struct request *request, GError **error) {
    const struct settings *settings = request->settings;
    g_autofree char *written = g_build_filename(scratch, "out.json", NULL);
    g_autofree char *imported = g_build_filename(scratch, "imported.json", NULL);
    g_autofree char *word = text_shell_word(written);
    g_autofree char *script = file_in_home("scripts/import_results.py");
    g_autoptr(GString) command = g_string_new(settings->exec);
    if (!g_string_replace(command, "{out}", word, 0)) {
        error_set(error, "--exec: put {out} in the command, where its results file goes");
        return NULL;
    }
    if (!process_run_shell(command->str, request->folder, settings->timeout_s, error))
        return NULL;
    g_autofree char *said = process_output(
        (const char *const[]){"python3", script, written, "-o", imported, NULL}, error);
    return said ? results_load(imported, error) : NULL;
}

struct results *exec_round(const struct request *request, GError **error) {
    g_autofree char *scratch = g_dir_make_tmp("kernelgate-XXXXXX", error);
    if (!scratch)
        return NULL;
    struct results *round = run_in(scratch, request, error);
    g_free(process_output((const char *const[]){"rm", "-rf", scratch, NULL}, NULL));
    return round;
}
