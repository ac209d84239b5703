#include "source/pass.h"

#include "source/catalog.h"
#include "source/supervisor.h"
#include "util/progress.h"
#include "util/text.h"
#include "util/timesheet.h"
#include "worker/worker.h"

/* A worker reads its whole job before its first case. After one that ended early the next gets a
 * share in proportion, or cases that all crash would cost quadratic time. */
enum { LEAST_SHARE = 100 };

/* Raised whenever a check becomes stricter, so that what passed the old one is checked again. */
enum { CHECKS_REVISION = 1 };

struct position {
    const struct pass *pass;
    const json_t *cases;
    size_t next, first_in_worker, share;
    bool has_read_nvml;
};

static void show(const struct position *position) {
    const char *name = json_text(json_array_get(position->cases, position->next), "name");
    if (name)
        progress_detail("%s, case %zu of %zu: %s", position->pass->label, position->next + 1,
                        json_array_size(position->cases), name);
}

/* Once a pass, while the worker still keeps the device awake, and at each disturbance. */
static char *consult_nvml(struct position *position, const char *disturbance) {
    const struct pass *pass = position->pass;
    if (!pass->readings || (position->has_read_nvml && !disturbance))
        return NULL;
    position->has_read_nvml = true;
    g_autoptr(json_t) reading = nvml_read(pass->request->device->nvml);
    if (!reading)
        return g_strdup(disturbance);
    json_object_set(pass->readings, "nvml", reading);
    g_autofree char *seen = nvml_describe(reading);
    return disturbance ? g_strdup_printf("%s (%s)", disturbance, seen) : NULL;
}

/* A device-bound case always gets an unspoilt worker: its margin leaves no room for a mistake. */
static void note_spoiler(const struct position *position, const struct case_result *result,
                         const json_t *reply) {
    json_t *entry = json_array_get(position->cases, position->next);
    bool was_alone = position->next == position->first_in_worker;
    if (json_is_true(json_object_get(reply, "spoilt")) && result->host_bound &&
        !json_text(reply, "disturbance") && spoiler_of(entry) != SPOILER_PROVEN)
        json_object_set_new(entry, "spoiler",
                            json_integer(was_alone ? SPOILER_PROVEN : SPOILER_SUSPECTED));
}

/* A trusted output is not verified again. So the figures of its check are carried over, and one
 * whose check depends on the time is trusted only once it has had a time. */
static void remember_check(json_t *entry, struct case_result *result, const json_t *reply) {
    bool was_timed = result->rounds->len > 0;
    json_t *figures = json_object_get(entry, "figures");
    if (!was_timed && json_is_true(json_object_get(reply, "verifies_time")))
        return;
    json_object_set(entry, "trusted", json_object_get(reply, "trusted"));
    if (result->outputs)
        json_object_set_new(entry, "outputs", outputs_to_json(result->outputs));
    json_object_set_new(entry, "checked", json_boolean(was_timed));
    if (!was_timed) {
        json_object_set_new(entry, "figures", work_to_json(result->figures));
    } else if (json_array_size(figures) > array_count(result->figures)) {
        array_release(result->figures);
        result->figures = work_from_json(figures);
    }
}

/* Only the first round's result is kept, so later rounds write into its memo. Outputs that vary are
 * not worth keeping: there are two digests, for the two poisons, or more. */
static void write_memo(json_t *entry, struct case_result *result, const json_t *reply) {
    json_t *trusted = json_object_get(reply, "trusted");
    if (!json_object_get(entry, "memo"))
        json_object_set_new(entry, "memo",
                            json_pack("{s:i, s:O}", "checks", CHECKS_REVISION, "outputs", trusted));
    result->opaque.memo = json_incref(json_object_get(entry, "memo"));
    if (json_array_size(trusted) > 2 || json_is_true(json_object_get(reply, "verifies_time")))
        json_object_set_new(result->opaque.memo, "outputs", json_array());
    if (spoiler_of(entry) == SPOILER_PROVEN)
        json_object_set_new(result->opaque.memo, "spoils", json_true());
}

