#include "util/process.h"

#include "util/files.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_PROCESSES = 256 };

static GPid running_children[MOST_PROCESSES]; /* 0 where there is room */

static volatile sig_atomic_t defers_interrupt, deferred_signal;

/* Whoever waits for them reaps them. */
static void kill_children(void) {
    pid_t child = 0;
    for (int i = 0; i < MOST_PROCESSES; i++)
        if ((child = __atomic_load_n(&running_children[i], __ATOMIC_SEQ_CST)))
            kill(-child, SIGKILL);
}

static void stop_children_and_die(int signal_number) {
    pid_t child = 0;
    kill_children();
    for (int i = 0; i < MOST_PROCESSES; i++)
        if ((child = __atomic_load_n(&running_children[i], __ATOMIC_SEQ_CST)))
            waitpid(child, NULL, 0);
    // NOLINTNEXTLINE(bugprone-signal-handler): it only spawns and waits, which takes no lock
    file_remove_all_scratch();
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

static void handle_interrupt(int signal_number) {
    if (!defers_interrupt) {
        stop_children_and_die(signal_number);
        return;
    }
    deferred_signal = signal_number;
    kill_children();
}

static void forward_signals(void) {
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
        if (signal(signals[i], handle_interrupt) == SIG_IGN) /* as under nohup */
            signal(signals[i], SIG_IGN);
}

void process_defer_interrupt(void) {
    defers_interrupt = true;
    forward_signals();
}

bool process_was_interrupted(void) {
    return deferred_signal != 0;
}

void process_honour_interrupt(void) {
    defers_interrupt = false;
    if (deferred_signal)
        stop_children_and_die(deferred_signal);
}

static void enter_child(G_GNUC_UNUSED void *data) {
    setpgid(0, 0);
    signal(SIGTTOU, SIG_IGN);         /* its group is in the terminal's background */
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* for the signal that we cannot catch */
    dup2(STDERR_FILENO, STDOUT_FILENO);
}

static void replace_child(GPid old, GPid new) {
    for (int i = 0; i < MOST_PROCESSES; i++)
        if (g_atomic_int_compare_and_exchange(&running_children[i], old, new))
            return;
}

static char **with_observer(const char *const *argv, char **environment) {
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    if (environment && g_environ_getenv(environment, OBSERVER_VARIABLE))
        g_strv_builder_add_many(words, "/proc/self/exe", OBSERVER_COMMAND, NULL);
    g_strv_builder_addv(words, (const char **)argv);
    return g_strv_builder_end(words);
}

bool process_start(const char *const *argv, struct place place, int request, int reply, GPid *pid,
                   GError **error) {
    const int sources[] = {request, reply}, targets[] = {PROCESS_REQUEST_FD, PROCESS_REPLY_FD};
    GSpawnFlags flags = G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_SEARCH_PATH;
    forward_signals();
    if (deferred_signal)
        return FAIL(error, "interrupted");
    g_auto(GStrv) words = with_observer(argv, place.environment);
    if (!g_spawn_async_with_pipes_and_fds(place.folder, (const char *const *)words,
                                          (const char *const *)place.environment, flags,
                                          enter_child, NULL, -1, -1, -1, sources, targets,
                                          request < 0 ? 0 : 2, pid, NULL, NULL, NULL, error))
        return false;
    replace_child(0, *pid);
    if (deferred_signal) /* it came while the child was starting */
        kill_children();
    return true;
}

bool process_ends_within(GPid pid, double timeout_s) {
    gint64 deadline = g_get_monotonic_time() + (gint64)(timeout_s * G_USEC_PER_SEC);
    for (;; g_usleep(1000)) {
        siginfo_t info = {0};
        if (waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid)
            return true;
        if (g_get_monotonic_time() >= deadline)
            return false;
    }
}

char *process_describe_status(int status) {
    if (WIFSIGNALED(status))
        return g_strdup_printf("was killed by signal %d (%s)", WTERMSIG(status),
                               g_strsignal(WTERMSIG(status)));
    return WEXITSTATUS(status) ? g_strdup_printf("exited with status %d", WEXITSTATUS(status))
                               : NULL;
}

char *process_finish(GPid pid, double timeout_s) {
    bool ended = process_ends_within(pid, timeout_s);
    int status = 0;
    kill(-pid, SIGKILL);
    waitpid(pid, &status, 0);
    replace_child(pid, 0);
    if (!ended)
        return g_strdup_printf("did not end within %g s", timeout_s);
    return process_describe_status(status);
}

char **process_environment_without_make(char **environment) {
    static const char *const its_own[] = {"MAKEFLAGS", "MFLAGS", "MAKELEVEL", "MAKEOVERRIDES"};
    const char *flags = g_environ_getenv(environment, "MAKEFLAGS");
    g_autofree char *assignments = g_strdup(flags ? strstr(flags, "-- ") : NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(its_own); i++)
        environment = g_environ_unsetenv(environment, its_own[i]);
    return assignments ? g_environ_setenv(environment, "MAKEFLAGS", assignments, TRUE)
                       : environment;
}

/* The shell only redirects. */
bool process_run_into(const char *output, const char *const *words, double timeout_s) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "/bin/sh", "-c", "exec \"$@\" >\"$0\" 2>/dev/null", output,
                            NULL);
    g_strv_builder_addv(builder, (const char **)words);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    GPid pid;
    if (!process_start((const char *const *)argv, (struct place){0}, -1, -1, &pid, NULL))
        return false;
    g_autofree char *ending = process_finish(pid, timeout_s);
    return !ending;
}

bool process_run_shell(const char *command, struct place place, int log, double timeout_s,
                       GError **error) {
    const char *const argv[] = {"/bin/sh", "-c", "exec /bin/sh -c \"$0\" >&4 2>&4 3>&- 4>&-",
                                command, NULL};
    GPid pid;
    if (!process_start(argv, place, log, log, &pid, error))
        return false;
    g_autofree char *ending = process_finish(pid, timeout_s);
    return !ending || FAIL(error, "`%s` %s", command, ending);
}

char *process_output(const char *const *argv, GError **error) {
    g_autofree char *output = NULL, *complaint = NULL;
    int status;
    if (!g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &output,
                      &complaint, &status, error))
        return NULL;
    if (status == 0)
        return g_strchomp(g_steal_pointer(&output));
    error_set(error, "%s failed: %s", argv[0], g_strchomp(complaint));
    return NULL;
}
