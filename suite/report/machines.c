#include "report/machines.h"

#include "report/figures.h"
#include "store/identity.h"
#include "util/text.h"

#include <math.h>

enum { MOST_VALUES = 3 };

/* A filtered refresh, or a merge of shards, leaves cases of several machines in one file. */
static char *values_of(const struct comparison *comparison, const struct results *side,
                       enum machine_field field) {
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    for (size_t i = 0; i < comparison->cases->len && values->len < MOST_VALUES; i++) {
        const struct case_result *result = results_find(side, comparison_case(comparison, i)->name);
        char *value = result ? results_origin(side, result)->field[field] : NULL;
        if (value && !g_ptr_array_find_with_equal_func(values, value, g_str_equal, NULL))
            g_ptr_array_add(values, value);
    }
    if (!values->len)
        return g_strdup(side->machine.field[field]);
    g_ptr_array_add(values, NULL);
    return g_strjoinv(" and ", (char **)values->pdata);
}

static void row_free(void *data) {
    struct machine_row *row = data;
    g_free(row->old);
    g_free(row->new);
    g_free(row->ratio);
    g_free(row);
}

/* Takes both values, which may be null. */
static struct machine_row *row_new(const char *label, char *old, char *new) {
    struct machine_row row = {label, old ? old : g_strdup(UNKNOWN_VALUE),
                              new ? new : g_strdup(UNKNOWN_VALUE),
                              .differs = old &&new && !g_str_equal(old, new)};
    return g_memdup2(&row, sizeof row);
}

static struct machine_row *field_row(const struct comparison *comparison,
                                     enum machine_field field) {
    return row_new(machine_field_names[field], values_of(comparison, comparison->base, field),
                   values_of(comparison, comparison->candidate, field));
}

static void add_fields(GPtrArray *rows, const struct comparison *comparison) {
    static const enum machine_field fields[] = {MACHINE_DEVICE, MACHINE_DRIVER, MACHINE_TOOLKIT,
                                                MACHINE_HOST,   MACHINE_CPU,    MACHINE_UUID};
    const struct machine *old = &comparison->base->machine, *new = &comparison->candidate->machine;
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        enum machine_field field = fields[i];
        bool is_main = field == MACHINE_DEVICE || field >= MACHINE_DRIVER;
        struct machine_row *row = field_row(comparison, field);
        if (is_main ? old->field[field] || new->field[field]
                    : row->differs && !(field == MACHINE_UUID && machine_is_other_model(old, new)))
            g_ptr_array_add(rows, row);
        else
            row_free(row);
    }
}

double machines_limit_ratio(const struct comparison *comparison, enum limit limit) {
    double ratio = comparison->candidate->peaks[limit] / comparison->base->peaks[limit];
    return ratio > 0 && isfinite(ratio) ? ratio : NAN;
}

static void add_limits(GPtrArray *rows, const struct comparison *comparison) {
    for (int limit = 0; limit < LIMIT_COUNT; limit++) {
        const struct limit_kind *kind = &limit_kinds[limit];
        double old = comparison->base->peaks[limit], new = comparison->candidate->peaks[limit];
        double ratio = machines_limit_ratio(comparison, limit);
        if (!old && !new)
            continue;
        struct machine_row *row = row_new(kind->label, old ? text_scaled(old, kind->unit) : NULL,
                                          new ? text_scaled(new, kind->unit) : NULL);
        row->is_limit = true;
        row->ratio = isnan(ratio) ? NULL : figures_factor(ratio);
        g_ptr_array_add(rows, row);
    }
}

static bool is_between_machines(const struct comparison *comparison) {
    return comparison->base &&
           (comparison->any_device ||
            machine_is_other_model(&comparison->base->machine, &comparison->candidate->machine));
}

GPtrArray *machines_compare(const struct comparison *comparison) {
    GPtrArray *rows = g_ptr_array_new_with_free_func(row_free);
    if (is_between_machines(comparison)) {
        add_fields(rows, comparison);
        add_limits(rows, comparison);
    }
    return rows;
}

/* "driver 570 → 580, toolkit 12.4 → 13.0", or null. */
static char *software_changes(const struct comparison *comparison) {
    GString *text = g_string_new(NULL);
    for (enum machine_field field = MACHINE_DRIVER; field <= MACHINE_TOOLKIT; field++) {
        struct machine_row *row = field_row(comparison, field);
        if (row->differs)
            text_add_item(text, ", ", "%s %s → %s", row->label, row->old, row->new);
        row_free(row);
    }
    return g_string_free(text, text->len == 0);
}

bool machines_lead(const struct comparison *comparison) {
    return comparison->any_device && comparison->judged && !comparison->counts[VERDICT_FAILED];
}

char *machines_headline(const struct comparison *comparison) {
    static const enum verdict order[] = {VERDICT_FAILED, VERDICT_FASTER,     VERDICT_SLOWER,
                                         VERDICT_LARGER, VERDICT_SAME,       VERDICT_MISSING,
                                         VERDICT_NEW,    VERDICT_UNRESOLVED, VERDICT_SKIPPED};
    if (!comparison->any_device || !comparison->judged)
        return g_strdup(comparison->summary);
    const struct machine *old = &comparison->base->machine, *new = &comparison->candidate->machine;
    g_autofree char *software = software_changes(comparison);
    GString *text = g_string_new(old->field[MACHINE_DEVICE]);
    if (machine_is_other_model(old, new))
        g_string_append_printf(text, " → %s", new->field[MACHINE_DEVICE]);
    else
        g_string_append_printf(text, ", %s", software ? software : "old against new");
    const char *separator = ":";
    for (size_t i = 0; i < G_N_ELEMENTS(order); i++)
        if (comparison->counts[order[i]]) {
            g_string_append_printf(text, "%s %zu %s", separator, comparison->counts[order[i]],
                                   verdict_names[order[i]]);
            separator = ",";
        }
    g_string_append(text, results_tested_no_gpu(comparison->candidate) ? ". " NO_GPU_TESTED : ".");
    return g_string_free(text, FALSE);
}

static char *describe_speedup(const struct comparison *comparison) {
    size_t compared = 0, edited = 0;
    for (size_t i = 0; i < comparison->cases->len; i++) {
        const struct judged_case *judged = comparison_case(comparison, i);
        compared += judged->compared;
        edited +=
            judged->compared && identity_of_code(judged->base, judged->candidate) == CODE_CHANGED;
    }
    if (!compared)
        return NULL;
    g_autofree char *mean = figures_factor(1 / (1 + comparison->overall_change));
    GString *text = g_string_new(NULL);
    g_string_printf(text, "The geometric mean speed-up of %zu case%s is %s.", compared,
                    plural(compared), mean);
    if (edited)
        g_string_append_printf(text, " The build differs too in %zu of them.", edited);
    return g_string_free(text, FALSE);
}

char *machines_remark(const struct comparison *comparison) {
    if (comparison->any_device)
        return describe_speedup(comparison);
    g_autofree char *software =
        comparison->base && !is_between_machines(comparison) ? software_changes(comparison) : NULL;
    return software ? g_strdup_printf("Changed since the base was measured: %s.", software) : NULL;
}
