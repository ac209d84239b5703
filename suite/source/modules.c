/* Rounds of workload modules, each in a fresh worker. */
#include "inject/tracer.h"
#include "source/catalog.h"
#include "source/fingerprints.h"
#include "source/pass.h"
#include "source/program.h"
#include "source/rehearsal.h"
#include "source/small.h"
#include "source/wrapping.h"
#include "store/launches.h"
#include "trace/survey.h"
#include "util/files.h"
#include "util/progress.h"
#include "util/text.h"

struct modules {
    json_t *catalog; /* with the known answers */
    struct standby standby;
};

static bool takes(G_GNUC_UNUSED const struct request *request) {
    return true;
}

static void choose_timer(const struct request *request, json_t *listed) {
    if (request->device->index != DEVICE_CPU &&
        settings_for_case(request->settings, json_text(listed, "name")).timer == TIMER_TRACE)
        json_object_set_new(listed, "timer", json_string(TRACE_TIMER));
}

static bool open_modules(struct source *source, GError **error) {
    const struct device *device = source->request.device;
    struct modules *modules = source->state = g_new0(struct modules, 1);
    json_t *listed, *catalog = modules->catalog = catalog_load(&source->request, error);
    source->results = results_new();
    machine_copy(&source->results->machine, &device->machine);
    source->timer = device->index == DEVICE_CPU ? "host" : "events";
    source->listed = json_array();
    size_t index;
    json_array_foreach (catalog, index, listed)
        if (!catalog_is_known_answer(listed))
            json_array_append(source->listed, listed);
    json_array_foreach (source->listed, index, listed)
        choose_timer(&source->request, listed);
    return catalog;
}

static void close_modules(struct source *source) {
    struct modules *modules = source->state;
    if (!modules)
        return;
    standby_dismiss(&modules->standby);
    json_decref(modules->catalog);
    g_free(modules);
}

struct answers {
    const json_t *cases;
    struct sink sink;
};

static void take_known_answer(void *data, struct case_result *taken,
                              G_GNUC_UNUSED const char *disturbance) {
    const struct answers *answers = data;
    g_autoptr(CaseResult) answer = taken;
    g_autofree char *message = g_strdup_printf("known answer %s: %s", answer->name,
                                               answer->message ? answer->message : "");
    for (size_t i = 0; answer->status == CASE_FAILED && i < json_array_size(answers->cases); i++) {
        const json_t *listed = json_array_get(answers->cases, i);
        if (name_matches(json_text(listed, "workload"), answer->name))
            answers->sink.take(answers->sink.data,
                               case_result_failed(json_text(listed, "name"), message), NULL);
    }
}

static bool has_workload_of(const json_t *cases, const json_t *answer) {
    for (size_t i = 0; i < json_array_size(cases); i++)
        if (json_equal(json_object_get(json_array_get(cases, i), "workload"),
                       json_object_get(answer, "workload")))
            return true;
    return false;
}

/* A CPU run times the references, so their known answers are all that can check them. One that
 * fails fails its workload's cases. */
static bool check_known_answers(struct source *source, const json_t *cases, const char *label,
                                struct sink sink, GError **error) {
    if (source->request.device->index != DEVICE_CPU)
        return true;
    g_autoptr(json_t) wanted = json_array(), options = json_pack("{s:b}", "guards", true);
    size_t index;
    json_t *listed;
    json_array_foreach (((struct modules *)source->state)->catalog, index, listed)
        if (catalog_is_known_answer(listed) && has_workload_of(cases, listed))
            json_array_append(wanted, listed);
    struct answers answers = {cases, sink};
    return pass_run(
        &(struct pass){&source->request, label, options, {take_known_answer, &answers}, NULL, NULL},
        wanted, error);
}

static void keep_readings(struct results *results, const json_t *readings) {
    json_unpack((json_t *)readings, "{s?F}", "timer_floor_ns", &results->timer_floor_ns);
    for (int i = 0; i < LIMIT_COUNT; i++)
        json_unpack((json_t *)readings, "{s?F}", limit_kinds[i].key, &results->peaks[i]);
    if (json_object_get(readings, "nvml")) {
        json_decref(results->nvml);
        results->nvml = json_incref(json_object_get(readings, "nvml"));
    }
}

