/* Child processes that never outlive the runner. Each leads a process group of its own, which
 * is killed when the child ends, and on SIGINT, SIGTERM or SIGHUP. Threads may each run one. */
#ifndef UTIL_PROCESS_H
#define UTIL_PROCESS_H

#include "util/error.h"

enum { PROCESS_REQUEST_FD = 3, PROCESS_REPLY_FD = 4 };

/* A child whose environment names a folder in this variable runs under observe/observer.h. */
#define OBSERVER_VARIABLE "KERNELGATE_OBSERVER"
#define OBSERVER_COMMAND "--observer"

/* Where a child runs. */
struct place {
    const char *folder; /* null: here */
    char **environment; /* null: ours */
};

/* Starts argv with its stdout on our stderr. `request` and `reply` become the child's
 * PROCESS_REQUEST_FD and PROCESS_REPLY_FD; pass -1 for neither. */
bool process_start(const char *const *argv, struct place place, int request, int reply, GPid *pid,
                   GError **error);

/* It is not reaped. */
bool process_ends_within(GPid pid, double timeout_s);
/* Waits up to `timeout_s`, kills the group and reaps the child. Returns null for exit status 0,
 * otherwise how it ended, such as "was killed by signal 11 (Segmentation fault)". */
char *process_finish(GPid pid, double timeout_s);
/* The same words, for a status from waitpid. */
char *process_describe_status(int status);

/* Takes an environment, and leaves out the jobs and options of the make that started us. The
 * variables of its command line stay. */
char **process_environment_without_make(char **environment);

/* Runs a tool with its stdout in a file, and no stderr. Returns whether it ended with status 0. */
bool process_run_into(const char *output, const char *const *words, double timeout_s);

/* Runs a user's shell command to its end. Its output goes to the descriptor `log`. */
bool process_run_shell(const char *command, struct place place, int log, double timeout_s,
                       GError **error);

/* From now on one of those signals only kills the children and refuses new ones, so that the
 * command can keep its work. It must then call process_honour_interrupt, which dies of the signal
 * if one came.
 */
void process_defer_interrupt(void);
bool process_was_interrupted(void);
void process_honour_interrupt(void);

/* The stdout of a short command, without trailing space. Its stderr goes into the error. */
char *process_output(const char *const *argv, GError **error);
#define GIT(error, ...) process_output((const char *const[]){"git", __VA_ARGS__, NULL}, error)

#endif
