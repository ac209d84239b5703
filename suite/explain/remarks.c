/* What is said of a whole run, and decides nothing. */
#include "explain/account.h"

#include "util/advice.h"
#include "util/text.h"

enum { MOST_NAMED = 3 };

/* Each reason once, however many cases share it. */
static void note_missing_code(struct comparison *comparison) {
    for (size_t i = 0; i < comparison->cases->len; i++) {
        const struct judged_case *judged = comparison_case(comparison, i);
        if (!judged->compared || !judged->candidate->unpaired)
            continue;
        g_autofree char *note = g_strdup_printf(
            "Stored samples stood in where the baseline's code could not be had: %s.",
            judged->candidate->unpaired);
        if (!g_ptr_array_find_with_equal_func(comparison->notes, note, g_str_equal, NULL))
            g_ptr_array_add(comparison->notes, g_steal_pointer(&note));
    }
}

static void note_idle_threshold(struct comparison *comparison) {
    size_t host_bound = 0;
    for (size_t i = 0; i < comparison->cases->len; i++) {
        const struct judged_case *judged = comparison_case(comparison, i);
        if (judged->compared && !judged->base->host_bound)
            return;
        host_bound += judged->compared;
    }
    if (host_bound)
        g_ptr_array_add(comparison->notes,
                        g_strdup("--threshold reached no case: it is for device-bound ones. Pass "
                                 "--bound device, to the baseline too, if the GPU bounds these "
                                 "benchmarks, or set host_threshold in " SETTINGS_FILE "."));
}

/* Every traced program has a total, so nothing else would show the mistake. */
static void note_other_command(struct comparison *comparison) {
    for (size_t i = 0; i < comparison->cases->len; i++) {
        const struct judged_case *judged = comparison_case(comparison, i);
        if (judged->compared && judged->base->role == ROLE_TOTAL &&
            judged->base->provenance.source &&
            g_strcmp0(judged->base->provenance.source, judged->candidate->provenance.source) != 0)
            g_ptr_array_add(comparison->notes,
                            g_strdup_printf("The base is of another command: %s.",
                                            judged->base->provenance.source));
    }
}

static void note_what_is_left_out(struct comparison *comparison) {
    const struct results *candidate = comparison->candidate;
    size_t unchanged = json_object_size(candidate->unchanged);
    if (comparison->base->partial)
        g_ptr_array_add(comparison->notes,
                        g_strdup("The base is partial: its run was interrupted."));
    if (candidate->partial && json_object_size(candidate->unmeasured) == 0)
        g_ptr_array_add(comparison->notes, g_strdup("This run is partial: it was interrupted."));
    if (unchanged)
        g_ptr_array_add(comparison->notes,
                        g_strdup_printf("Left out: %zu case%s whose fingerprint is the base's.",
                                        unchanged, plural(unchanged)));
}

/* Each warning, to the names of the cases that have it. */
static json_t *group_warnings(const struct comparison *comparison) {
    json_t *groups = json_object();
    for (size_t i = 0; i < comparison->cases->len; i++) {
        const struct case_result *result = comparison_case(comparison, i)->candidate;
        const GArray *warnings = result ? result->checks.warnings : NULL;
        ARRAY_FOREACH (const char *, text, warnings) {
            if (!json_object_get(groups, *text))
                json_object_set_new(groups, *text, json_array());
            json_array_append_new(json_object_get(groups, *text), text_to_json(result->name));
        }
    }
    return groups;
}

static void list_warnings(struct comparison *comparison) {
    g_autoptr(json_t) groups = group_warnings(comparison);
    const char *text;
    json_t *names;
    json_object_foreach (groups, text, names) {
        GString *line = g_string_new(NULL);
        for (size_t i = 0; i < MIN(json_array_size(names), MOST_NAMED); i++)
            g_string_append_printf(line, "%s%s", i ? ", " : "",
                                   json_string_value(json_array_get(names, i)));
        if (json_array_size(names) > MOST_NAMED)
            g_string_append_printf(line, " and %zu more", json_array_size(names) - MOST_NAMED);
        g_string_append_printf(line, ": %s.", text);
        g_ptr_array_add(comparison->warnings, g_string_free(line, FALSE));
    }
}

static void note_sanitized(struct comparison *comparison) {
    size_t clean = 0;
    for (size_t i = 0; i < comparison->cases->len; i++) {
        const struct case_result *result = comparison_case(comparison, i)->candidate;
        clean += result && result->checks.outcomes[CHECK_MEMORY] == CHECK_PASSED &&
                 result->checks.outcomes[CHECK_RACES] == CHECK_PASSED;
    }
    if (clean)
        g_ptr_array_add(comparison->notes,
                        g_strdup_printf("compute-sanitizer's memcheck and racecheck found nothing "
                                        "in %zu case%s.",
                                        clean, plural(clean)));
}

void remarks_add(struct comparison *comparison, const struct rules *rules) {
    list_warnings(comparison);
    note_sanitized(comparison);
    note_missing_code(comparison);
    note_other_command(comparison);
    note_what_is_left_out(comparison);
    if (rules->settings->threshold_is_an_option)
        note_idle_threshold(comparison);
}

/* A run that fails is headed by the cases that gave it its status, if any did. */
char *remarks_summarise(const struct comparison *comparison) {
    static const char *const headlines[] = {"Passed", "Slower", "Could not judge", "Failed"};
    GString *line = g_string_new(NULL);
    const char *separator = " (";
    size_t blamed = 0, allowed = 0, repeated = 0;
    for (size_t i = 0; i < comparison->cases->len; i++) {
        const struct judged_case *judged = comparison_case(comparison, i);
        blamed += judged->status != EXIT_PASSED && judged->status == comparison->status;
        allowed += judged->excuse != NULL;
        repeated += judged->repeats != NULL;
    }
    bool is_only_larger = comparison->status == EXIT_SLOWER && !comparison->counts[VERDICT_SLOWER];
    g_string_printf(line, "%s: %zu of %u case%s%s",
                    is_only_larger ? "Larger" : headlines[comparison->status],
                    blamed ? blamed : comparison->judged, comparison->cases->len,
                    plural(comparison->cases->len), blamed ? "" : " judged");
    for (int verdict = 0; verdict < VERDICTS; verdict++)
        if (comparison->counts[verdict]) {
            g_string_append_printf(line, "%s%zu %s", separator, comparison->counts[verdict],
                                   verdict_names[verdict]);
            separator = ", ";
        }
    if (repeated)
        g_string_append_printf(line, "; %zu part of another's finding", repeated);
    if (allowed)
        g_string_append_printf(line, "; %zu allowed", allowed);
    g_string_append(line, comparison->cases->len ? ")." : ".");
    if (comparison->candidate && json_object_size(comparison->candidate->unchanged))
        g_string_append_printf(line, " %zu unchanged.",
                               json_object_size(comparison->candidate->unchanged));
    if (comparison->warnings->len)
        g_string_append_printf(line, " %u warning%s.", comparison->warnings->len,
                               plural(comparison->warnings->len));
    if (comparison->mode == MODE_SELF_CHECK)
        g_string_append_printf(line, " This was only a self-check: run %s.",
                               advise(ADVICE_BASELINE));
    if (comparison->candidate && results_tested_no_gpu(comparison->candidate))
        g_string_append(line, " " NO_GPU_TESTED);
    return g_string_free(line, FALSE);
}
