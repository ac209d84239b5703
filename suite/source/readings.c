#include "source/readings.h"

#include "source/supervisor.h"
#include "util/text.h"

#define TIMEOUT_S 120.0
enum { RECENT_US = 100000 };

static struct resident *worker;

static char *stop_worker(void) {
    return resident_finish(g_steal_pointer(&worker), TIMEOUT_S);
}

void readings_end(void) {
    g_free(stop_worker());
}

static json_t *ask_worker(const struct device *device, GError **error) {
    g_autoptr(json_t) job = device_job(device, "controls");
    g_autofree char *request = worker ? g_strdup("\n") : json_dumps(job, JSON_COMPACT);
    if (!worker && !(worker = worker_start((struct place){0}, error)))
        return NULL;
    g_autofree char *line = resident_ask(worker, request, TIMEOUT_S);
    g_autoptr(json_t) reply = line ? json_loads(line, 0, NULL) : NULL;
    if (reply && !json_text(reply, "error"))
        return g_steal_pointer(&reply);
    g_autofree char *ending = stop_worker();
    if (reply)
        error_set(error, "%s", json_text(reply, "error"));
    else
        error_set(error, "the process that measures the controls %s; check the device",
                  ending ? ending : "gave up");
    return NULL;
}

bool reading_take(const struct device *device, bool may_be_recent, bool may_stay,
                  struct reading *reading, GError **error) {
    static struct reading latest;
    static gint64 latest_us;
    if (!may_be_recent || !latest_us || g_get_monotonic_time() - latest_us >= RECENT_US) {
        g_autoptr(json_t) reply = ask_worker(device, error);
        if (!reply)
            return false;
        for (int control = 0; control < CONTROL_COUNT; control++)
            latest.speeds[control] =
                json_number_value(json_object_get(reply, control_names[control]));
        latest.device =
            (struct device_controls){latest.speeds[CONTROL_CLOCK], latest.speeds[CONTROL_MEMORY],
                                     json_number_value(json_object_get(reply, "lost_share"))};
        if (!may_stay || nvml_is_exclusive(device->nvml))
            readings_end();
        latest_us = g_get_monotonic_time();
    }
    *reading = latest;
    return true;
}
