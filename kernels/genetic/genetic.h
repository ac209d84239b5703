#ifndef GENETIC_H
#define GENETIC_H

#include <kernelgate.h>

/* Buffers: "population" in and "evolved" out, an agent a row; each agent's "fitness" and last
 * "mates"; each island's best genes so far in "champions", and their fitness at the start and
 * after each generation in "records".
 *
 * One flipped comparison changes every later generation, so CPU and GPU agree to the bit: they
 * draw the same Philox numbers, round each operation, and give ties to the first agent. */
struct genetic {
    unsigned islands, agents, genes, generations, period;
    float crossover, mutation, upset;
    uint64_t seed;
    bool transfers;
};

#define GENETIC_BOUND 100.0f
/* Times the sum of three uniforms less 1.5: a fifth of the range times their mean less 0.5. */
#define GENETIC_MUTATION_SCALE (0.2f * 2 * GENETIC_BOUND / 3)

/* An agent's squares are summed in this many interleaved runs, which are then added in order. */
enum { GENETIC_PARTIAL_SUMS = 4 };

/* Each agent owns a Philox subsequence, and a generation takes these draws of four numbers from
 * it. An island's first agent draws for its migration. */
enum { GENETIC_MATING_DRAW, GENETIC_MIGRATION_DRAW, GENETIC_FIRST_GENE_DRAW };

KG_INLINE uint64_t genetic_draw_index(const struct genetic *ga, unsigned generation,
                                      unsigned draw) {
    return (uint64_t)generation * (GENETIC_FIRST_GENE_DRAW + ga->genes) + draw;
}

KG_INLINE unsigned genetic_headcount(const struct genetic *ga) {
    return ga->islands * ga->agents;
}

KG_INLINE bool genetic_migrates(const struct genetic *ga, unsigned generation) {
    return ga->period && (generation + 1) % ga->period == 0;
}

KG_EXTERN_C kg_hook genetic_reference;

KG_EXTERN_C kg_hook genetic_verify_records;
KG_EXTERN_C kg_hook genetic_verify_progress;
KG_EXTERN_C kg_hook genetic_verify_mating;
KG_EXTERN_C kg_hook genetic_verify_mutation;
KG_EXTERN_C kg_hook genetic_verify_migration;

KG_GPU_HOOK(genetic_buffered_launch);
KG_GPU_HOOK(genetic_fused_launch);

#endif
