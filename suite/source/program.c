#include "source/program.h"

#include "source/fingerprints.h"
#include "source/readings.h"
#include "store/import.h"
#include "util/files.h"
#include "util/progress.h"
#include "util/text.h"
#include "util/timesheet.h"
#include "worker/controls.h"

#include <kernelgate.h>

static void program_forget(struct program_state *program) {
    g_clear_pointer(&program->round, results_free);
    g_clear_pointer(&program->failure, g_free);
    g_clear_pointer(&program->disturbance, g_free);
}

const char *program_folder(const struct request *request) {
    return request->place.folder || request->program->is_an_option ? request->place.folder
                                                                   : request->settings->project;
}

char *program_describe_failure(const struct request *request, const char *ending, const char *log) {
    g_autofree char *end = file_read_end(log, 300);
    const char *last_line = strrchr(end, '\n') ? strrchr(end, '\n') + 1 : end;
    return g_strdup_printf(
        "`%s` %s%s%s%s", program_command(request->program), ending,
        g_str_has_prefix(ending, "did not end") ? " (raise --timeout if it needs longer)" : "",
        *last_line ? ": " : "", last_line);
}

void program_show_log(const char *log) {
    g_autofree char *end = file_read_end(log, 2000);
    if (!*end)
        return;
    notice("the command's output ended with:");
    fprintf(stderr, "%s\n", end);
}

static void add_controls(struct case_result *result, const struct reading *before,
                         const struct reading *after) {
    for (size_t i = 0; i < result->rounds->len; i++)
        for (int control = 0; control < CONTROL_COUNT; control++)
            if (control != CONTROL_HOST || result->host_bound)
                case_round(result, i)->controls[control] =
                    round((before->speeds[control] + after->speeds[control]) / 2);
}

json_t *program_own_cases(const struct source *source, const json_t *cases) {
    g_autofree char *prefix = program_case_name(source->request.program, "");
    json_t *own = json_deep_copy(cases), *entry;
    size_t index;
    json_array_foreach (own, index, entry) {
        json_object_set_new(entry, "name", json_string(json_text(entry, "name") + strlen(prefix)));
        if (json_text(entry, "test"))
            json_object_set_new(entry, "test",
                                json_string(json_text(entry, "test") + strlen(prefix)));
    }
    return own;
}

static void qualify(char **name, const struct program *program) {
    g_autofree char *own = *name;
    *name = program_case_name(program, own);
}

static struct results *run_command(struct source *source, const json_t *cases, GError **error) {
    TIMESHEET("running the command");
    struct program_state *program = source->state;
    g_autoptr(json_t) wanted = program_own_cases(source, cases);
    g_autoptr(Results) own = source->kind->run(source, wanted, &program->failure, error);
    struct results *round = own ? results_new_like(own) : NULL;
    for (size_t i = 0; own && i < own->cases->len; i++) {
        struct case_result *result = case_result_share(results_case(own, i));
        qualify(&result->name, source->request.program);
        qualify(&result->parent, source->request.program);
        results_put(round, result);
    }
    return round;
}

static bool run_between_controls(struct source *source, const json_t *cases, GError **error) {
    TIMESHEET("measuring the controls");
    struct program_state *program = source->state;
    struct device *device = source->request.device;
    struct reading before, after;
    if (!device_take_turn(device, true, error) ||
        !reading_take(device, true, program->keeps_controls, &before, error) ||
        !(program->round = run_command(source, cases, error)) ||
        !reading_take(device, false, program->keeps_controls, &after, error))
        return false;
    if (machine_is_other_model(&program->round->machine, &device->machine))
        return true; /* it chose another GPU than the one that the controls ran on */
    for (size_t i = 0; i < program->round->cases->len; i++)
        add_controls(results_case(program->round, i), &before, &after);
    program->disturbance = controls_find_disturbance(before.device, after.device);
    return true;
}

/* The test that a part lies within, or null. */
static const char *test_around(const struct results *round, const struct case_result *result) {
    const struct case_result *outer = result;
    while (outer && outer->role == ROLE_PART && outer->parent)
        outer = results_find(round, outer->parent);
    return outer && outer != result && outer->role == ROLE_OWN ? outer->name : NULL;
}

static json_t *list_case(const struct program *program, const struct results *round,
                         const struct case_result *result) {
    return json_pack("{s:s, s:o, s:i, s:{}, s:b, s:b, s:O*, s:s*}", "name", result->name,
                     "workload",
                     text_to_json(program->name ? program->name : program_command(program)),
                     "flags", result->host_bound ? KG_HOST_BOUND : 0, "parameters", "incidental",
                     case_is_incidental(result), "minor", result->is_minor, "kin", result->kin,
                     "test", test_around(round, result));
}

bool program_open(struct source *source, GError **error) {
    struct program_state *program = source->state;
    if (source->request.small || json_object_size(source->request.parameters))
        return FAIL(error, "--set and --small are for modules; put sizes in the command itself");
    progress("Running the first round of %s",
             source->request.program->name ? source->request.program->name : "the command");
    if (!run_between_controls(source, NULL, error))
        return false;
    import_show_notes(program->round);
    source->results = results_new_like(program->round);
    source->listed = json_array();
    for (size_t i = 0; i < program->round->cases->len; i++)
        json_array_append_new(source->listed, list_case(source->request.program, program->round,
                                                        results_case(program->round, i)));
    source->failure = g_strdup(program->failure);
    return true;
}

static struct case_result *case_left_out(const struct program_state *program,
                                         const json_t *listed) {
    const char *name = json_text(listed, "name");
    struct case_result *result = case_result_failed(
        name, program->failure ? program->failure
                               : "one round of the command had it, and the next did not");
    if (json_is_true(json_object_get(listed, "incidental"))) {
        result->role = ROLE_PART;
        result->status =
            program->failure && !json_text(listed, "test") ? CASE_FAILED : CASE_SKIPPED;
    }
    return result;
}

/* A failure is explained by a case that it cost. One that the first round had is a case itself. */
static bool failure_is_unexplained(const struct source *source) {
    const struct program_state *program = source->state;
    for (size_t i = 0; i < json_array_size(source->listed); i++) {
        const char *name = json_text(json_array_get(source->listed, i), "name");
        const struct case_result *result = results_find(program->round, name);
        if (!result || result->status == CASE_FAILED)
            return false;
    }
    return program->failure && !source->failure;
}

bool program_round(struct source *source, const json_t *cases, const char *label, struct sink sink,
                   GError **error) {
    struct program_state *program = source->state;
    progress_detail("%s", label);
    if (!program->round && !run_between_controls(source, cases, error))
        return false;
    bool fails_all = failure_is_unexplained(source);
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const json_t *listed = json_array_get(cases, i);
        struct case_result *result = results_find(program->round, json_text(listed, "name"));
        sink.take(sink.data,
                  result && !fails_all ? case_result_share(result) : case_left_out(program, listed),
                  program->disturbance);
    }
    program_forget(program);
    return true;
}

void program_fingerprint(struct source *source, G_GNUC_UNUSED const json_t *cases,
                         G_GNUC_UNUSED const json_t *used) {
    if (!source->failure)
        fingerprints_of_command(source->fingerprints, source->listed,
                                program_command(source->request.program));
}

void program_close(struct source *source) {
    readings_end();
    import_end();
    program_forget(source->state);
    g_free(source->state);
}
