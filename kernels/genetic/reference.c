#include "genetic.h"

#include <math.h>
#include <string.h>

struct world {
    const struct genetic *ga;
    unsigned generation;
    float *genes, *children, *fitness, *champions, *records;
    uint32_t *mates;
};

struct draw {
    uint32_t bits[4];
};

/* Philox4x32-10 (Salmon et al., SC 2011), with the counter laid out as cuRAND does. */
static struct draw draw(const struct world *world, uint32_t agent, unsigned which) {
    uint64_t index = genetic_draw_index(world->ga, world->generation, which);
    uint32_t a = index, b = index >> 32, c = agent, d = 0;
    uint32_t key_low = world->ga->seed, key_high = world->ga->seed >> 32;
    for (int round = 0; round < 10; round++) {
        uint64_t first = 0xD2511F53ULL * a, second = 0xCD9E8D57ULL * c;
        a = (second >> 32) ^ b ^ key_low;
        b = second;
        c = (first >> 32) ^ d ^ key_high;
        d = first;
        key_low += 0x9E3779B9;
        key_high += 0xBB67AE85;
    }
    return (struct draw){{a, b, c, d}};
}

/* In (0, 1], as curand_uniform. */
static float uniform(uint32_t bits) {
    return (float)bits * 0x1p-32f + 0x1p-33f;
}

/* Two different numbers below count, which is what a reservoir of two ends up holding. */
static void pick_two(struct draw random, unsigned count, unsigned picks[2]) {
    picks[0] = (uint64_t)random.bits[0] * count >> 32;
    picks[1] = (uint64_t)random.bits[1] * (count - 1) >> 32;
    picks[1] += picks[1] >= picks[0];
}

static float *genome(const struct world *world, float *population, size_t agent) {
    return population + agent * world->ga->genes;
}

static void copy_genome(const struct world *world, float *to, const float *from) {
    memcpy(to, from, world->ga->genes * sizeof *to);
}

static void evaluate(void *data, size_t begin, size_t end) {
    const struct world *world = data;
    for (size_t agent = begin; agent < end; agent++) {
        const float *genes = genome(world, world->genes, agent);
        float partial[GENETIC_PARTIAL_SUMS] = {0}, total = 0;
        for (unsigned k = 0; k < world->ga->genes; k++)
            partial[k % GENETIC_PARTIAL_SUMS] += genes[k] * genes[k];
        for (int i = 0; i < GENETIC_PARTIAL_SUMS; i++)
            total += partial[i];
        world->fitness[agent] = -total;
    }
}

/* The island's first agent with the highest fitness times sign. */
static size_t extreme(const struct world *world, size_t island, float sign) {
    size_t first = island * world->ga->agents, found = first;
    for (size_t agent = first; agent < first + world->ga->agents; agent++)
        if (sign * world->fitness[agent] > sign * world->fitness[found])
            found = agent;
    return found;
}

static void update_records(const struct world *world, size_t row) {
    size_t islands = world->ga->islands;
    for (size_t island = 0; island < islands; island++) {
        size_t best = extreme(world, island, 1);
        float record = row ? world->records[(row - 1) * islands + island] : -INFINITY;
        if (world->fitness[best] > record) {
            record = world->fitness[best];
            copy_genome(world, genome(world, world->champions, island),
                        genome(world, world->genes, best));
        }
        world->records[row * islands + island] = record;
    }
}

static void replace_worst(const struct world *world) {
    size_t islands = world->ga->islands;
    for (size_t island = 0; island < islands; island++) {
        size_t worst = extreme(world, island, -1);
        world->fitness[worst] = world->records[world->generation * islands + island];
        copy_genome(world, genome(world, world->genes, worst),
                    genome(world, world->champions, island));
    }
}

