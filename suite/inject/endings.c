/* A forked worker seldom runs exit handlers: it calls _exit, or its pool terminates it. */
#include "inject/parts.h"

#include <poll.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum { PATIENCE_MS = 5000 };

static pid_t watched; /* the child of a vfork shares all this, and has run no fork handler */
static sem_t asked;
static atomic_bool is_done;

static void *finish_when_asked(void *nothing) {
    while (sem_wait(&asked) != 0)
        ;
    tracer_finish();
    is_done = true;
    return nothing;
}

/* In another thread, since a signal may have caught this one with a lock of the driver's. */
static void finish_in_time(void) {
    if (getpid() != watched)
        return;
    sem_post(&asked);
    for (int ms = 0; !is_done && ms < PATIENCE_MS; ms++)
        poll(NULL, 0, 1);
}

static void exit_at_once(int status) {
    finish_in_time();
    _exit(status);
}

/* A handler that the program sets later may pass the signal on to this one, and then lives on. */
static void terminate(int number) {
    struct sigaction action;
    if (sigaction(number, NULL, &action) != 0 || action.sa_handler != terminate)
        return;
    finish_in_time();
    signal(number, SIG_DFL);
    raise(number);
}

/* An exec may fail, and the program go on. */
static void settle(void) {
    if (getpid() == watched)
        tracer_settle();
}

static int settle_and_execv(const char *path, char *const *words) {
    settle();
    return execv(path, words);
}

static int settle_and_execvp(const char *file, char *const *words) {
    settle();
    return execvp(file, words);
}

static int settle_and_execve(const char *path, char *const *words, char *const *environment) {
    settle();
    return execve(path, words, environment);
}

/* The thread takes none of the program's signals. */
static bool start_finisher(void) {
    pthread_t thread;
    sigset_t all, before;
    sem_init(&asked, 0, 0);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool has_started = pthread_create(&thread, NULL, finish_when_asked, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return has_started;
}

void endings_watch(void) {
    static const struct diversion diversions[] = {{"_exit", exit_at_once},
                                                  {"_Exit", exit_at_once},
                                                  {"execv", settle_and_execv},
                                                  {"execvp", settle_and_execvp},
                                                  {"execve", settle_and_execve}};
    struct sigaction action;
    if (!start_finisher())
        return;
    watched = getpid();
    imports_divert_all(diversions, sizeof diversions / sizeof *diversions);
    at_quick_exit(finish_in_time);
    if (sigaction(SIGTERM, NULL, &action) == 0 && action.sa_handler == SIG_DFL)
        signal(SIGTERM, terminate);
}
