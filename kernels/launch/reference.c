#include "launch.h"

#include <errno.h>
#include <string.h>

/* One request after another, with no pool. */
void launch_pool_reference(kg_run *run) {
    const struct launch *launch = kg_state(run);
    int32_t *statuses = kg_data(run, "statuses");
    for (size_t request = 0; request < launch->requests; request++)
        statuses[request] = launch->fail_every && request % launch->fail_every == 0 ? EINVAL : 0;
}

static bool count_on_host(const struct launch *launch, int context, size_t request) {
    launch->counters[context] += launch_counts(launch, request);
    return true;
}

/* Without a GPU, the pool itself is what runs and is timed. */
void launch_pool_on_host(kg_run *run) {
    struct launch *launch = kg_state(run);
    launch->counters = kg_data(run, "counters");
    memset(launch->counters, 0, LAUNCH_CONTEXTS * sizeof *launch->counters);
    launch_pool_serve(launch->pool, count_on_host, kg_data(run, "statuses"));
}

void launch_chain_reference(kg_run *run) {
    const struct launch *launch = kg_state(run);
    uint32_t *counter = kg_data(run, "counters");
    *counter = 0;
    for (size_t request = 0; request < launch->requests; request++)
        *counter += launch_counts(launch, request);
}
