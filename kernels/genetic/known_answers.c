/* What the algorithm promises, tested on its outputs. Statistics get four standard errors. */
#include "genetic.h"

#include <float.h>
#include <math.h>
#include <string.h>

static double objective(const float *genome, size_t genes) {
    double sum = 0;
    for (size_t k = 0; k < genes; k++)
        sum += (double)genome[k] * genome[k];
    return sum;
}

static void expect_fitness(kg_run *run, const char *population, const float *fitness) {
    const struct genetic *ga = kg_state(run);
    const float *genes = kg_data(run, population);
    size_t count = kg_count(run, population);
    for (size_t agent = 0; agent < count / ga->genes; agent++) {
        double expected = -objective(genes + agent * ga->genes, ga->genes);
        kg_expect_near(run, "fitness recomputed from the genes", fitness[agent], expected,
                       -expected * ga->genes * FLT_EPSILON + FLT_MIN);
    }
    for (size_t i = 0; i < count; i++)
        if (!(fabsf(genes[i]) <= 100))
            kg_expect(run, false, "%s[%zu] is out of bounds: %g", population, i, genes[i]);
}

static const float *last_records(kg_run *run) {
    const struct genetic *ga = kg_state(run);
    return KG_DATA(float, run, "records") + (size_t)ga->generations * ga->islands;
}

void genetic_verify_records(kg_run *run) {
    const struct genetic *ga = kg_state(run);
    const float *records = kg_data(run, "records");
    for (size_t i = ga->islands; i < kg_count(run, "records"); i++)
        kg_expect(run, records[i] >= records[i - ga->islands],
                  "island %zu's record worsened in generation %zu", i % ga->islands,
                  i / ga->islands);
    expect_fitness(run, "champions", last_records(run));
}

static void verify_population(kg_run *run) {
    genetic_verify_records(run);
    expect_fitness(run, "evolved", kg_data(run, "fitness"));
}

/* With 7 genes, one random agent in 2.7e15 comes within 1 of the minimum. */
void genetic_verify_progress(kg_run *run) {
    const struct genetic *ga = kg_state(run);
    verify_population(run);
    for (size_t island = 0; island < ga->islands; island++)
        kg_expect_near(run, "an island's last record", last_records(run)[island], 0, 1);
}

/* The first generation's parents: each island's best has taken the place of its worst. */
static const float **first_parents(kg_run *run) {
    const struct genetic *ga = kg_state(run);
    const float **parents = kg_alloc(run, genetic_headcount(ga), sizeof *parents);
    for (size_t first = 0; first < genetic_headcount(ga); first += ga->agents) {
        size_t best = first, worst = first;
        for (size_t agent = first; agent < first + ga->agents; agent++) {
            parents[agent] = KG_DATA(float, run, "population") + agent * ga->genes;
            double value = objective(parents[agent], ga->genes);
            best = value < objective(parents[best], ga->genes) ? agent : best;
            worst = value > objective(parents[worst], ga->genes) ? agent : worst;
        }
        parents[worst] = parents[best];
    }
    return parents;
}

/* Among the other agents of the island, 1 being the worst. */
static double mate_rank(const struct genetic *ga, const double *objectives, size_t agent,
                        size_t mate) {
    size_t first = agent - agent % ga->agents;
    double rank = 1;
    for (size_t other = first; other < first + ga->agents; other++)
        rank += other != agent && objectives[other] > objectives[mate];
    return rank;
}

static bool is_mean(const float *child, const float *first, const float *second, size_t genes) {
    for (size_t k = 0; k < genes; k++)
        if (child[k] != (float)(((double)first[k] + second[k]) / 2))
            return false;
    return true;
}

void genetic_verify_mating(kg_run *run) {
    const struct genetic *ga = kg_state(run);
    const uint32_t *mates = kg_data(run, "mates");
    const float **parents = first_parents(run);
    double count = genetic_headcount(ga), ranks = 0, crossed = 0;
    double *objectives = kg_alloc(run, genetic_headcount(ga), sizeof *objectives);
    for (size_t agent = 0; agent < genetic_headcount(ga); agent++)
        objectives[agent] = objective(parents[agent], ga->genes);
    for (size_t agent = 0; agent < genetic_headcount(ga); agent++) {
        size_t mate = mates[agent];
        if (!kg_expect(run, mate != agent && mate / ga->agents == agent / ga->agents,
                       "agent %zu's mate %zu is not another agent of its island", agent, mate))
            return;
        const float *child = KG_DATA(float, run, "evolved") + agent * ga->genes;
        bool crosses = is_mean(child, parents[agent], parents[mate], ga->genes);
        kg_expect(run, crosses || is_mean(child, parents[agent], parents[agent], ga->genes),
                  "child %zu is neither its parents' mean nor a copy", agent);
        crossed += crosses;
        ranks += mate_rank(ga, objectives, agent, mate);
    }
    kg_expect_near(run, "mean rank of a mate", ranks / count, 2.0 * ga->agents / 3,
                   4 * ga->agents / sqrt(18 * count));
    kg_expect_near(run, "share of crossed children", crossed / count, 0.9, 4 * sqrt(0.09 / count));
    verify_population(run);
}

/* Every gene starts at zero, so what it holds is its mutation. */
void genetic_verify_mutation(kg_run *run) {
    const float *genes = kg_data(run, "evolved");
    size_t count = kg_count(run, "evolved");
    double mutated = 0, sum = 0, deviation = 200.0 / 30;
    for (size_t i = 0; i < count; i++) {
        mutated += genes[i] != 0;
        sum += genes[i];
    }
    kg_expect_near(run, "share of mutated genes", mutated / count, 0.1, 4 * sqrt(0.09 / count));
    kg_expect_near(run, "mean mutation", sum / mutated, 0, 4 * deviation / sqrt(mutated));
    kg_expect_near(run, "deviation of a mutation", sqrt(objective(genes, count) / mutated),
                   deviation, 4 * deviation / sqrt(2 * mutated));
    verify_population(run);
}

/* Nothing crosses or mutates, so one genome an island moves, to the island before. */
void genetic_verify_migration(kg_run *run) {
    const struct genetic *ga = kg_state(run);
    const float **parents = first_parents(run), *evolved = kg_data(run, "evolved");
    size_t *slots = kg_alloc(run, ga->islands, sizeof *slots), bytes = ga->genes * sizeof(float);
    for (size_t island = 0; island < ga->islands; island++) {
        unsigned changed = 0;
        for (size_t agent = island * ga->agents; agent < (island + 1) * ga->agents; agent++)
            if (memcmp(evolved + agent * ga->genes, parents[agent], bytes) != 0) {
                slots[island] = agent;
                changed++;
            }
        kg_expect(run, changed == 1, "island %zu has %u new genomes, not 1", island, changed);
    }
    for (size_t island = 0; island < ga->islands; island++) {
        const float *sent = parents[slots[(island + 1) % ga->islands]];
        kg_expect(run, memcmp(evolved + slots[island] * ga->genes, sent, bytes) == 0,
                  "island %zu did not receive the next island's emigrant", island);
    }
    verify_population(run);
}