/* CUPTI slows every launch of its process, so traced cases have workers of their own. */
static bool pass_by_timer(const struct source *source, struct pass pass, const json_t *cases,
                          bool traced, GError **error) {
    g_autoptr(json_t) chosen = json_array();
    for (size_t i = 0; i < json_array_size(cases); i++)
        if ((json_text(json_array_get(cases, i), "timer") != NULL) == traced)
            json_array_append(chosen, json_array_get(cases, i));
    json_object_set_new(pass.options, "traced", json_boolean(traced));
    if (!traced && json_array_size(chosen)) { /* the tracer must come before the driver */
        pass.standby = &((struct modules *)source->state)->standby;
        standby_call(pass.standby, pass.request, source->rounds_ahead);
    }
    return pass_run(&pass, chosen, error);
}

static bool measure_round(struct source *source, const json_t *cases, const char *label,
                          struct sink sink, GError **error) {
    if (!device_take_turn(source->request.device, true, error))
        return false;
    gint64 start_us = g_get_monotonic_time();
    rehearse(&source->request, cases);
    progress_leave_out(start_us);
    g_autoptr(json_t) readings = json_object();
    g_autoptr(json_t) options = json_pack("{s:b, s:b, s:i, s:b}", "timed", true, "guards", true,
                                          "round", source->passes, "limits", source->passes == 0);
    struct pass pass = {&source->request, label, options, sink, readings, NULL};
    bool measured = pass_by_timer(source, pass, cases, false, error) &&
                    pass_by_timer(source, pass, cases, true, error);
    keep_readings(source->results, readings);
    return measured;
}

static void take_surveyed(void *scopes, struct case_result *result,
                          G_GNUC_UNUSED const char *disturbance) {
    if (result->status != CASE_OK)
        json_object_del(scopes, result->name);
    case_result_free(result);
}

/* The worker launches each case within a range of its name. */
static bool survey_cases(struct source *source, const json_t *cases, struct survey *survey,
                         GError **error) {
    struct request request = source->request;
    if (!(survey->scratch = file_make_scratch(error)) ||
        !survey_ask(survey, survey->scratch, error))
        return false;
    g_auto(GStrv) environment = request.place.environment = g_environ_setenv(
        request.place.environment ? g_strdupv(request.place.environment) : g_get_environ(),
        TRACE_FOLDER_VARIABLE, survey->scratch, TRUE);
    g_autoptr(json_t) options = json_pack("{s:b, s:b}", "timed", true, "traced", true);
    size_t index;
    json_t *entry;
    json_array_foreach (cases, index, entry)
        survey_set_scope(survey, json_text(entry, "name"), json_text(entry, "name"),
                         json_number_value(json_object_get(entry, "repeats")));
    struct pass pass = {&request, "Tracing", options, {take_surveyed, survey->scopes}, NULL, NULL};
    if (!pass_run(&pass, cases, error))
        return false;
    g_autoptr(Recording) recording = recording_read(survey->scratch, error);
    if (recording)
        survey_take(survey, recording, survey->scratch);
    return recording;
}

static void fingerprint(struct source *source, const json_t *cases, const json_t *used) {
    for (size_t i = 0; i < json_array_size(cases); i++)
        fingerprints_of_module(source->fingerprints, json_array_get(cases, i), used);
}

/* Another revision's built-in workloads are looked for in build/, wherever ours are. */
static const char *usual_build(const struct request *request) {
    if (request->load)
        return "make -j\"$(nproc)\" modules";
    g_autofree char *needed = request->needed ? g_shell_quote(request->needed) : NULL;
    g_autofree char *command = g_strconcat("make -j\"$(nproc)\" BUILD=build modules",
                                           needed ? " GATE_NEEDS=" : NULL, needed, NULL);
    return g_intern_string(command);
}

const struct source_kind module_source = {
    .takes = takes,
    .usual_build = usual_build,
    .catalog = catalog_load,
    .open = open_modules,
    .check = check_known_answers,
    .round = measure_round,
    .needs_all_calls = true,
    .fingerprint = fingerprint,
    .recall = pass_recall,
    .survey = survey_cases,
    .check_small = small_check,
    .run_wrapped = wrapping_of_modules,
    .close = close_modules,
};
