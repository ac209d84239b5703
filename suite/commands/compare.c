#include "commands/commands.h"
#include "commands/setup.h"
#include "explain/account.h"
#include "report/report.h"

static int compare(const struct options *options, GError **error) {
    report_renderer *render = report_find_format(options->format, error);
    g_autoptr(Setup) setup = render ? setup_new(options, error) : NULL;
    g_autoptr(Rules) rules = setup ? setup_rules(setup, error) : NULL;
    g_autoptr(Results) base = rules ? results_load(options->arguments[0], error) : NULL;
    g_autoptr(Results) candidate = base ? results_load(options->arguments[1], error) : NULL;
    if (!candidate)
        return EXIT_UNJUDGED;
    rules->base_label = g_strdup(options->arguments[0]);
    g_autoptr(Comparison) comparison = comparison_new(base, candidate, rules);
    report_print(render, comparison);
    return comparison->status;
}

const struct command compare_command = {
    .name = "compare",
    .arguments = "BASE NEW",
    .summary = "Judge one results file against another",
    .options = JUDGING_OPTIONS "format",
    .fewest_arguments = 2,
    .most_arguments = 2,
    .run = compare,
    .ends_with_tally = true,
};
