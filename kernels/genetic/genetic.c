/* An island genetic algorithm, after Locusta, that minimises the sum of squared genes. */
#include "genetic.h"

enum { MOST_AGENTS = 1 << 24, MOST_GENES = 1 << 30, UNIFORMS_PER_GENE = 4 };

static void read_parameters(kg_run *run, struct genetic *ga) {
    *ga = (struct genetic){
        .islands = kg_int(run, "islands", 1, 16384),
        .agents = kg_int(run, "agents", 3, 65536),
        .genes = kg_int(run, "genes", 1, 32768),
        .generations = kg_int(run, "generations", 1, 1000),
        .period = kg_int(run, "period", 0, 1000),
        .crossover = kg_real(run, "crossover", 0, 1),
        .mutation = kg_real(run, "mutation", 0, 1),
        .upset = kg_real(run, "upset", 0, 1),
        .seed = kg_int(run, "seed", 0, INT64_MAX),
        .transfers = kg_choice(run, "transfers", "no|yes"),
    };
    if (genetic_headcount(ga) > MOST_AGENTS ||
        (size_t)genetic_headcount(ga) * ga->genes > MOST_GENES)
        kg_reject(run, "the population holds at most 16M agents and 1G genes: lower islands, "
                       "agents or genes");
}

static void declare_population(kg_run *run, const char *name, enum kg_role role) {
    const struct genetic *ga = kg_state(run);
    kg_declare(run, (struct kg_buffer){.name = name,
                                       .role = role,
                                       .type = KG_F32,
                                       .count = (size_t)genetic_headcount(ga) * ga->genes,
                                       .columns = ga->genes,
                                       .memory = ga->transfers ? KG_PINNED : KG_DEVICE});
}

/* A file holds raw floats, as `check --dump` writes "evolved". */
static void fill_population(kg_run *run) {
    size_t bytes = 0, count = kg_count(run, "population");
    const float *genes = kg_read_file(run, "file", &bytes);
    if (!genes) {
        double spread = kg_real(run, "spread", 0, GENETIC_BOUND);
        kg_fill_random(run, "population", -spread, spread);
        return;
    }
    const char *path = kg_string(run, "file");
    if (bytes != count * sizeof *genes)
        kg_reject(run, "%s: holds %zu bytes, not %zu: set islands, agents and genes to match it",
                  path, bytes, count * sizeof *genes);
    for (size_t i = 0; i < count; i++)
        if (!(genes[i] >= -GENETIC_BOUND && genes[i] <= GENETIC_BOUND))
            kg_reject(run, "%s: gene %zu is %g: give raw 32-bit floats from -100 to 100", path, i,
                      genes[i]);
    kg_fill_repeat(run, "population", genes, bytes);
}

static void setup(kg_run *run) {
    struct genetic *ga = kg_state(run);
    read_parameters(run, ga);
    size_t headcount = genetic_headcount(ga), genes = headcount * ga->genes;
    declare_population(run, "population", KG_INPUT);
    fill_population(run);
    declare_population(run, "evolved", KG_OUTPUT);
    kg_output(run, "fitness", KG_F32, headcount, 0, 0);
    kg_output(run, "mates", KG_U32, headcount, 0, 0);
    kg_output(run, "champions", KG_F32, (size_t)ga->islands * ga->genes, 0, 0);
    kg_output(run, "records", KG_F32, (size_t)ga->islands * (ga->generations + 1), 0, 0);
    kg_scratch(run, "parents", KG_F32, genes);
    kg_scratch(run, "children", KG_F32, genes);
    kg_scratch(run, "partners", KG_U32, headcount);
    kg_scratch(run, "emigrants", KG_F32, (size_t)ga->islands * (ga->genes + 1));
    kg_scratch(run, "vacancies", KG_U32, ga->islands);
    kg_scratch(run, "displaced", KG_U32, ga->islands);
    kg_rate(run, (double)headcount * ga->generations, "evaluations");
    kg_demand(run, 2.0 * sizeof(float) * (double)genes * ga->generations, 0);
}

static void setup_buffered(kg_run *run) {
    setup(run);
    kg_scratch(run, "uniforms", KG_F32, UNIFORMS_PER_GENE * kg_count(run, "population"));
}

static const struct kg_param params[] = {
    {"islands", "256", "populations that evolve apart", false},
    {"agents", "256", "agents an island", false},
    {"genes", "256", "genes an agent", false},
    {"generations", "4", "generations a launch", false},
    {"period", "2", "generations between migrations; 0 for none", false},
    {"crossover", "0.9", "chance that a child is the mean of agent and mate", false},
    {"mutation", "0.1", "chance that a gene mutates", false},
    {"upset", "0", "chance that the less fit of two agents becomes the mate", false},
    {"spread", "100", "genes start uniform within this distance of 0", false},
    {"seed", "20150314", "Philox key", false},
    {"transfers", "no", "yes: upload and download the population too", false},
    {"file", "", "first population: raw 32-bit floats, agent after agent", false},
};

#define BUFFERED .launch = genetic_buffered_launch, .setup = setup_buffered
#define FUSED .launch = genetic_fused_launch
#define KNOWN(hook) .verify = (hook), .flags = KG_KNOWN_ANSWER
#define ONE_STEP "islands=67 agents=101 genes=37 generations=1 "

static const struct kg_case cases[] = {
    {"islands_256", "", FUSED},
    {"uniform_buffer", "islands=64", BUFFERED},
    {"few_islands", "islands=16 agents=128 genes=128 generations=20 period=10 upset=0.1", FUSED},
    {"with_transfers", "islands=32 transfers=yes", FUSED, .flags = KG_HOST_BOUND},
    {"finds_the_minimum", "islands=3 agents=45 genes=7 generations=100 period=10", FUSED,
     KNOWN(genetic_verify_progress)},
    {"mates_rank_at_two_thirds", ONE_STEP "mutation=0", FUSED, KNOWN(genetic_verify_mating)},
    {"mutations_have_their_deviation", ONE_STEP "spread=0", FUSED, KNOWN(genetic_verify_mutation)},
    {"migration_keeps_genomes", ONE_STEP "crossover=0 mutation=0 period=1", FUSED,
     KNOWN(genetic_verify_migration)},
};

static const struct kg_workload genetic = {
    .name = "genetic",
    .summary = "Island genetic algorithm on cuRAND",
    .setup = setup,
    .reference = genetic_reference,
    .verify = genetic_verify_records,
    KG_CASES(cases),
    KG_PARAMS(params),
    .cpu_size = "islands=4 agents=32 genes=32 generations=10",
    .small_size = "islands=5 agents=37 genes=43 generations=5 period=2",
    .state_size = sizeof(struct genetic),
};
KG_MODULE(&genetic);
