/* Two CPU cases that copy a buffer and then wait. Tests edit the marked places. */
#include <kernelgate.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define FIRST_US 100
#define SECOND_US 100

/* Under the clock of cpu_clock.c a wait takes no real time, and counts tenfold, so that a round is
 * full after few samples. */
__attribute__((weak)) void cpu_clock_skip(long ns);

static long now_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void setup(kg_run *run) {
    size_t count = kg_int(run, "count", 1, 1000);
    kg_input(run, "from", KG_U32, count);
    kg_fill_random(run, "from", 0, 1000);
    kg_output(run, "to", KG_U32, count, 0, 0);
}

static void set_up_second(kg_run *run) {
    setup(run);
    /* SETUP */
}

static void copy(kg_run *run) {
    memcpy(kg_data(run, "to"), kg_data(run, "from"), sizeof(uint32_t) * kg_count(run, "to"));
}

static void copy_and_wait(kg_run *run, long us) {
    copy(run);
    long end = now_us() + us;
    if (cpu_clock_skip)
        cpu_clock_skip(10 * us * 1000);
    while (now_us() < end)
        ;
}

static void first(kg_run *run) {
    copy_and_wait(run, FIRST_US);
}

static void second(kg_run *run) {
    copy_and_wait(run, SECOND_US);
    /* RUN */
}

static const struct kg_case cases[] = {
    {"first", "count=50", .cpu = first},
    {"second", "count=60", .cpu = second, .setup = set_up_second},
};

static const struct kg_workload waits = {
    .name = "waits", .setup = setup, .reference = copy, .small_size = "count=3", KG_CASES(cases)};
KG_MODULE(&waits);
