/* Records, selection and migration, a block an island. They touch a value an agent and a genome
 * an island, so launch and memory latency bound them. */
#include "device.cuh"

enum { WARP = 32, THREADS = 256 };

/* The island's first agent with the highest fitness times sign. Each warp finds it for itself. */
static __device__ unsigned extreme(const world &w, float sign) {
    const unsigned first = blockIdx.x * w.ga.agents;
    float highest = -INFINITY;
    unsigned found = first;
    auto consider = [&](float value, unsigned agent) {
        if (value > highest || (value == highest && agent < found))
            highest = value, found = agent;
    };
    for (unsigned i = threadIdx.x % WARP; i < w.ga.agents; i += WARP)
        consider(sign * w.fitness[first + i], first + i);
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        consider(__shfl_xor_sync(~0U, highest, distance), __shfl_xor_sync(~0U, found, distance));
    return found;
}

/* Two different numbers below count. */
static __device__ uint2 pick_two(uint4 bits, unsigned count) {
    unsigned first = __umulhi(bits.x, count), second = __umulhi(bits.y, count - 1);
    return {first, second + (second >= first)};
}

__global__ void genetic_record_kernel(world w, unsigned row) {
    const unsigned island = blockIdx.x, best = extreme(w, 1);
    const float record = row ? w.records[(row - 1) * w.ga.islands + island] : -INFINITY;
    if (w.fitness[best] > record)
        for (unsigned k = threadIdx.x; k < w.ga.genes; k += THREADS)
            w.champions[island * w.ga.genes + k] = w.parents[w.at(best, k)];
    if (threadIdx.x == 0)
        w.records[row * w.ga.islands + island] = fmaxf(record, w.fitness[best]);
}

/* Puts the champion in the worst agent's place, then holds each agent's tournament. */
__global__ void genetic_select_kernel(world w) {
    const unsigned island = blockIdx.x, first = island * w.ga.agents, worst = extreme(w, -1);
    const float record = w.records[w.generation * w.ga.islands + island];
    if (!w.displaced)
        for (unsigned k = threadIdx.x; k < w.ga.genes; k += THREADS)
            w.parents[w.at(worst, k)] = w.champions[island * w.ga.genes + k];
    else if (threadIdx.x == 0)
        w.displaced[island] = worst;
    auto fitness = [&](unsigned agent) { return agent == worst ? record : w.fitness[agent]; };
    for (unsigned self = threadIdx.x; self < w.ga.agents; self += THREADS) {
        const unsigned agent = first + self;
        const uint2 picks = pick_two(w.bits(agent, GENETIC_MATING_DRAW), w.ga.agents - 1);
        const float4 chance = w.uniforms(agent, GENETIC_MATING_DRAW);
        const unsigned one = first + picks.x + (picks.x >= self);
        const unsigned other = first + picks.y + (picks.y >= self);
        const bool upset = chance.z <= w.ga.upset;
        const unsigned mate = (fitness(other) > fitness(one)) != upset ? other : one;
        w.mates[agent] = mate;
        w.partners[agent] = chance.w <= w.ga.crossover ? mate : agent;
    }
}

/* An emigrant travels as its genes followed by its fitness. */
__global__ void genetic_emigrate_kernel(world w) {
    const unsigned first = blockIdx.x * w.ga.agents;
    const uint2 picks = pick_two(w.bits(first, GENETIC_MIGRATION_DRAW), w.ga.agents);
    const unsigned one = first + picks.x, other = first + picks.y;
    const unsigned agent = w.fitness[other] > w.fitness[one] ? other : one;
    float *emigrant = w.emigrants + blockIdx.x * (w.ga.genes + 1);
    for (unsigned k = threadIdx.x; k < w.ga.genes; k += THREADS)
        emigrant[k] = w.parents[w.at(agent, k)];
    if (threadIdx.x == 0) {
        emigrant[w.ga.genes] = w.fitness[agent];
        w.vacancies[blockIdx.x] = agent;
    }
}

__global__ void genetic_immigrate_kernel(world w) {
    const unsigned agent = w.vacancies[blockIdx.x];
    const float *immigrant = w.emigrants + (blockIdx.x + 1) % w.ga.islands * (w.ga.genes + 1);
    for (unsigned k = threadIdx.x; k < w.ga.genes; k += THREADS)
        w.parents[w.at(agent, k)] = immigrant[k];
    if (threadIdx.x == 0)
        w.fitness[agent] = immigrant[w.ga.genes];
}

void genetic_update_records(const world &w, unsigned row, cudaStream_t stream) {
    genetic_record_kernel<<<w.ga.islands, THREADS, 0, stream>>>(w, row);
}

void genetic_select(const world &w, cudaStream_t stream) {
    genetic_select_kernel<<<w.ga.islands, THREADS, 0, stream>>>(w);
}

void genetic_migrate(const world &w, cudaStream_t stream) {
    genetic_emigrate_kernel<<<w.ga.islands, THREADS, 0, stream>>>(w);
    genetic_immigrate_kernel<<<w.ga.islands, THREADS, 0, stream>>>(w);
}
