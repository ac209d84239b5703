/* A comparison for a CI service's test view. It is red exactly when the exit status is not 0. */
#include "report/escape.h"
#include "report/figures.h"
#include "report/report.h"
#include "util/text.h"

enum outcome { PASSED, FAILURE, ERROR, SKIPPED, OUTCOMES };

struct suite {
    GString *tests;
    size_t counts[OUTCOMES];
};

struct test {
    const char *group, *name;
    enum outcome outcome;
    const char *message;
    const GPtrArray *lines;
    double time_ns;
};

static void add_lines(GString *output, const GPtrArray *lines) {
    for (size_t i = 0; i < lines->len; i++) {
        escape_xml(output, lines->pdata[i]);
        g_string_append_c(output, '\n');
    }
}

static void add_test(struct suite *suite, struct test test) {
    static const char *const tags[OUTCOMES] = {"system-out", "failure", "error", "skipped"};
    GString *output = suite->tests;
    suite->counts[test.outcome]++;
    g_string_append_printf(output, "  <testcase classname=\"%s\" name=\"", test.group);
    escape_xml(output, test.name);
    g_string_append_printf(output, "\" time=\"%.9f\">\n   <%s", test.time_ns / 1e9,
                           tags[test.outcome]);
    if (test.outcome != PASSED) {
        g_string_append(output, " message=\"");
        escape_xml(output, test.message);
        g_string_append_c(output, '"');
    }
    g_string_append_c(output, '>');
    add_lines(output, test.lines);
    g_string_append_printf(output, "</%s>\n  </testcase>\n", tags[test.outcome]);
}

static enum outcome outcome_of(const struct judged_case *judged) {
    if (judged->status != EXIT_PASSED)
        return judged->status == EXIT_UNJUDGED ? ERROR : FAILURE;
    return judged->verdict == VERDICT_SAME || judged->verdict == VERDICT_FASTER ? PASSED : SKIPPED;
}

static GPtrArray *describe(const struct judged_case *judged) {
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(lines, g_strconcat(verdict_names[judged->verdict], *judged->reason ? ": " : "",
                                       judged->reason, NULL));
    if (judged->compared)
        g_ptr_array_add(lines, figures_comparison(judged));
    if (judged->excuse)
        g_ptr_array_add(lines, g_strconcat("allowed: ", judged->excuse, NULL));
    for (size_t i = 0; i < judged->clues->len; i++)
        g_ptr_array_add(lines, g_strdup(judged->clues->pdata[i]));
    if (judged->rerun)
        g_ptr_array_add(lines, g_strconcat("rerun: ", judged->rerun, NULL));
    return lines;
}

static void add_case(struct suite *suite, const struct judged_case *judged) {
    g_autoptr(GPtrArray) lines = describe(judged);
    double time_ns = case_has(judged->candidate, MEASURE_TIME)
                         ? case_estimate(judged->candidate, MEASURE_TIME).value
                         : 0;
    add_test(suite, (struct test){"kernelgate", judged->name, outcome_of(judged), lines->pdata[0],
                                  lines, time_ns});
}

/* Test views show only test cases, so what concerns the whole run becomes one too. */
static void add_tests(struct suite *suite, const struct comparison *comparison) {
    enum exit_status worst_case = EXIT_PASSED;
    if (comparison->gate_edits->len)
        add_test(suite, (struct test){"kernelgate.run", "Edits to the gate", PASSED,
                                      .lines = comparison->gate_edits});
    for (size_t i = 0; i < comparison->warnings->len; i++) {
        g_autofree char *name = g_strdup_printf("Warning %zu", i + 1);
        g_autoptr(GPtrArray) lines = g_ptr_array_new();
        g_ptr_array_add(lines, comparison->warnings->pdata[i]);
        add_test(suite,
                 (struct test){"kernelgate.run", name, SKIPPED, lines->pdata[0], .lines = lines});
    }
    for (size_t i = 0; i < comparison->cases->len; i++) {
        add_case(suite, comparison_case(comparison, i));
        worst_case = MAX(worst_case, comparison_case(comparison, i)->status);
    }
    if (comparison->status > worst_case)
        add_test(suite, (struct test){"kernelgate.run", "The run could be judged", ERROR,
                                      comparison->summary, .lines = comparison->notes});
}

void junit_render(const struct comparison *comparison, GString *output) {
    g_autoptr(GString) tests = g_string_new(NULL);
    struct suite suite = {.tests = tests};
    add_tests(&suite, comparison);
    const size_t *counts = suite.counts;
    g_string_append_printf(
        output,
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
        " <testsuite name=\"kernelgate\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" "
        "skipped=\"%zu\">\n"
        "  <properties><property name=\"exit_status\" value=\"%d\"/></properties>\n"
        "%s  <system-out>",
        counts[PASSED] + counts[FAILURE] + counts[ERROR] + counts[SKIPPED], counts[FAILURE],
        counts[ERROR], counts[SKIPPED], comparison->status, tests->str);
    add_lines(output, comparison->notes);
    escape_xml(output, comparison->summary);
    g_string_append(output, "</system-out>\n </testsuite>\n</testsuites>\n");
}
