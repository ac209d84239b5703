/* Preloaded, it gives kernelgate's workers a clock that stops while another process has their core.
 * So no load on the machine changes a time, or counts as a disturbance. A rest only moves it on. */
#include <stdbool.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { NS_PER_S = 1000000000 };

static bool is_worker;
static long rested_ns, skipped_ns;

__attribute__((constructor)) static void find_role(int argc, char **argv) {
    is_worker = argc > 1 && strcmp(argv[1], "--worker") == 0;
}

int nanosleep(const struct timespec *span, struct timespec *left) {
    if (!is_worker)
        return (int)syscall(SYS_nanosleep, span, left);
    rested_ns += span->tv_sec * NS_PER_S + span->tv_nsec;
    return 0;
}

/* As if the thread had worked for so long. */
void cpu_clock_skip(long ns) {
    skipped_ns += ns;
}

int clock_gettime(clockid_t clock, struct timespec *time) {
    bool is_wall = clock == CLOCK_MONOTONIC;
    bool is_work = clock == CLOCK_THREAD_CPUTIME_ID || clock == CLOCK_PROCESS_CPUTIME_ID;
    if (!is_worker || !(is_wall || is_work))
        return (int)syscall(SYS_clock_gettime, clock, time);
    syscall(SYS_clock_gettime, is_wall ? CLOCK_THREAD_CPUTIME_ID : clock, time);
    long now_ns = time->tv_sec * NS_PER_S + time->tv_nsec + skipped_ns + (is_wall ? rested_ns : 0);
    *time = (struct timespec){now_ns / NS_PER_S, now_ns % NS_PER_S};
    return 0;
}
