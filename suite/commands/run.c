#include "commands/commands.h"
#include "commands/setup.h"
#include "gate/side.h"
#include "report/pictures.h"
#include "report/run_table.h"
#include "util/process.h"
#include "util/progress.h"

enum { DEFAULT_ROUNDS = 10 };

static int print_outcome(const struct setup *setup, const struct results *results) {
    g_autofree char *rerun = setup_rerun_prefix(setup, "run");
    g_autoptr(GString) output = g_string_new(NULL);
    size_t quiet = 0, failed = run_table_count(results, CASE_FAILED);
    for (size_t i = 0; i < results->cases->len; i++)
        quiet +=
            results_case(results, i)->status == CASE_OK && !results_case(results, i)->disturbed;
    run_table_render(results, rerun, output);
    progress_clear();
    printf("%sMeasured %zu of %u cases; %zu failed.%s\n", output->str, quiet, results->cases->len,
           failed, results_tested_no_gpu(results) ? " " NO_GPU_TESTED : "");
    /* A shard can be empty when there are more shards than cases. */
    return failed ? EXIT_FAILED : quiet || results->cases->len == 0 ? EXIT_PASSED : EXIT_UNJUDGED;
}

/* An earlier file stays if there is nothing to put in its place. */
static int keep_partial(const struct setup *setup, struct side *side, GError **error) {
    const char *path = setup->options->output;
    if (side->results->cases->len == 0) {
        notice("interrupted before any case had a round");
        return EXIT_UNJUDGED;
    }
    side_mark_partial(side);
    print_outcome(setup, side->results);
    if (!path)
        notice("interrupted; the times are of the rounds that were finished");
    else if (results_save(side->results, path, error))
        notice("interrupted; the finished rounds are in %s, marked as partial", path);
    return EXIT_UNJUDGED;
}

static bool check_outputs(const char *path, const char *pictures, GError **error) {
    g_auto(Claims) claims = claims_new();
    pictures_claim(&claims, pictures);
    return results_check_destination(path, error) && claims_check(&claims, error);
}

static int run(const struct options *options, GError **error) {
    g_autoptr(Setup) setup = setup_new(options, error);
    g_autofree char *pictures =
        options->output ? g_strconcat(options->output, ".pictures", NULL) : NULL;
    if (!setup || (options->output && !check_outputs(options->output, pictures, error)) ||
        !setup_device(setup, true, error) || !source_build_candidate(&setup->request, error))
        return EXIT_UNJUDGED;
    setup->request.pictures = pictures;
    g_autoptr(Side) side = side_open(&setup->request, error);
    if (!side || !side_check(side, error))
        return EXIT_UNJUDGED;
    process_defer_interrupt();
    bool measured = side_measure(side, setup->rounds ? setup->rounds : DEFAULT_ROUNDS, error);
    if (process_was_interrupted()) {
        g_clear_error(error);
        return keep_partial(setup, side, error);
    }
    if (!measured)
        return EXIT_UNJUDGED;
    int status = print_outcome(setup, side->results);
    return !options->output || results_save(side->results, options->output, error) ? status
                                                                                   : EXIT_UNJUDGED;
}

const struct command run_command = {
    .name = "run",
    .summary = "Measure the cases, and write the results to the file after -o",
    .options = MEASURING_OPTIONS "build peers shard output",
    .run = run,
};
