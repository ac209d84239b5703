#include "commands/commands.h"
#include "commands/setup.h"
#include "explain/account.h"
#include "explain/explain.h"
#include "gate/revisions.h"
#include "gate/screening.h"
#include "report/pictures.h"
#include "report/report.h"
#include "store/baselines.h"
#include "util/advice.h"
#include "util/git.h"

/* All that a comparison borrows. */
struct regression {
    struct setup *setup;
    struct rules *rules;
    struct gate gate;
    struct revisions *revisions;
    struct head_start head_start;
    struct side *itself;
    struct results *baseline;
    struct narrowing narrowing;
    char *pictures;
};

static void regression_clear(struct regression *run) {
    head_start_clear(&run->head_start);
    side_free(run->gate.candidate);
    side_free(run->itself);
    revisions_free(run->revisions);
    results_free(run->baseline);
    rules_free(run->rules);
    setup_free(run->setup);
    json_decref(run->narrowing.elsewhere);
    json_decref(run->narrowing.cleared);
    g_free(run->pictures);
}

static bool pair_with(struct regression *run, struct side *base) {
    struct results *results = run->gate.candidate->results;
    if (!base)
        return false;
    run->gate.base_side = base;
    results->paired = true;
    results->pairing = g_uuid_string_random();
    base->results->pairing = g_strdup(results->pairing);
    return true;
}

/* What the revision has gained since the fork is not this change's doing. */
static bool open_revision(struct regression *run, const char *revision, GError **error) {
    const char *root = run->setup->request.root;
    g_autofree char *tip = git_commit_of(root, revision, error);
    g_autofree char *fork = tip ? git_fork_point(root, tip) : NULL;
    bool has_moved_on = fork && !g_str_equal(fork, tip) && git_is_branch(root, revision);
    if (!tip ||
        !pair_with(run, revisions_side(run->revisions, has_moved_on ? fork : tip, revision, error)))
        return false;
    run->rules->base_label = g_strdup_printf("%s%s (%.12s), measured in alternation",
                                             has_moved_on ? "where this forked from " : "",
                                             revision, run->gate.base_side->results->commit);
    if (!fork || has_moved_on)
        g_ptr_array_add(
            run->rules->notes,
            g_strdup_printf(fork ? "%s has moved on, so the base is the commit where the two "
                                   "forked. To compare with its tip, pass --base %.12s."
                                 : "This clone does not show where this forked from %s, so the "
                                   "base is %.12s, with all that it has gained since.",
                            revision, tip));
    return true;
}

static bool open_self_check(struct regression *run, GError **error) {
    const char *model = run->gate.candidate->results->machine.field[MACHINE_DEVICE];
    g_autofree char *known = baselines_describe(run->setup->settings->baselines);
    g_autofree char *absence = g_strdup_printf("no baseline for %s in %s (baselines there: %s)",
                                               model, run->setup->settings->baselines, known);
    if (running_in_ci())
        return FAIL(error,
                    "%s; run %s on this hardware and commit it, or compare "
                    "with %s",
                    absence, advise(ADVICE_BASELINE), advise(ADVICE_PAIR));
    run->gate.candidate->results->self_check = true;
    run->rules->base_label = g_strdup("this same build, measured in alternation");
    g_ptr_array_add(
        run->rules->notes,
        g_strdup_printf("There is %s, so the build was measured against itself.", absence));
    run->itself = side_open(&run->setup->request, error);
    return pair_with(run, run->itself);
}

static bool open_baseline(struct regression *run, GError **error) {
    struct results *results = run->gate.candidate->results;
    g_autofree char *path = baselines_path(run->setup->settings->baselines, &results->machine);
    if (!baselines_load(path, &run->baseline, error))
        return false;
    if (!run->baseline)
        return open_self_check(run, error);
    if (!run->rules->any_device &&
        machine_is_other_model(&run->baseline->machine, &results->machine))
        return FAIL(error, "%s: is from %s, not %s; delete it and run %s, or pass --any-device",
                    path, run->baseline->machine.field[MACHINE_DEVICE],
                    results->machine.field[MACHINE_DEVICE], advise(ADVICE_BASELINE));
    results->baseline_time = g_strdup(run->baseline->time); /* the history marks a refresh by it */
    run->gate.stored = run->baseline;
    run->gate.finder = revisions_finder(run->revisions, path);
    revisions_meanwhile(run->revisions, screen_ahead, &run->head_start);
    run->rules->base_label = g_steal_pointer(&path);
    return true;
}

