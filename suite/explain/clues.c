/* What else changed along with a case's speed. */
#include "explain/account.h"

#include "explain/causes.h"
#include "judge/drift.h"
#include "judge/parts.h"
#include "store/identity.h"
#include "store/launches.h"
#include "util/text.h"

#include <math.h>

static const struct {
    const char *name, *unit;
} controls[CONTROL_COUNT] = {
    [CONTROL_CLOCK] = {"SM clock", "MHz"},
    [CONTROL_MEMORY] = {"memory bandwidth", "GB/s"},
    [CONTROL_HOST] = {"host speed", "MB/s"},
};

char *clues_describe_drift(const struct case_result *base, const struct case_result *candidate) {
    GString *text = g_string_new(NULL);
    for (int control = 0; control < CONTROL_COUNT; control++) {
        struct movement_of_control movement = drift_of_control(base, candidate, control);
        if (movement.sure_ratio != 1)
            g_string_append_printf(text, "%s%s %.0f -> %.0f %s", text->len ? ", " : "",
                                   controls[control].name, movement.before, movement.after,
                                   controls[control].unit);
    }
    return g_string_free(text, text->len == 0);
}

static void add_machine_changes(const struct comparison *comparison, struct judged_case *judged) {
    const struct machine *before = results_origin(comparison->base, judged->base);
    const struct machine *after = results_origin(comparison->candidate, judged->candidate);
    for (enum machine_field field = MACHINE_HOST; field <= MACHINE_TOOLKIT; field++)
        identity_note_change(judged->clues, machine_field_names[field], before->field[field],
                             after->field[field]);
}

/* Only a total lists all its kernels, so only there does it show that one is new. */
static char *describe_moved_kernel(const struct case_result *base,
                                   const struct case_result *candidate) {
    const char *kernel, *moved = NULL;
    json_t *time;
    double largest_ns = 0;
    json_object_foreach (case_round(candidate, 0)->kernels_ns, kernel, time) {
        double before_ns = case_kernel_ns(base, kernel);
        double shift_ns = fabs(case_kernel_ns(candidate, kernel) - before_ns);
        if ((before_ns > 0 || base->role == ROLE_TOTAL) && shift_ns > largest_ns) {
            largest_ns = shift_ns;
            moved = kernel;
        }
    }
    if (!moved)
        return NULL;
    g_autofree char *before = text_duration(case_kernel_ns(base, moved));
    g_autofree char *after = text_duration(case_kernel_ns(candidate, moved));
    return case_kernel_ns(base, moved) > 0
               ? g_strdup_printf("kernel %s moved most: %s -> %s", moved, before, after)
               : g_strdup_printf("kernel %s is new, and takes %s", moved, after);
}

static void add_part_clues(struct judged_case *judged) {
    const struct case_result *base = judged->base, *candidate = judged->candidate;
    double before = case_round(base, 0)->values[MEASURE_LAUNCHES],
           after = case_round(candidate, 0)->values[MEASURE_LAUNCHES];
    if (base->kin && !g_str_equal(base->name, candidate->name))
        g_ptr_array_add(judged->clues, g_strconcat("it takes the place of ", base->name, NULL));
    if (parts_are_per_launch(judged)) {
        g_ptr_array_add(
            judged->clues,
            g_strdup("its launches differ from run to run, so these times are per launch"));
        return;
    }
    if (islessgreater(before, after) && !base->viewed)
        g_ptr_array_add(judged->clues, g_strdup_printf("launches %.9g -> %.9g", before, after));
    char *moved = describe_moved_kernel(base, candidate);
    if (moved)
        g_ptr_array_add(judged->clues, moved);
}

static bool build_differs(const struct judged_case *judged, const char *key) {
    const char *before = json_text(judged->base->build, key);
    const char *after = json_text(judged->candidate->build, key);
    return before && after && !g_str_equal(before, after);
}

