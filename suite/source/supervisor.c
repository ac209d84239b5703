#include "source/supervisor.h"

#include "util/text.h"
#include "worker/worker.h"

#define EXIT_GRACE_S 30.0 /* releasing a large context takes seconds */

struct resident *worker_start(struct place place, GError **error) {
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    return resident_start((const char *const[]){program, WORKER_COMMAND, NULL}, place, error);
}

void worker_tell(const struct resident *worker, const json_t *job) {
    g_autofree char *text = json_dumps(job, JSON_COMPACT);
    resident_tell(worker, text);
}

static bool listen_to(struct resident *worker, double timeout_s, reply_handler *handle, void *data,
                      struct worker_ending *ending, GError **error) {
    for (;;) {
        g_autofree char *line = resident_ask(worker, "", timeout_s);
        g_autoptr(json_t) reply = line ? json_loads(line, 0, NULL) : NULL;
        if (!reply)
            return true;
        if (json_text(reply, "error"))
            return FAIL(error, "%s", json_text(reply, "error"));
        g_free(ending->unfinished);
        ending->unfinished = g_strdup(json_text(reply, "begin"));
        if (!ending->unfinished && !handle(data, reply, error))
            return false;
    }
}

bool supervise(const json_t *job, struct resident *worker, double timeout_s, reply_handler *handle,
               void *data, struct worker_ending *ending, GError **error) {
    if (!worker)
        return false;
    worker_tell(worker, job);
    bool heard = listen_to(worker, timeout_s, handle, data, ending, error);
    bool timed_out = resident_was_silent(worker);
    g_autofree char *how = resident_finish(worker, heard ? EXIT_GRACE_S : 0);
    ending->how = timed_out ? g_strdup_printf("timed out: it had not finished after %g s (if it "
                                              "needs longer, raise --timeout)",
                                              timeout_s)
                            : g_steal_pointer(&how);
    return heard;
}

void worker_ending_clear(struct worker_ending *ending) {
    g_clear_pointer(&ending->unfinished, g_free);
    g_clear_pointer(&ending->how, g_free);
}
