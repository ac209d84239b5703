#include "report/figures.h"

#include "util/text.h"

static bool has_time(const struct case_result *result) {
    return result && result->status == CASE_OK && result->rounds->len > 0;
}

struct estimate case_time(const struct case_result *result) {
    g_autofree double *medians = case_round_medians(result);
    return median_estimate(medians, result->rounds->len);
}

bool figures_time_is_range(const struct case_result *result) {
    return has_time(result) && result->rounds->len > 1 && !case_time(result).confident;
}

char *figures_time(const struct case_result *result) {
    return has_time(result) ? text_duration(case_time(result).value) : NULL;
}

char *figures_time_interval(const struct case_result *result) {
    if (!has_time(result) || result->rounds->len < 2)
        return NULL;
    struct estimate time = case_time(result);
    double unit_ns = 1;
    while (time.value / unit_ns >= 999.95 && unit_ns < 1e9)
        unit_ns *= 1000;
    return g_strdup_printf("[%#.4g, %#.4g]%s", time.low / unit_ns, time.high / unit_ns,
                           time.confident ? "" : "*");
}

char *figures_throughput(const struct case_result *result) {
    size_t index;
    json_t *figure;
    json_array_foreach (has_time(result) ? result->figures : NULL, index, figure) {
        const char *kind = json_text(figure, "kind"), *unit = json_text(figure, "unit");
        double amount = json_number_value(json_object_get(figure, "amount"));
        if (!kind || !unit || amount <= 0)
            continue;
        if (g_str_equal(kind, "rate")) {
            g_autofree char *per_second = g_strconcat(unit, "/s", NULL);
            return text_scaled(amount / case_time(result).value * 1e9, per_second);
        }
        if (g_str_equal(kind, "cost")) {
            g_autofree char *each = text_duration(case_time(result).value / amount);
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
    if (!has_time(result))
        return NULL;
    GString *text = g_string_new(NULL);
    const char *name;
    json_t *value;
    json_object_foreach (case_round(result, 0)->phases_ns, name, value) {
        g_autofree char *time = text_duration(case_phase_ns(result, name));
        g_string_append_printf(text, "%s%s %s", text->len ? ", " : "", name, time);
    }
    size_t index;
    json_array_foreach (result->figures, index, value)
        if (g_strcmp0(json_text(value, "kind"), "metric") == 0 && json_text(value, "unit"))
            g_string_append_printf(text, "%s%.4g %s", text->len ? ", " : "",
                                   json_number_value(json_object_get(value, "amount")),
                                   json_text(value, "unit"));
    return g_string_free(text, text->len == 0);
}
