/* A worker is this program, exec'ed afresh for one job. It reads the job as JSON from
 * PROCESS_REQUEST_FD and replies with one JSON object a line on PROCESS_REPLY_FD.
 *
 *   job "identify"   {"device"}                        -> {"machine"}
 *   job "controls"   {"device"}                        -> each control's speed, and "lost_share";
 *                                                         again for each further byte
 *   job "stand_by"   {"device"}                        -> {"ready"}; then it reads a "run" job
 *   job "list"       {"modules", "size", "settings"}   -> {"listed"} for each case
 *   job "run"        those, "cases" and the options    -> {"begin"}, {"case"} for each case
 *
 * {"error"} ends the whole run. After a case that fails or leaves the process slower, the worker
 * replies with that case and exits, and the rest of the cases go to a new one. */
#ifndef WORKER_WORKER_H
#define WORKER_WORKER_H

#include <jansson.h>

#define WORKER_COMMAND "--worker"

/* A case that leaves its process slower costs a new worker. One that is proven to do so by itself
 * can share a spoilt worker, and a suspect shows it by starting the next. They run in this order.
 */
enum spoiler { SPOILER_NONE, SPOILER_PROVEN, SPOILER_SUSPECTED };

static inline enum spoiler spoiler_of(const json_t *entry) {
    return (enum spoiler)json_integer_value(json_object_get(entry, "spoiler"));
}

/* `files` is empty, or names the job and a new file for the replies, in place of the descriptors.
 */
int worker_main(char **files);

#endif
