/* Steady work whose amount is set from outside, to test the verdicts. */
#include "scripted.h"

#include <unistd.h>

static void setup(kg_run *run) {
    double steps = (double)kg_int(run, "steps", 1, 1 << 20) * kg_real(run, "work", 1, 10000) / 100;
    if (kg_uniform(getpid(), kg_int(run, "copy", 0, 1000)) < kg_real(run, "slow_share", 0, 1))
        steps *= 2;
    struct scripted *state = kg_state(run);
    *state = (struct scripted){(uint32_t)steps, kg_int(run, "launches", 1, 100)};
    size_t count = kg_int(run, "values", 1, 1 << 20);
    kg_input(run, "seeds", KG_U32, count);
    kg_fill_random(run, "seeds", 0, UINT32_MAX);
    kg_output(run, "values", KG_U32, count, 0, 0);
    kg_rate(run, (double)count, "values");
}

static void reference(kg_run *run) {
    const struct scripted *state = kg_state(run);
    const uint32_t *seeds = kg_data(run, "seeds");
    uint32_t *values = kg_data(run, "values");
    kg_phase(run, "chain");
    for (size_t i = 0; i < kg_count(run, "values"); i++)
        values[i] = scripted_chain(seeds[i], state->steps * state->launches);
}

static const struct kg_param params[] = {
    {"values", "128", "independent chains", false},
    {"steps", "2000", "in each chain, a launch", false},
    {"launches", "1", "one after the other", false},
    {"copy", "0", "tells equal cases apart", false},
    {"work", "100", "percent of the steps that are really done", true},
    {"slow_share", "0", "of the processes, which do twice the work", true},
};

static const struct kg_case cases[] = {
    {"single", "steps=8000", .launch = scripted_launch, .cpu_size = "values=16"},
    {"multi", "launches=8", .launch = scripted_launch, .cpu_size = "values=8"},
    {"steady", .sweep = "steps=300,500,800,1200,2000,3000,5000,8000,12000,18000",
     .launch = scripted_launch, .cpu_size = "values=8"},
    {"copies", .sweep = "copy=1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20",
     .launch = scripted_launch, .cpu_size = "values=32"},
};

static const struct kg_workload scripted = {
    .name = "scripted",
    .setup = setup,
    .reference = reference,
    KG_CASES(cases),
    KG_PARAMS(params),
    .state_size = sizeof(struct scripted),
};
KG_MODULE(&scripted);
