/* A worker is this program, exec'ed afresh for one job. It reads the job as JSON from
 * PROCESS_REQUEST_FD and replies with one JSON object a line on PROCESS_REPLY_FD.
 *
 *   job "identify"   {"device"}                        -> {"machine", "timer_floor_ns"}
 *   job "list"       {"modules", "size", "settings"}   -> {"listed"} for each case
 *   job "run"        those, "cases" and the options    -> {"begin"}, {"case"} for each case
 *
 * {"error"} ends the whole run. After a failure that may have spoilt the process, the worker
 * replies with that case and exits, and the rest of the cases go to a new one. */
#ifndef WORKER_WORKER_H
#define WORKER_WORKER_H

#define WORKER_COMMAND "--worker"

int worker_main(void);

#endif