static void add_code_clue(struct judged_case *judged, bool is_explained) {
    if (!json_text(judged->base->build, "code") || !json_text(judged->candidate->build, "code"))
        return;
    bool changed =
        !judged->is_identical && (build_differs(judged, "code") || build_differs(judged, "data"));
    if (!changed || !is_explained)
        g_ptr_array_add(judged->clues, g_strdup(changed ? "its compiled code changed"
                                                        : "its compiled code did not change"));
}

static void add_phase_clue(struct judged_case *judged) {
    const char *phase, *moved = NULL;
    json_t *time;
    double largest_ns = 0;
    json_object_foreach (case_round(judged->candidate, 0)->phases_ns, phase, time) {
        double before_ns = case_phase_ns(judged->base, phase);
        double shift_ns = fabs(case_phase_ns(judged->candidate, phase) - before_ns);
        if (before_ns > 0 && shift_ns > largest_ns) {
            largest_ns = shift_ns;
            moved = phase;
        }
    }
    if (!moved)
        return;
    g_autofree char *before = text_duration(case_phase_ns(judged->base, moved));
    g_autofree char *after = text_duration(case_phase_ns(judged->candidate, moved));
    g_ptr_array_add(judged->clues,
                    g_strdup_printf("phase '%s' moved most: %s -> %s", moved, before, after));
}

static const json_t *find_kernel(const struct case_result *result, const char *name) {
    const json_t *kernels = json_object_get(result->build, "kernels");
    for (size_t i = 0; i < json_array_size(kernels); i++)
        if (g_strcmp0(json_text(json_array_get(kernels, i), "name"), name) == 0)
            return json_array_get(kernels, i);
    return NULL;
}

/* Null if it uses what it did before. */
static char *describe_kernel(const json_t *before, const json_t *after) {
    static const char *const keys[][2] = {{"registers", "registers"},
                                          {"local_bytes", "B local memory"},
                                          {"shared_bytes", "B shared memory"}};
    GString *line = g_string_new(NULL);
    bool is_unchanged = true;
    g_string_printf(line, "%skernel %s:", before ? "" : "new ", json_text(after, "name"));
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        double old = json_number_value(json_object_get(before, keys[i][0]));
        double new = json_number_value(json_object_get(after, keys[i][0]));
        if (old == new)
            continue;
        g_string_append(line, is_unchanged ? " " : ", ");
        if (before)
            g_string_append_printf(line, "%.0f -> ", old);
        g_string_append_printf(line, "%.0f %s", new, keys[i][1]);
        is_unchanged = false;
    }
    return g_string_free(line, is_unchanged);
}

static void add_kernel_clues(struct judged_case *judged) {
    size_t index;
    json_t *kernel;
    json_array_foreach (json_object_get(judged->candidate->build, "kernels"), index, kernel) {
        const char *name = json_text(kernel, "name");
        char *clue = name ? describe_kernel(find_kernel(judged->base, name), kernel) : NULL;
        if (clue)
            g_ptr_array_add(judged->clues, clue);
    }
}

static void add_tuning_clues(struct judged_case *judged) {
    const char *name;
    json_t *value;
    json_object_foreach (judged->candidate->parameters, name, value)
        identity_note_change(judged->clues, name, json_text(judged->base->parameters, name),
                             json_string_value(value));
}

void clues_gather(const struct comparison *comparison, struct judged_case *judged) {
    bool is_paired = judged->lead->ruling.basis == BASIS_PAIRED;
    g_ptr_array_set_size(judged->clues, 0);
    char *drift = is_paired ? NULL : clues_describe_drift(judged->base, judged->candidate);
    bool is_explained = causes_add_clues(judged);
    add_code_clue(judged, is_explained);
    if (!is_paired)
        add_machine_changes(comparison, judged);
    identity_list_toolchain_changes(judged->base, judged->candidate, judged->clues);
    identity_note_change(judged->clues, "bound", judged->base->host_bound ? "host" : "device",
                         judged->candidate->host_bound ? "host" : "device");
    if (drift)
        g_ptr_array_add(judged->clues, drift);
    add_tuning_clues(judged);
    if (!is_explained || parts_are_per_launch(judged))
        add_part_clues(judged);
    add_phase_clue(judged);
    if (!is_explained)
        add_kernel_clues(judged);
}
