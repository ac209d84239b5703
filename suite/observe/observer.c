#include "observe/observer.h"

#include "observe/handling.h"
#include "observe/record.h"
#include "util/process.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CANNOT_RUN = 126, NOT_FOUND = 127, CALL_STOP = SIGTRAP | 0x80 };

struct observer {
    struct view *view;
    GHashTable *tracees; /* by thread */
};

static void note_link(const char *real) {
    record_add(USE_LOOKED_AT, real);
}

static void note_refusal(const char *what) {
    g_autofree char *why = g_strdup_printf("%s is not allowed here (%s)", what, g_strerror(errno));
    record_add(USE_BLIND, why);
}

/* LeakSanitizer attaches to its own process at the end, and fails it if someone else already has.
 */
static void turn_off_leak_checks(void) {
    const char *given = g_getenv("LSAN_OPTIONS");
    g_autofree char *options = g_strconcat(given ? given : "", ":detect_leaks=0", NULL);
    g_setenv("LSAN_OPTIONS", options, TRUE);
}

/* Another revision does not run unobserved, since it could write over the user's files. */
G_GNUC_NORETURN static void become(char **command, const struct plan *plan, int go) {
    bool is_observed = false, has_tree = plan_get(plan, PLAN_TREE);
    if (read(go, &is_observed, sizeof is_observed) != sizeof is_observed)
        _exit(CANNOT_RUN);
    if (is_observed && !(is_observed = calls_stop_at(has_tree || plan_get(plan, PLAN_SEES_LOOKS))))
        note_refusal("seccomp");
    if (!is_observed && has_tree)
        _exit(CANNOT_RUN);
    if (is_observed)
        turn_off_leak_checks();
    execvp(command[0], command);
    notice("%s: %s", command[0], g_strerror(errno));
    _exit(NOT_FOUND);
}

static pid_t start(char **command, const struct plan *plan) {
    const long options = PTRACE_O_TRACESECCOMP | PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC |
                         PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE |
                         PTRACE_O_EXITKILL;
    int go[2];
    pid_t child = pipe2(go, O_CLOEXEC) == 0 ? fork() : -1;
    if (child == 0) {
        close(go[1]);
        become(command, plan, go[0]);
    }
    if (child < 0)
        return child;
    bool is_observed = ptrace(PTRACE_SEIZE, child, 0L, options) == 0;
    if (!is_observed)
        note_refusal("ptrace");
    return write(go[1], &is_observed, sizeof is_observed) > 0 ? child : -1;
}

static struct tracee *tracee_of(struct observer *observer, pid_t id) {
    if (!g_hash_table_contains(observer->tracees, GINT_TO_POINTER(id)))
        g_hash_table_insert(observer->tracees, GINT_TO_POINTER(id), tracee_new(id));
    return g_hash_table_lookup(observer->tracees, GINT_TO_POINTER(id));
}

static unsigned long message_of(pid_t id) {
    unsigned long message = 0;
    ptrace(PTRACE_GETEVENTMSG, id, 0L, &message);
    return message;
}

static void handle_stop(struct observer *observer, pid_t id, int status) {
    int event = status >> 16, stopped_by = WSTOPSIG(status);
    enum __ptrace_request resumption = PTRACE_CONT;
    if (event == PTRACE_EVENT_SECCOMP) {
        struct tracee *tracee = tracee_of(observer, id);
        if (tracee_enter(tracee))
            handle_call(observer->view, tracee, call_at(message_of(id)));
        resumption = tracee->after == AFTER_NOTHING ? PTRACE_CONT : PTRACE_SYSCALL;
    } else if (stopped_by == CALL_STOP) {
        tracee_leave(tracee_of(observer, id));
    } else if (event == PTRACE_EVENT_EXEC) { /* a thread that does it takes the leader's number */
        g_hash_table_remove(observer->tracees, GINT_TO_POINTER(message_of(id)));
        g_hash_table_remove(observer->tracees, GINT_TO_POINTER(id));
        handle_new_program(observer->view, tracee_of(observer, id));
    } else if (event == PTRACE_EVENT_STOP && stopped_by != SIGTRAP) {
        resumption = PTRACE_LISTEN;
    }
    ptrace(resumption, id, 0L, (long)(event || stopped_by == CALL_STOP ? 0 : stopped_by));
}

/* Returns the child's status. */
static int observe(struct observer *observer, pid_t child) {
    for (;;) {
        int status;
        pid_t id = waitpid(-1, &status, __WALL);
        if (id < 0 && errno != EINTR)
            return W_EXITCODE(CANNOT_RUN, 0);
        if (id < 0)
            continue;
        if (WIFSTOPPED(status))
            handle_stop(observer, id, status);
        else if (id == child)
            return status;
        else
            g_hash_table_remove(observer->tracees, GINT_TO_POINTER(id));
    }
}

/* The runner must see the child close its channels, and a signal to the group is the child's. */
static void stand_aside(const bool *had_channel) {
    sigset_t all;
    struct rlimit files;
    for (int channel = PROCESS_REQUEST_FD; channel <= PROCESS_REPLY_FD; channel++)
        if (had_channel[channel])
            close(channel);
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    getrlimit(RLIMIT_NOFILE, &files);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
}

G_GNUC_NORETURN static void end_as(int status) {
    if (WIFSIGNALED(status)) {
        sigset_t one;
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        signal(WTERMSIG(status), SIG_DFL);
        sigemptyset(&one);
        sigaddset(&one, WTERMSIG(status));
        sigprocmask(SIG_UNBLOCK, &one, NULL);
        raise(WTERMSIG(status));
    }
    _exit(WEXITSTATUS(status));
}

int observer_main(char **command) {
    bool had_channel[PROCESS_REPLY_FD + 1];
    for (int channel = PROCESS_REQUEST_FD; channel <= PROCESS_REPLY_FD; channel++)
        had_channel[channel] = fcntl(channel, F_GETFD) >= 0;
    const char *folder = g_getenv(OBSERVER_VARIABLE);
    g_autoptr(GError) error = NULL;
    g_autoptr(Plan) plan = folder && *command ? plan_load(folder, &error) : NULL;
    if (!plan) {
        notice("%s", error ? error->message : OBSERVER_COMMAND " is for kernelgate's own use");
        return EXIT_UNJUDGED;
    }
    record_open(folder);
    g_unsetenv(OBSERVER_VARIABLE);
    pid_t child = start(command, plan);
    if (child < 0) {
        notice("cannot start %s: %s", *command, g_strerror(errno));
        return CANNOT_RUN;
    }
    stand_aside(had_channel);
    struct observer observer = {view_new(plan, note_link),
                                g_hash_table_new_full(NULL, NULL, NULL, tracee_free)};
    end_as(observe(&observer, child));
}
