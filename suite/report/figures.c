#include "report/figures.h"

#include "util/text.h"

struct estimate case_estimate(const struct case_result *result, enum measure measure) {
    g_autofree double *values = case_values(result, measure);
    return median_estimate(values, result->rounds->len);
}

bool figures_is_range(const struct case_result *result, enum measure measure) {
    return case_has(result, measure) && result->rounds->len > 1 &&
           !case_estimate(result, measure).confident;
}

char *figures_value(const struct case_result *result, enum measure measure) {
    return case_has(result, measure) ? measure_text(measure, case_median(result, measure)) : NULL;
}

char *figures_interval(const struct case_result *result, enum measure measure) {
    if (!case_has(result, measure) || result->rounds->len < 2)
        return NULL;
    struct estimate level = case_estimate(result, measure);
    double size;
    measure_unit_for(measure, level.value, &size);
    double low = level.low / size, high = level.high / size;
    bool is_whole = size == 1 && !measure_is_time(measure);
    return g_strdup_printf("[%.*f, %.*f]%s", is_whole ? 0 : text_time_decimals(low), low,
                           is_whole ? 0 : text_time_decimals(high), high,
                           level.confident ? "" : "*");
}

char *figures_throughput(const struct case_result *result) {
    const GArray *figures = case_has(result, MEASURE_TIME) ? result->figures : NULL;
    ARRAY_FOREACH (struct figure, figure, figures) {
        const char *unit = figure->unit;
        double amount = figure->amount;
        if (!unit || amount <= 0)
            continue;
        if (figure->kind == FIGURE_RATE) {
            g_autofree char *per_second = g_strconcat(unit, "/s", NULL);
            return text_scaled(amount / case_median(result, MEASURE_TIME) * 1e9, per_second);
        }
        if (figure->kind == FIGURE_COST) {
            g_autofree char *each = text_duration(case_median(result, MEASURE_TIME) / amount);
            return g_strconcat(each, "/", unit, NULL);
        }
    }
    return NULL;
}

char *figures_change_interval(struct estimate change) {
    g_autofree char *low = text_change(change.low), *high = text_change(change.high);
    return change.confident ? g_strdup_printf("[%s, %s]", low, high) : NULL;
}

char *figures_details(const struct case_result *result) {
    if (!case_has(result, MEASURE_TIME))
        return NULL;
    GString *text = g_string_new(NULL);
    ARRAY_FOREACH (struct phase, phase, case_round(result, 0)->phases) {
        g_autofree char *time = text_duration(case_phase_ns(result, phase->name));
        g_string_append_printf(text, "%s%s %s", text->len ? ", " : "", phase->name, time);
    }
    ARRAY_FOREACH (struct figure, figure, result->figures)
        if (figure->kind == FIGURE_METRIC && figure->unit)
            g_string_append_printf(text, "%s%.4g %s", text->len ? ", " : "", figure->amount,
                                   figure->unit);
    return g_string_free(text, text->len == 0);
}

const char *figures_basis(const struct judged_case *judged) {
    return judged->compared ? basis_names[judged->lead->ruling.basis] : NULL;
}

char *figures_factor(double ratio) {
    return g_strdup_printf(ratio >= 0.1 && ratio < 100 ? "%.2f×" : "%.3g×", ratio);
}

char *figures_verdict(const struct judged_case *judged) {
    const char *verdict = verdict_names[judged->verdict];
    if (judged->lead->measure == MEASURE_TIME)
        return g_strconcat(verdict, judged->excuse ? " (allowed)" : NULL, NULL);
    return g_strdup_printf("%s (%s%s)", verdict, measure_kinds[judged->lead->measure].name,
                           judged->excuse ? ", allowed" : "");
}

enum tone figures_tone(const struct judged_case *judged) {
    if (judged->status != EXIT_PASSED)
        return TONE_BAD;
    return judged->verdict == VERDICT_SAME     ? TONE_PLAIN
           : judged->verdict == VERDICT_FASTER ? TONE_GOOD
                                               : TONE_DOUBT;
}

char *figures_change(const struct judged_case *judged) {
    if (!judged->compared)
        return NULL;
    g_autofree char *change = text_change(judged->lead->change.value);
    g_autofree char *interval = figures_change_interval(judged->lead->change);
    return g_strjoin(" ", change, interval, NULL);
}

char *figures_before_and_after(const struct judged_case *judged,
                               const struct judged_measure *weighed, const char *arrow) {
    bool is_named = weighed->measure != MEASURE_TIME || weighed != judged->lead;
    g_autofree char *before = figures_value(weighed->base, weighed->measure);
    g_autofree char *after = figures_value(judged->candidate, weighed->measure);
    return g_strdup_printf("%s%s%s %s %s", is_named ? measure_kinds[weighed->measure].name : "",
                           is_named ? " " : "", before, arrow, after);
}

char *figures_comparison(const struct judged_case *judged) {
    if (!judged->compared)
        return NULL;
    g_autofree char *values = figures_before_and_after(judged, judged->lead, "→");
    g_autofree char *change = figures_change(judged);
    return g_strdup_printf("%s, %s", values, change);
}

GPtrArray *figures_other_measures(const struct judged_case *judged) {
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    for (enum measure measure = 0; measure < MEASURES; measure++) {
        const struct judged_measure *weighed = &judged->measures[measure];
        if (!weighed->base || weighed == judged->lead)
            continue;
        g_autofree char *values = figures_before_and_after(judged, weighed, "→");
        g_autofree char *change = text_change(weighed->change.value);
        g_ptr_array_add(lines, g_strconcat(values, ", ", change, weighed->is_judged ? ": " : NULL,
                                           verdict_names[weighed->ruling.verdict], NULL));
    }
    return lines;
}
