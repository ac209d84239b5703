/* The runner's end of a worker (worker/worker.h): it starts one, reads it and always reaps it. */
#ifndef SOURCE_SUPERVISOR_H
#define SOURCE_SUPERVISOR_H

#include "util/resident.h"

typedef bool reply_handler(void *data, json_t *reply, GError **error);

struct worker_ending {
    char *unfinished; /* what the worker had begun and not answered, or null */
    char *how;        /* such as "was killed by signal 11", or null for a clean exit */
};

struct resident *worker_start(struct place place, GError **error);
void worker_tell(const struct resident *worker, const json_t *job);

/* Takes the worker, which is null if it could not be started. Has it run a job, and hands each
 * reply but "begin" to `handle`. A worker that is silent for `timeout_s` is killed. Fails if the
 * worker or the handler reports an error. */
bool supervise(const json_t *job, struct resident *worker, double timeout_s, reply_handler *handle,
               void *data, struct worker_ending *ending, GError **error);

void worker_ending_clear(struct worker_ending *ending);
typedef struct worker_ending WorkerEnding;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WorkerEnding, worker_ending_clear)

#endif
