/* A CPU has no portable cycle counter, so here a cycle is a nanosecond of the monotonic clock. */
#include "clock.h"

#include <time.h>

static uint64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * UINT64_C(1000000000) + time.tv_nsec;
}

static struct clock_spin spin_for(uint64_t cycles) {
    struct clock_spin spin = {0};
    uint32_t a = CLOCK_FIRST_A, b = CLOCK_FIRST_B;
    uint64_t began = now(), start = now();
    while (spin.cycles < cycles) {
        a += b;
        b += a;
        spin.steps++;
        spin.short_of_it = spin.cycles;
        spin.cycles = now() - start;
    }
    spin.nanoseconds = now() - began;
    spin.sum = b;
    spin.seal = clock_seal(&spin, sizeof spin);
    return spin;
}

void clock_spin_on_host(kg_run *run) {
    const struct clock_request *request = kg_state(run);
    struct clock_spin *spins = kg_data(run, "spins");
    for (size_t i = 0; i < request->spins; i++)
        spins[i] = spin_for(request->cycles << (request->doubling && i % 2));
}

void clock_gaps_on_host(kg_run *run) {
    const struct clock_request *request = kg_state(run);
    struct clock_gaps gaps = {.least = UINT64_MAX};
    for (; gaps.pairs < request->pairs; gaps.pairs++) {
        uint64_t first = now(), gap = now() - first;
        gaps.least = gap < gaps.least ? gap : gaps.least;
        gaps.most = gap > gaps.most ? gap : gaps.most;
        gaps.total += gap;
    }
    gaps.seal = clock_seal(&gaps, sizeof gaps);
    *KG_DATA(struct clock_gaps, run, "gaps") = gaps;
}
