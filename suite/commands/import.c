#include "store/import.h"
#include "commands/commands.h"
#include "commands/setup.h"
#include "report/run_table.h"
#include "util/files.h"
#include "util/text.h"

static bool check_output(const struct options *options, GError **error) {
    if (!options->output)
        return FAIL(error, "name the file to write with -o");
    for (char **path = options->arguments; *path; path++)
        if (file_is_same(*path, options->output))
            return FAIL(error, "%s: is an input too; write to another file", options->output);
    return results_check_destination(options->output, error);
}

/* A failed benchmark is a result like any other: `compare` gives the verdict. */
static int import(const struct options *options, GError **error) {
    g_autoptr(Setup) setup = setup_new(options, error);
    g_autoptr(Results) results =
        setup && check_output(options, error)
            ? import_files(options->arguments, setup->settings->general->bound, false, error)
            : NULL;
    import_end();
    if (!results || !results_save(results, options->output, error))
        return EXIT_UNJUDGED;
    import_show_notes(results);
    guint files = g_strv_length(options->arguments);
    printf("Imported %u case%s from %u file%s: %zu ok, %zu failed, %zu skipped.\n",
           results->cases->len, plural(results->cases->len), files, plural(files),
           run_table_count(results, CASE_OK), run_table_count(results, CASE_FAILED),
           run_table_count(results, CASE_SKIPPED));
    return EXIT_PASSED;
}

const struct command import_command = {
    .name = "import",
    .arguments = "FILE... -o FILE",
    .summary = "Read results of nvbench, Google Benchmark, hyperfine, pytest-benchmark or your own",
    .options = "bound settings output",
    .fewest_arguments = 1,
    .most_arguments = G_MAXINT,
    .run = import,
};
