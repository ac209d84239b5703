/* The population on the device, and the random numbers that its kernels share. */
#ifndef GENETIC_DEVICE_CUH
#define GENETIC_DEVICE_CUH

#include "genetic.h"

#include <curand_kernel.h>

/* Gene k of an agent is at k * headcount + agent, so that a warp of agents reads one line. */
struct world {
    genetic ga;
    unsigned generation;
    float *parents, *children, *fitness, *champions, *records, *emigrants;
    uint32_t *mates, *vacancies;
    uint32_t *partners; /* the mate, or the agent itself if it does not cross */

    __device__ unsigned at(unsigned agent, unsigned gene) const {
        return gene * genetic_headcount(&ga) + agent;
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

/* islands.cu: the steps that compare an island's agents. */
void genetic_update_records(const world &w, unsigned row, cudaStream_t stream);
void genetic_select(const world &w, cudaStream_t stream);
void genetic_migrate(const world &w, cudaStream_t stream);

#endif
