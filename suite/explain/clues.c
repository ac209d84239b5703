/* What else changed along with a case's speed. */
#include "explain/account.h"

#include "explain/causes.h"
#include "explain/host.h"
#include "explain/lines.h"
#include "judge/drift.h"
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
            text_add_item(text, ", ", "%s %.0f -> %.0f %s", controls[control].name, movement.before,
                          movement.after, controls[control].unit);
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

static void add_alignment_clues(struct judged_case *judged) {
    static const char *const footings[] = {
        [FOOTING_PER_LAUNCH] = "its launches differ from run to run, so these times are per launch",
        [FOOTING_SAME_COUNTS] = "some launches differ from run to run, so both sides are scaled to "
                                "the base's usual number"};
    const struct case_result *base = judged->base;
    if (base->kin && !g_str_equal(base->name, judged->candidate->name))
        g_ptr_array_add(judged->clues, g_strconcat("it takes the place of ", base->name, NULL));
    if (judged->alignment.footing)
        g_ptr_array_add(judged->clues, g_strdup(footings[judged->alignment.footing]));
}

/* A profile has the launches of each kernel. */
static void add_counts(struct judged_case *judged, bool is_explained) {
    GString *line = g_string_new(NULL);
    for (enum measure measure = 0; !judged->alignment.footing && measure < MEASURES; measure++) {
        const struct case_result *base = judged->measures[measure].base;
        if (!base || measure_is_judged(measure) ||
            (is_explained && !case_has(base, MEASURE_ELAPSED)))
            continue;
        g_autofree char *before = measure_text(measure, case_median(base, measure));
        g_autofree char *after = measure_text(measure, case_median(judged->candidate, measure));
        if (!g_str_equal(before, after))
            text_add_item(line, ", ", "%s %s -> %s", measure_kinds[measure].name, before, after);
    }
    char *clue = g_string_free(line, line->len == 0);
    if (clue)
        g_ptr_array_add(judged->clues, clue);
}

static void add_idle_clue(struct judged_case *judged) {
    const struct case_result *sides[] = {judged->base, judged->candidate};
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(sides); i++) {
        double ns = case_median(sides[i], MEASURE_TIME);
        g_ptr_array_add(texts, text_duration(ns));
        g_ptr_array_add(texts, text_duration(fmax(0, case_median(sides[i], MEASURE_ELAPSED) - ns)));
    }
    char **text = (char **)texts->pdata;
    g_ptr_array_add(judged->clues,
                    g_strdup_printf("kernels ran for %s -> %s; idle gaps and copies took %s -> %s",
                                    text[0], text[2], text[1], text[3]));
}

bool clues_concern_kernels(const struct judged_case *judged) {
    return judged->lead->measure <= MEASURE_MEAN && !judged->is_more_work;
}

static void add_code_clue(struct judged_case *judged, bool is_explained) {
    const struct build *before = &judged->base->build, *after = &judged->candidate->build;
    if (!before->code || !after->code)
        return;
    bool changed =
        !judged->is_identical && (before->code != after->code ||
                                  (before->data && after->data && before->data != after->data));
    if (!changed || !is_explained)
        g_ptr_array_add(judged->clues, g_strdup(changed ? "its compiled code changed"
                                                        : "its compiled code did not change"));
}

static void add_phase_clue(struct judged_case *judged) {
    const char *moved = NULL;
    double largest_ns = 0;
    ARRAY_FOREACH (struct phase, phase, case_round(judged->candidate, 0)->phases) {
        double before_ns = case_phase_ns(judged->base, phase->name);
        double shift_ns = fabs(case_phase_ns(judged->candidate, phase->name) - before_ns);
        if (before_ns > 0 && shift_ns > largest_ns) {
            largest_ns = shift_ns;
            moved = phase->name;
        }
    }
    if (!moved)
        return;
    g_autofree char *before = text_duration(case_phase_ns(judged->base, moved));
    g_autofree char *after = text_duration(case_phase_ns(judged->candidate, moved));
    g_ptr_array_add(judged->clues,
                    g_strdup_printf("phase '%s' moved most: %s -> %s", moved, before, after));
}

