#include "source/standby.h"

#include "source/supervisor.h"

/* What stops one here will stop a new worker too, which then says so. */
void standby_call(struct standby *standby, const struct request *request, int rounds) {
    if (standby->count || rounds < 2)
        return;
    g_autoptr(json_t) job = device_job(request->device, "stand_by");
    struct resident *called[MOST_STANDING_BY] = {0};
    for (int i = 0; i < MIN(rounds, MOST_STANDING_BY); i++)
        if ((called[i] = worker_start(request->place, NULL)))
            worker_tell(called[i], job);
    for (int i = 0; i < MOST_STANDING_BY; i++) {
        g_autofree char *line =
            called[i] ? resident_ask(called[i], "", request->settings->timeout_s) : NULL;
        g_autoptr(json_t) reply = line ? json_loads(line, 0, NULL) : NULL;
        if (json_object_get(reply, "ready"))
            standby->workers[standby->count++] = called[i];
        else
            g_free(resident_finish(called[i], 0));
    }
}

struct resident *standby_take(struct standby *standby, const struct request *request,
                              GError **error) {
    return standby && standby->count ? standby->workers[--standby->count]
                                     : worker_start(request->place, error);
}

void standby_dismiss(struct standby *standby) {
    while (standby->count)
        g_free(resident_finish(standby->workers[--standby->count], 0));
}