static bool open_sides(struct regression *run, const struct options *options, GError **error) {
    run->setup = setup_new(options, error);
    run->rules = run->setup ? setup_rules(run->setup, error) : NULL;
    if (!run->rules || !setup_device(run->setup, true, error) ||
        !source_build_candidate(&run->setup->request, error))
        return false;
    run->setup->request.pictures = run->pictures;
    run->narrowing = (struct narrowing){options->filters, json_object(), json_object()};
    run->setup->request.narrowing = &run->narrowing;
    run->revisions = revisions_new(&run->setup->request);
    run->gate = (struct gate){.candidate = side_open(&run->setup->request, error),
                              .harness = {revisions_harnessed, run->revisions},
                              .rules = run->rules,
                              .first_rounds = run->setup->rounds};
    run->head_start.gate = &run->gate;
    return run->gate.candidate &&
           (options->base ? open_revision(run, options->base, error) : open_baseline(run, error)) &&
           setup_check_sections(run->setup, run->gate.candidate, run->gate.base_side, run->baseline,
                                error);
}

static struct comparison *judge(struct regression *run, const struct options *options,
                                GError **error) {
    const struct gate *gate = &run->gate;
    if (!open_sides(run, options, error))
        return NULL;
    run->rules->left_out = gate->candidate->other_shards;
    run->rules->rerun_prefix = setup_rerun_prefix(run->setup, "regress");
    if (options->changed && !run->itself && !gate_leave_out_unchanged(gate, error))
        return NULL;
    run->setup->request.needed = side_needed_modules(gate->candidate);
    if (!side_check(gate->candidate, error) || !gate_run(gate, error))
        return NULL;
    screen_small(gate);
    screen_with_sanitizers(&run->head_start);
    return comparison_new(gate_base(gate), gate->candidate->results, run->rules);
}

/* Takes the comparison. The causes can take longer than the verdict, which must not be lost with
 * them. Findings on one line are one, so they are grouped anew. */
static struct comparison *with_causes(const struct regression *run, struct comparison *comparison,
                                      const char *folder) {
    process_defer_interrupt();
    if (comparison->status == EXIT_SLOWER && run->setup->request.device->index != DEVICE_CPU)
        notice("the run has failed; looking for the cause, which Ctrl-C skips");
    explain_failures(&run->gate, comparison, folder);
    comparison_free(comparison);
    return comparison_new(gate_base(&run->gate), run->gate.candidate->results, run->rules);
}

static int regress(const struct options *options, GError **error) {
    const char *folder = options->output ? options->output : DEFAULT_REPORT;
    if (!report_folder_clear(folder, PARTS_ALL, NULL, error))
        return EXIT_UNJUDGED;
    report_renderer *render = report_find_format(options->format, error);
    struct regression run = {.pictures = g_build_filename(folder, PICTURES_FOLDER, NULL)};
    struct comparison *comparison = render ? judge(&run, options, error) : NULL;
    int status = comparison ? (int)comparison->status : EXIT_UNJUDGED;
    if (comparison && status != EXIT_PASSED)
        comparison = with_causes(&run, comparison, folder);
    if (comparison && report_write(comparison,
                                   (struct report_request){folder, run.setup->settings,
                                                           .history = options->history},
                                   error))
        report_print(render, comparison);
    else
        report_write_error((*error)->message, run.rules, folder, NULL);
    comparison_free(comparison);
    regression_clear(&run);
    return status;
}

const struct command regress_command = {
    .name = "regress",
    .summary = "Measure and judge, adding rounds only where the verdict is open",
    .options = MEASURING_OPTIONS JUDGING_OPTIONS
    "base build budget changed sanitize baselines history shard format output",
    .run = regress,
    .ends_with_tally = true,
};