/* Null if it uses what it did before. */
static char *describe_kernel(const struct built_kernel *before, const struct built_kernel *after) {
    struct built_kernel old = before ? *before : (struct built_kernel){0};
    const struct {
        long long old, new;
        const char *unit;
    } uses[] = {{old.registers, after->registers, "registers"},
                {old.local_bytes, after->local_bytes, "B local memory"},
                {old.shared_bytes, after->shared_bytes, "B shared memory"}};
    GString *line = g_string_new(NULL);
    bool is_unchanged = true;
    g_string_printf(line, "%skernel %s:", before ? "" : "new ", after->name);
    for (size_t i = 0; i < G_N_ELEMENTS(uses); i++) {
        if (uses[i].old == uses[i].new)
            continue;
        g_string_append(line, is_unchanged ? " " : ", ");
        if (before)
            g_string_append_printf(line, "%lld -> ", uses[i].old);
        g_string_append_printf(line, "%lld %s", uses[i].new, uses[i].unit);
        is_unchanged = false;
    }
    return g_string_free(line, is_unchanged);
}

static void add_kernel_clues(struct judged_case *judged) {
    ARRAY_FOREACH (struct built_kernel, kernel, judged->candidate->build.kernels) {
        char *clue = describe_kernel(build_kernel(&judged->base->build, kernel->name), kernel);
        if (clue)
            g_ptr_array_add(judged->clues, clue);
    }
}

static void add_tuning_clues(struct judged_case *judged) {
    ARRAY_FOREACH (struct label, parameter, judged->candidate->parameters)
        identity_note_change(judged->clues, parameter->name,
                             labels_get(judged->base->parameters, parameter->name),
                             parameter->value);
}

void clues_gather(const struct comparison *comparison, struct judged_case *judged) {
    bool is_paired = judged->lead->ruling.basis == BASIS_PAIRED;
    g_ptr_array_set_size(judged->clues, 0);
    char *drift = is_paired ? NULL : clues_describe_drift(judged->base, judged->candidate);
    lines_gather(judged);
    if (judged->lines)
        g_ptr_array_add(judged->clues,
                        line_describe(&g_array_index(judged->lines, struct source_line, 0)));
    host_add_clues(judged);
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
    add_alignment_clues(judged);
    if (judged->lead->measure == MEASURE_ELAPSED)
        add_idle_clue(judged);
    add_counts(judged, is_explained);
    char *moved = !is_explained && clues_concern_kernels(judged)
                      ? describe_moved_kernel(judged->base, judged->candidate)
                      : NULL;
    if (moved)
        g_ptr_array_add(judged->clues, moved);
    add_phase_clue(judged);
    if (!is_explained)
        add_kernel_clues(judged);
}

static void add_name(GPtrArray *names, const char *name) {
    if (name)
        g_ptr_array_add(names, (char *)name);
}

GPtrArray *clues_names(const struct judged_case *judged) {
    GPtrArray *names = g_ptr_array_new();
    if (!judged->compared)
        return names;
    const struct case_result *result = case_unviewed(judged->candidate);
    const char *kernel;
    size_t index;
    json_t *entry;
    add_name(names, judged->base->name);
    ARRAY_FOREACH (struct built_kernel, built, result->build.kernels)
        add_name(names, built->name);
    json_object_foreach (case_round(result, 0)->kernels_ns, kernel, entry)
        add_name(names, kernel);
    json_array_foreach (json_object_get(result->opaque.profile, "kernels"), index, entry) {
        add_name(names, json_text(json_object_get(entry, "before"), "name"));
        add_name(names, json_text(json_object_get(entry, "after"), "name"));
    }
    return names;
}
