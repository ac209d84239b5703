/* What must hold of any readings, even from a device that is shared, throttled or debugged. */
#include "clock.h"

#include <inttypes.h>
#include <math.h>

enum { TIMER_TICK_NS = 1024 }; /* the nanosecond timer's step on GPUs before Hopper */

/* After n steps, b = 6 F(2n) + 4 F(2n + 1). Fibonacci numbers double their index in one step. */
static uint32_t sum_after(uint64_t steps) {
    uint32_t f = 0, next = 1;
    for (int bit = 63; bit >= 0; bit--) {
        uint32_t even = f * (2 * next - f), odd = f * f + next * next;
        bool set = 2 * steps >> bit & 1;
        f = set ? odd : even;
        next = set ? even + odd : odd;
    }
    return CLOCK_FIRST_A * f + CLOCK_FIRST_B * next;
}

static void expect_possible_rate(kg_run *run, const char *timer, double cycles, double ns) {
    const struct kg_device *device = kg_device_info(run);
    double most_ghz = device->is_gpu ? device->max_clock_hz / 1e9 : 1;
    kg_expect(run, cycles <= 1.01 * most_ghz * (ns + TIMER_TICK_NS),
              "%.0f cycles in %.0f ns by %s: faster than the device's maximum of %.3f GHz", cycles,
              ns, timer, most_ghz);
}

static void verify_spin(kg_run *run, const struct clock_spin *spin, uint64_t request) {
    kg_expect(run, spin->seal == clock_seal(spin, sizeof *spin),
              "a spin's record is unwritten or damaged");
    kg_expect(run, spin->short_of_it < request && request <= spin->cycles,
              "a spin of %" PRIu64 " cycles ended with the readings %" PRIu64 " and %" PRIu64,
              request, spin->short_of_it, spin->cycles);
    kg_expect_near(run, "the sum kept while spinning", spin->sum, sum_after(spin->steps), 0);
    expect_possible_rate(run, "the device's timer", spin->cycles, spin->nanoseconds);
}

static double cycle_ns(const struct clock_spin *spin) {
    return (double)spin->nanoseconds / (double)spin->cycles;
}

void clock_spin_verify(kg_run *run) {
    const struct clock_request *request = kg_state(run);
    const struct clock_spin *spins = kg_data(run, "spins");
    double longest_cycle_ns = 0;
    for (size_t i = 0; i < request->spins; i++) {
        verify_spin(run, &spins[i], request->cycles);
        longest_cycle_ns = fmax(longest_cycle_ns, cycle_ns(&spins[i]));
    }
    if (kg_elapsed_ns(run) > 0)
        expect_possible_rate(run, "the sample's time", request->cycles, kg_elapsed_ns(run));
    if (longest_cycle_ns > 0)
        kg_metric(run, 1 / longest_cycle_ns, "GHz");
}

/* Time a counted cycle, since a pre-empted spin overshoots; and a majority of the pairs, since
 * the clock may change speed during any one. */
void clock_doubling_verify(kg_run *run) {
    const struct clock_request *request = kg_state(run);
    const struct clock_spin *spins = kg_data(run, "spins");
    size_t pairs = request->spins / 2, agreeing = 0;
    for (const struct clock_spin *pair = spins; pair < spins + 2 * pairs; pair += 2) {
        verify_spin(run, &pair[0], request->cycles);
        verify_spin(run, &pair[1], 2 * request->cycles);
        agreeing += fabs(cycle_ns(&pair[1]) / cycle_ns(&pair[0]) - 1) <= 0.02;
    }
    kg_expect(run, 2 * agreeing > pairs, "time doubled within 2%% in only %zu of %zu pairs",
              agreeing, pairs);
}

void clock_gaps_verify(kg_run *run) {
    const struct clock_gaps *gaps = kg_data(run, "gaps");
    uint64_t pairs = KG_STATE_OF(struct clock_request, run)->pairs;
    kg_expect(run, gaps->seal == clock_seal(gaps, sizeof *gaps),
              "the record of gaps is unwritten or damaged");
    kg_expect_near(run, "pairs of reads", gaps->pairs, pairs, 0);
    kg_expect(run, gaps->least * pairs <= gaps->total && gaps->total <= gaps->most * pairs,
              "the mean gap lies outside the least and the most");
    kg_expect(run, gaps->least > 0 || !kg_device_info(run)->is_gpu, "the counter stood still");
    kg_metric(run, gaps->least, "cycles a read");
}