static size_t choose_mate(const struct world *world, size_t agent, struct draw random) {
    unsigned others[2], self = agent % world->ga->agents;
    pick_two(random, world->ga->agents - 1, others);
    for (int i = 0; i < 2; i++)
        others[i] += agent - self + (others[i] >= self);
    bool second_is_fitter = world->fitness[others[1]] > world->fitness[others[0]];
    bool upset = uniform(random.bits[2]) <= world->ga->upset;
    return others[second_is_fitter != upset];
}

static float mutate(float gene, struct draw random, float chance) {
    if (uniform(random.bits[0]) > chance)
        return gene;
    float sum = uniform(random.bits[1]) + uniform(random.bits[2]) + uniform(random.bits[3]);
    gene += (sum - 1.5f) * GENETIC_MUTATION_SCALE;
    return fminf(fmaxf(gene, -GENETIC_BOUND), GENETIC_BOUND);
}

static void breed(void *data, size_t begin, size_t end) {
    const struct world *world = data;
    const struct genetic *ga = world->ga;
    for (size_t agent = begin; agent < end; agent++) {
        struct draw mating = draw(world, agent, GENETIC_MATING_DRAW);
        world->mates[agent] = choose_mate(world, agent, mating);
        bool crosses = uniform(mating.bits[3]) <= ga->crossover;
        const float *own = genome(world, world->genes, agent);
        const float *mate = genome(world, world->genes, world->mates[agent]);
        float *child = genome(world, world->children, agent);
        for (unsigned k = 0; k < ga->genes; k++)
            child[k] = mutate(crosses ? (own[k] + mate[k]) / 2 : own[k],
                              draw(world, agent, GENETIC_FIRST_GENE_DRAW + k), ga->mutation);
    }
}

static size_t choose_emigrant(const struct world *world, size_t island) {
    size_t first = island * world->ga->agents;
    unsigned picks[2];
    pick_two(draw(world, first, GENETIC_MIGRATION_DRAW), world->ga->agents, picks);
    return first + picks[world->fitness[first + picks[1]] > world->fitness[first + picks[0]]];
}

/* Each island's emigrant gives way to the next island's. The spent parents hold them meanwhile. */
static void migrate(kg_run *run, const struct world *world) {
    size_t islands = world->ga->islands;
    size_t *slots = kg_alloc(run, islands, sizeof *slots);
    float *fitness = kg_alloc(run, islands, sizeof *fitness);
    for (size_t island = 0; island < islands; island++) {
        slots[island] = choose_emigrant(world, island);
        fitness[island] = world->fitness[slots[island]];
        copy_genome(world, genome(world, world->children, island),
                    genome(world, world->genes, slots[island]));
    }
    for (size_t island = 0; island < islands; island++) {
        size_t next = (island + 1) % islands;
        world->fitness[slots[island]] = fitness[next];
        copy_genome(world, genome(world, world->genes, slots[island]),
                    genome(world, world->children, next));
    }
}

void genetic_reference(kg_run *run) {
    const struct genetic *ga = kg_state(run);
    size_t count = kg_count(run, "population"), headcount = genetic_headcount(ga);
    float *buffers[] = {kg_data(run, "evolved"), kg_alloc(run, count, sizeof(float))};
    struct world world = {
        .ga = ga,
        .genes = buffers[ga->generations % 2], /* so that the last swap ends in "evolved" */
        .children = buffers[1 - ga->generations % 2],
        .fitness = kg_data(run, "fitness"),
        .champions = kg_data(run, "champions"),
        .records = kg_data(run, "records"),
        .mates = kg_data(run, "mates"),
    };
    memcpy(world.genes, kg_data(run, "population"), count * sizeof(float));
    kg_parallel_for(run, headcount, evaluate, &world);
    update_records(&world, 0);
    for (; world.generation < ga->generations; world.generation++) {
        replace_worst(&world);
        kg_parallel_for(run, headcount, breed, &world);
        float *parents = world.genes;
        world.genes = world.children;
        world.children = parents;
        kg_parallel_for(run, headcount, evaluate, &world);
        update_records(&world, world.generation + 1);
        if (genetic_migrates(ga, world.generation))
            migrate(run, &world);
    }
}
