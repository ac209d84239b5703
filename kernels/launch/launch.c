/* The cost of launching an empty kernel: through a pool of stream contexts that host threads
 * share, back to back on one stream, and as a replayed graph. */
#include "launch.h"

#include <errno.h>

enum { MOST_REQUESTS = 1 << 18, MOST_THREADS = 64 };

static struct launch *read_requests(kg_run *run) {
    struct launch *launch = kg_state(run);
    launch->requests = kg_int(run, "requests", 1, MOST_REQUESTS);
    launch->counting = kg_choice(run, "kernel", "empty|counting");
    return launch;
}

static void setup_pool(kg_run *run) {
    struct launch *launch = read_requests(run);
    launch->fail_every = kg_int(run, "fail_every", 0, MOST_REQUESTS);
    kg_declare(run, (struct kg_buffer){.name = "statuses",
                                       .role = KG_OUTPUT,
                                       .type = KG_I32,
                                       .count = launch->requests,
                                       .memory = KG_PAGEABLE});
    kg_declare_plain(run, "counters", KG_OBSERVED, KG_U32, LAUNCH_CONTEXTS, 0, 0);
    launch->pool = launch_pool_new(run, kg_int(run, "threads", 1, MOST_THREADS));
    kg_rate(run, launch->requests, "requests");
}

static void setup_chain(kg_run *run) {
    kg_cost(run, read_requests(run)->requests, "launch");
    kg_output(run, "counters", KG_U32, 1, 0, 0);
}

static double counted(kg_run *run) {
    const uint32_t *counters = kg_data(run, "counters");
    double total = 0;
    for (size_t context = 0; context < kg_count(run, "counters"); context++)
        total += counters[context];
    return total;
}

static void verify_pool(kg_run *run) {
    const struct launch *launch = kg_state(run);
    const int32_t *statuses = kg_data(run, "statuses");
    double succeeded = 0;
    for (size_t i = launch->counting ? 0 : launch->requests - 1; i < launch->requests; i++)
        succeeded += statuses[i] == 0;
    kg_expect_near(run, "sum of the contexts' counters", counted(run), succeeded, 0);
    struct launch_audit audit = launch_pool_audit(launch->pool);
    kg_expect_near(run, "contexts back in the pool", audit.free_contexts, LAUNCH_CONTEXTS, 0);
    kg_expect_near(run, "times that a context had two holders", audit.shared, 0, 0);
    kg_metric(run, audit.median_ns / 1e3, "µs median");
    kg_metric(run, audit.p99_ns / 1e3, "µs p99");
}

static void verify_chain(kg_run *run) {
    const struct launch *launch = kg_state(run);
    kg_expect_near(run, "kernels that counted", counted(run),
                   launch->counting ? launch->requests : 1, 0);
}

static void verify_all_200(kg_run *run) {
    kg_expect_near(run, "kernels that ran", counted(run), 200, 0);
}

static void verify_none_fails(kg_run *run) {
    verify_pool(run);
    verify_all_200(run);
}

/* Requests 0, 7, ..., 196. */
static void verify_29_fail(kg_run *run) {
    verify_pool(run);
    kg_expect_near(run, "kernels that ran", counted(run), 200 - 29, 0);
    kg_expect_near(run, "status of request 196", KG_DATA(int32_t, run, "statuses")[196], EINVAL, 0);
}

static const struct kg_param params[] = {
    {"requests", "256", "kernels to launch, at most 256K", false},
    {"threads", "8", "host threads that share the pool's four contexts", false},
    {"kernel", "empty", "empty, or counting to have every kernel count itself", false},
    {"fail_every", "0", "make every nth request to the pool fail; 0 for none", false},
};

#define POOL                                                                                       \
    .launch = launch_pool_launch, .prepare = launch_pool_prepare, .cpu = launch_pool_on_host
#define TIMED_POOL POOL, .flags = KG_SYNCHRONISES, .cpu_size = "requests=2K"
#define KNOWN_POOL POOL, .flags = KG_SYNCHRONISES | KG_KNOWN_ANSWER
#define CHAIN                                                                                      \
    .launch = launch_chain_launch, .setup = setup_chain, .reference = launch_chain_reference
#define COUNT_200 "kernel=counting requests=200"

static const struct kg_case cases[] = {
    {"pool_1_thread", "threads=1", TIMED_POOL},
    {"pool_4_threads", "threads=4", TIMED_POOL},
    {"pool_8_threads", "threads=8", TIMED_POOL},
    {"back_to_back", "", CHAIN, .verify = verify_chain, .flags = KG_SYNCHRONISES},
    {"graph_replay", "", CHAIN, .verify = verify_chain},
    {"pool_serves_each_request_once", COUNT_200, KNOWN_POOL, .verify = verify_none_fails},
    {"failures_return_their_context", COUNT_200 " fail_every=7", KNOWN_POOL,
     .verify = verify_29_fail},
    {"graph_runs_every_kernel", COUNT_200, CHAIN, .verify = verify_all_200,
     .flags = KG_KNOWN_ANSWER},
};

static const struct kg_workload launch = {
    .name = "launch",
    .summary = "Kernel launches through a pool of streams, back to back, and as a graph",
    .setup = setup_pool,
    .reference = launch_pool_reference,
    .verify = verify_pool,
    KG_CASES(cases),
    KG_PARAMS(params),
    .cpu_size = "requests=256K",
    .small_size = "requests=37",
    .state_size = sizeof(struct launch),
};
KG_MODULE(&launch);
