#include "baseline/refresh.h"
#include "commands/commands.h"
#include "commands/refresh_report.h"
#include "commands/setup.h"
#include "gate/side.h"
#include "report/grid.h"
#include "report/run_table.h"
#include "store/baselines.h"
#include "util/files.h"
#include "util/text.h"

#include <unistd.h>

static void show_noisy_cases(const struct results *measured, const struct rules *rules,
                             GString *output) {
    for (size_t i = 0; i < measured->cases->len; i++) {
        double margin, visible = refresh_least_visible(measured, i, rules->settings, &margin);
        if (visible > margin)
            append_line(
                output,
                "%s: too noisy to gate at %.3g%%: only a slowdown above %.1f%% can be ruled "
                "out. Give it more work, or its own threshold.",
                results_case(measured, i)->name, 100 * margin, 100 * visible);
    }
}

struct tally {
    size_t storable, failed;
    bool has_times;
};

static struct tally show_obstacles(const struct refresh *refresh, GString *output) {
    struct tally tally = {.failed = run_table_count(refresh->measured, CASE_FAILED)};
    for (size_t i = 0; i < refresh->measured->cases->len; i++) {
        const struct case_result *result = results_case(refresh->measured, i);
        const char *obstacle = refresh_obstacle(refresh, result);
        if (obstacle)
            append_line(output, "%s: not stored, and any old entry stays: %s.", result->name,
                        obstacle);
        tally.storable += !obstacle;
        tally.has_times |= !obstacle && result->status == CASE_OK;
    }
    return tally;
}

/* The new baseline is safe on disk before anything is printed. */
static int store(const char *path, const struct refresh *refresh,
                 const struct refresh_report *report, GError **error) {
    const struct results *measured = refresh->measured;
    g_autoptr(GString) output = g_string_new(NULL);
    show_noisy_cases(measured, refresh->rules, output);
    struct tally tally = show_obstacles(refresh, output);
    g_autoptr(Results) refreshed = refresh_baseline(refresh);
    bool is_written = tally.has_times ||
                      (refresh->old && (tally.storable || !json_equal(refreshed->unmeasured,
                                                                      refresh->old->unmeasured)));
    if (is_written && !results_save(refreshed, path, error))
        return EXIT_UNJUDGED;
    size_t count = measured->cases->len;
    append_line(output, "Stored %zu of %zu case%s in %s.%s", is_written ? tally.storable : 0, count,
                plural(count), path, results_tested_no_gpu(measured) ? " " NO_GPU_TESTED : "");
    refresh_report_write(report, refresh, path);
    fputs(output->str, stdout);
    if (tally.failed)
        return EXIT_FAILED;
    return tally.has_times && tally.storable == count ? EXIT_PASSED : EXIT_UNJUDGED;
}

static bool load_old(const char *path, struct results **old, GError **error) {
    if (baselines_load(path, old, error))
        return true;
    g_prefix_error(error, "the old baseline must be readable, or deleted first: ");
    return false;
}

/* The old baseline is read again under a lock, since another refresh may have ended meanwhile. */
static int store_in_turn(const char *path, const struct side *side, const struct rules *rules,
                         const struct refresh_report *report, GError **error) {
    g_autofree char *folder = g_path_get_dirname(path);
    int lock = file_lock_folder(folder, error);
    if (lock < 0)
        return EXIT_UNJUDGED;
    g_autoptr(Results) old = NULL;
    int status = load_old(path, &old, error)
                     ? store(path, &(struct refresh){old, side->results, rules, !side->failure},
                             report, error)
                     : EXIT_UNJUDGED;
    close(lock);
    return status;
}

static int baseline(const struct options *options, GError **error) {
    g_autoptr(Setup) setup = setup_new(options, error);
    if (setup && setup->rounds && setup->rounds < BASELINE_ROUNDS) {
        error_set(error, "--rounds: a baseline needs %d or more", BASELINE_ROUNDS);
        return EXIT_UNJUDGED;
    }
    g_autoptr(Rules) rules = setup ? setup_rules(setup, error) : NULL;
    g_autoptr(Side) side =
        rules && setup_device(setup, true, error) && source_build_candidate(&setup->request, error)
            ? side_open(&setup->request, error)
            : NULL;
    if (!side)
        return EXIT_UNJUDGED;
    if (!setup->commit)
        notice("this is no git checkout with a commit, so the baseline cannot say what code it is "
               "of, and no later run can pair with it; commit first, or set KERNELGATE_COMMIT");
    rules->any_device = true; /* a refresh asks what the machine changed */
    rules->left_out = side->other_shards;
    rules->rerun_prefix = setup_rerun_prefix(setup, "run");
    g_autofree char *path = baselines_path(setup->settings->baselines, &side->results->machine);
    g_autoptr(Results) readable = NULL;
    if (!file_check_writable(path, error) || !load_old(path, &readable, error) ||
        !setup_check_sections(setup, side, NULL, readable, error))
        return EXIT_UNJUDGED;
    g_autoptr(RefreshReport) report =
        refresh_report_new(setup, &side->results->machine, readable, error);
    if (!report || !side_check(side, error) ||
        !side_measure(side, setup->rounds ? setup->rounds : BASELINE_ROUNDS, error))
        return EXIT_UNJUDGED;
    return store_in_turn(path, side, rules, report, error);
}

const struct command baseline_command = {
    .name = "baseline",
    .summary = "Record or refresh this hardware's baseline",
    .options = MEASURING_OPTIONS "build threshold baselines against output",
    .run = baseline,
};
