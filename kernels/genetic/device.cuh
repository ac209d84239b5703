/* The population on the device, and the random numbers that its kernels share. */
#ifndef GENETIC_DEVICE_CUH
#define GENETIC_DEVICE_CUH

#include "genetic.h"

#include <curand_kernel.h>

struct world {
    genetic ga;
    unsigned generation, agent_stride, gene_stride;
    float *parents, *children, *fitness, *champions, *records, *emigrants;
    uint32_t *mates, *vacancies;
    uint32_t *partners;  /* the mate, or the agent itself if it does not cross */
    uint32_t *displaced; /* if set, each island's worst agent, which breeds as its champion */

    __device__ unsigned at(unsigned agent, unsigned gene) const {
        return gene * gene_stride + agent * agent_stride;
    }

    /* Philox skips ahead for nothing, so an agent's generator is never stored. */
    __device__ curandStatePhilox4_32_10_t generator(unsigned agent, unsigned draw) const {
        curandStatePhilox4_32_10_t state;
        curand_init(ga.seed, agent, 4 * genetic_draw_index(&ga, generation, draw), &state);
        return state;
    }

    __device__ uint4 bits(unsigned agent, unsigned draw) const {
        curandStatePhilox4_32_10_t state = generator(agent, draw);
        return curand4(&state);
    }

    __device__ float4 uniforms(unsigned agent, unsigned draw) const {
        curandStatePhilox4_32_10_t state = generator(agent, draw);
        return curand_uniform4(&state);
    }
};

static __device__ __forceinline__ float mean_of(float one, float other) {
    return __fmul_rn(one + other, 0.5f);
}

static __device__ __forceinline__ float mutate(float gene, float4 chance, float mutation) {
    const float gain = __fmul_rn(chance.y + chance.z + chance.w - 1.5f, GENETIC_MUTATION_SCALE);
    return chance.x <= mutation ? fminf(fmaxf(gene + gain, -GENETIC_BOUND), GENETIC_BOUND) : gene;
}

/* world.cu: all but the populations and their layout. */
world genetic_find_world(kg_run *run);
/* These return the population on the device, and send it back if the case has transfers. */
float *genetic_upload(kg_run *run, float *room);
void genetic_download(kg_run *run, const float *evolved);
/* From evaluated parents. `breed` writes the children and their fitness, and makes them parents. */
void genetic_evolve(kg_run *run, world &w, void (*breed)(kg_run *, world &));

/* islands.cu: the steps that compare an island's agents. */
void genetic_update_records(const world &w, unsigned row, cudaStream_t stream);
void genetic_select(const world &w, cudaStream_t stream);
void genetic_migrate(const world &w, cudaStream_t stream);

#endif
