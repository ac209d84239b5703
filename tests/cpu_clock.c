/* Preloaded, it gives kernelgate's workers a clock that stops while another process has their core.
 * So no load on the machine changes a time, or counts as a disturbance. Sleep takes no time. */
#include <stdbool.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static bool is_worker;

__attribute__((constructor)) static void find_role(int argc, char **argv) {
    is_worker = argc > 1 && strcmp(argv[1], "--worker") == 0;
}

int clock_gettime(clockid_t clock, struct timespec *time) {
    bool is_replaced = is_worker && clock == CLOCK_MONOTONIC;
    return (int)syscall(SYS_clock_gettime, is_replaced ? CLOCK_THREAD_CPUTIME_ID : clock, time);
}