void pass_recall(json_t *entry, const struct case_result *stored) {
    json_t *outputs = json_object_get(stored->opaque.memo, "outputs");
    if (!json_is_array(outputs) || !stored->inputs || json_object_get(entry, "trusted") ||
        json_integer_value(json_object_get(stored->opaque.memo, "checks")) != CHECKS_REVISION)
        return;
    json_object_set(entry, "trusted", outputs);
    json_object_set_new(entry, "trusted_on", json_string(stored->inputs));
    json_object_set_new(entry, "figures", work_to_json(stored->figures));
    json_object_set_new(entry, "outputs", outputs_to_json(stored->outputs));
    if (json_is_true(json_object_get(stored->opaque.memo, "spoils")))
        json_object_set_new(entry, "spoiler", json_integer(SPOILER_PROVEN));
}

static void book_time(const char *name, const json_t *spent_s) {
    static const char *const activities[][2] = {{"setup", "setting up the cases' inputs"},
                                                {"checks", "checking against the references"},
                                                {"samples", "taking samples, each with its check"}};
    for (size_t i = 0; i < G_N_ELEMENTS(activities); i++)
        timesheet_transfer(activities[i][1], name,
                           json_number_value(json_object_get(spent_s, activities[i][0])));
}

static bool take_reply(void *data, json_t *reply, GError **error) {
    struct position *position = data;
    if (!json_object_get(reply, "case")) {
        json_object_update(position->pass->readings, reply);
        return true;
    }
    struct case_result *result = case_from_json(json_object_get(reply, "case"), error);
    if (!result)
        return false;
    if (json_is_true(json_object_get(position->pass->options, "timed")))
        book_time(result->name, json_object_get(reply, "spent_s"));
    note_spoiler(position, result, reply);
    json_t *entry = json_array_get(position->cases, position->next++);
    remember_check(entry, result, reply);
    json_object_set(entry, "variables", json_object_get(reply, "variables"));
    if (result->rounds->len && position->pass->request->device->index != DEVICE_CPU)
        write_memo(entry, result, reply);
    g_autofree char *disturbance = consult_nvml(position, json_text(reply, "disturbance"));
    position->pass->sink.take(position->pass->sink.data, result, disturbance);
    show(position);
    return true;
}

static json_t *job_for_the_rest(const struct position *position) {
    const struct request *request = position->pass->request;
    json_t *job = request_job(request, "run"), *cases = json_array();
    size_t end = MIN(json_array_size(position->cases), position->next + position->share);
    for (size_t i = position->next; i < end; i++)
        json_array_append(cases, json_array_get(position->cases, i));
    json_object_set_new(job, "cases", cases);
    json_object_set_new(job, "folder", text_to_json(request->pictures));
    json_object_set_new(job, "max_clock_hz", json_real(nvml_max_clock_hz(request->device->nvml)));
    json_object_update(job, position->pass->options);
    if (json_object_get(position->pass->readings, "timer_floor_ns"))
        json_object_del(job, "limits");
    return job;
}

static bool run_worker(struct position *position, GError **error) {
    const struct pass *pass = position->pass;
    g_autoptr(json_t) job = job_for_the_rest(position);
    g_auto(WorkerEnding) ending = {0};
    position->first_in_worker = position->next;
    show(position);
    if (!supervise(job, standby_take(pass->standby, pass->request, error),
                   pass->request->settings->timeout_s, take_reply, position, &ending, error))
        return false;
    const char *how = ending.how ? ending.how : "exited in the middle of the case";
    if (ending.unfinished) {
        g_autofree char *message = g_strconcat("its process ", how, NULL);
        position->next++;
        pass->sink.take(pass->sink.data, case_result_failed(ending.unfinished, message), NULL);
    }
    position->share = MAX(LEAST_SHARE, 4 * (position->next - position->first_in_worker));
    return position->next > position->first_in_worker ||
           FAIL(error, "a worker %s before its first case; check the device and its driver",
                ending.how ? ending.how : "exited");
}

static json_t *spoilers_last(const json_t *cases) {
    json_t *ordered = json_array();
    for (enum spoiler kind = SPOILER_NONE; kind <= SPOILER_SUSPECTED; kind++)
        for (size_t i = 0; i < json_array_size(cases); i++)
            if (spoiler_of(json_array_get(cases, i)) == kind)
                json_array_append(ordered, json_array_get(cases, i));
    return ordered;
}

bool pass_run(const struct pass *pass, const json_t *cases, GError **error) {
    g_autoptr(json_t) ordered = spoilers_last(cases);
    struct position position = {.pass = pass, .cases = ordered, .share = json_array_size(cases)};
    while (position.next < json_array_size(cases))
        if (!run_worker(&position, error))
            return false;
    return true;
}
