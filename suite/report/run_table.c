#include "report/run_table.h"

#include "report/figures.h"
#include "report/grid.h"
#include "util/text.h"

static void add_row(struct grid *grid, const struct case_result *result) {
    static const enum colour colours[CASE_STATUSES] = {COLOUR_GREEN, COLOUR_RED, COLOUR_YELLOW};
    grid_add(grid, result->name, COLOUR_NONE);
    grid_take(grid, figures_value(result, MEASURE_TIME));
    grid_take(grid, figures_interval(result, MEASURE_TIME));
    grid_take(grid, figures_throughput(result));
    if (result->disturbed)
        grid_add(grid, "disturbed", COLOUR_YELLOW);
    else
        grid_add(grid, case_status_names[result->status], colours[result->status]);
    grid_take(grid, figures_details(result));
}

void run_table_explain(const struct case_result *result, const char *rerun_prefix,
                       GString *output) {
    const char *message = result->disturbed ? result->disturbed : result->message;
    g_autofree char *word = text_shell_word(result->name);
    if (message)
        append_line(output, "%s: %s", result->name, message);
    if (result->status == CASE_FAILED)
        append_line(output, "  rerun: %s%s", rerun_prefix, word);
}

static void add_warnings(const struct case_result *result, GString *output) {
    ARRAY_FOREACH (const char *, warning, result->checks.warnings)
        append_line(output, "Warning: %s: %s", result->name, *warning);
}

void run_table_render(const struct results *results, const char *rerun_prefix, GString *output) {
    struct grid *grid = grid_new("case|>median|95% interval|>throughput|status|details");
    bool has_range = false;
    for (int failed = 1; failed >= 0; failed--)
        for (size_t i = 0; i < results->cases->len; i++) {
            const struct case_result *result = results_case(results, i);
            if ((result->status == CASE_FAILED) == failed)
                add_row(grid, result);
            has_range |= figures_is_range(result, MEASURE_TIME);
        }
    grid_finish(grid, output);
    if (has_range)
        append_line(output, "%s", RANGE_FOOTNOTE);
    g_string_append_c(output, '\n');
    for (size_t i = 0; i < results->cases->len; i++) {
        run_table_explain(results_case(results, i), rerun_prefix, output);
        add_warnings(results_case(results, i), output);
    }
}

size_t run_table_count(const struct results *results, enum case_status status) {
    size_t count = 0;
    for (size_t i = 0; i < results->cases->len; i++)
        count += results_case(results, i)->status == status;
    return count;
}
