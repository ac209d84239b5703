/* The length of a clock cycle. It describes the machine's state: a change means throttling. */
#include "clock.h"

enum { DOUBLING_PAIRS = 9 };

static void declare_records(kg_run *run, const char *name, size_t count, size_t bytes) {
    size_t fields = bytes / sizeof(uint64_t);
    kg_declare(run, (struct kg_buffer){.name = name,
                                       .role = KG_OBSERVED,
                                       .type = KG_U64,
                                       .count = count * fields,
                                       .columns = fields});
}

static void declare_spins(kg_run *run, size_t count) {
    struct clock_request *request = kg_state(run);
    request->cycles = kg_int(run, "cycles", 1, 1 << 30);
    request->spins = count;
    declare_records(run, "spins", count, sizeof(struct clock_spin));
    kg_cost(run, request->cycles, "cycle");
}

static void setup_spin(kg_run *run) {
    declare_spins(run, 1);
}

static void setup_per_sm(kg_run *run) {
    const struct kg_device *device = kg_device_info(run);
    declare_spins(run, device->is_gpu ? device->multiprocessors : 1);
}

static void setup_doubling(kg_run *run) {
    declare_spins(run, 2 * DOUBLING_PAIRS);
    KG_STATE_OF(struct clock_request, run)->doubling = true;
}

static void setup_gaps(kg_run *run) {
    struct clock_request *request = kg_state(run);
    request->pairs = kg_int(run, "pairs", 1, 1 << 24);
    declare_records(run, "gaps", 1, sizeof(struct clock_gaps));
    kg_cost(run, request->pairs, "pair");
}

static const struct kg_param params[] = {
    {"cycles", "2M", "cycles to spin for, at most 1G", false},
    {"pairs", "4K", "pairs of back-to-back counter reads", false},
};

static const struct kg_case cases[] = {
    {"spin", "", .launch = clock_spin_launch},
    {"spin_per_sm", "cycles=1M", .launch = clock_per_sm_launch, .prepare = clock_per_sm_prepare,
     .setup = setup_per_sm},
    {"counter_read", "", .launch = clock_gaps_launch, .setup = setup_gaps,
     .reference = clock_gaps_on_host, .verify = clock_gaps_verify},
    {"twice_the_cycles_take_twice_as_long", "cycles=512K", .launch = clock_spin_launch,
     .setup = setup_doubling, .verify = clock_doubling_verify, .flags = KG_KNOWN_ANSWER},
};

static const struct kg_workload clock_workload = {
    .name = "clock",
    .summary = "The length of a clock cycle, and the cost of reading the counter",
    .setup = setup_spin,
    .reference = clock_spin_on_host,
    .verify = clock_spin_verify,
    KG_CASES(cases),
    KG_PARAMS(params),
    .cpu_size = "cycles=256K",
    .small_size = "cycles=100003 pairs=101",
    .state_size = sizeof(struct clock_request),
};
KG_MODULE(&clock_workload);
