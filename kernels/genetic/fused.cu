/* A generation in one pass, in the host's layout: an agent a row. It draws in registers and sums
 * fitness as it writes. That leaves 8 bytes a gene, as mates come from the cache, so it is bound by
 * Philox's multiplications.
 *
 * A thread takes four genes of each of its block's agents. So a warp's accesses coalesce, and the
 * products that depend only on the gene or only on the agent are shared. The squares cross to
 * other threads through shared memory, to be summed in the specified order. */
#include "device.cuh"

enum { THREADS = 32, AGENTS = THREADS / GENETIC_PARTIAL_SUMS, GENES = 4, TILE = GENES * THREADS };
enum { AHEAD = 4, BLOCKS_PER_SM = 16 };

/* Agents beyond the population repeat the last one. */
static __device__ unsigned block_agent(const world &w, unsigned i) {
    return min(blockIdx.x * AGENTS + i, genetic_headcount(&w.ga) - 1);
}

/* Stores the fitness of the genes finish(i, k, j, load(i, k, j)), where i counts the block's agents
 * and the gene is k + j. With j constant, a thread's genes share their addresses' arithmetic. */
template <typename Load, typename Finish>
static __device__ __forceinline__ void store_fitness(const world &w, Load load, Finish finish) {
    enum { SUMS = GENETIC_PARTIAL_SUMS };
    __shared__ float squares[AGENTS][TILE + SUMS];
    const unsigned summed = threadIdx.x / SUMS;
    float sum = 0;
    for (unsigned k = threadIdx.x; k - threadIdx.x < w.ga.genes; k += TILE) {
        __syncthreads();
#pragma unroll 1
        for (unsigned done = 0; done < AGENTS; done += AHEAD) {
            decltype(load(0, 0, 0)) loaded[AHEAD][GENES];
#pragma unroll
            for (unsigned i = 0; i < AHEAD; i++)
                for (unsigned j = 0; j < GENES; j++)
                    loaded[i][j] = load(done + i, k, j * THREADS);
#pragma unroll
            for (unsigned i = 0; i < AHEAD; i++)
#pragma unroll
                for (unsigned j = 0; j < GENES; j++) {
                    const float gene = finish(done + i, k, j * THREADS, loaded[i][j]);
                    squares[done + i][threadIdx.x + j * THREADS] = __fmul_rn(gene, gene);
                }
        }
        __syncthreads();
        const unsigned count = min(w.ga.genes - (k - threadIdx.x), TILE);
#pragma unroll 8
        for (unsigned i = threadIdx.x % SUMS; i < count; i += SUMS)
            sum += squares[summed][i];
    }
    float total = sum;
    for (int i = 1; i < SUMS; i++)
        total += __shfl_down_sync(~0U, sum, i);
    if (threadIdx.x % SUMS == 0)
        w.fitness[block_agent(w, summed)] = -total;
}

/* Predicated, since a branch would keep the next gene's work from overlapping. A gene that does
 * not exist has any value, and is never summed. */
static __device__ __forceinline__ float load_if(bool exists, const float *gene) {
    float value;
    asm("{ .reg .pred p; setp.ne.u32 p, %2, 0; @p ld.global.nc.f32 %0, [%1]; }"
        : "=f"(value)
        : "l"(gene), "r"((unsigned)exists));
    return value;
}

static __device__ __forceinline__ void store_if(bool exists, float *gene, float value) {
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %2, 0; @p st.global.f32 [%1], %0; }" ::"f"(value),
                 "l"(gene), "r"((unsigned)exists));
}

__global__ void __launch_bounds__(THREADS) genetic_fitness_kernel(world w) {
    auto load = [&](unsigned i, unsigned k, unsigned j) {
        return load_if(k + j < w.ga.genes, w.parents + (block_agent(w, i) * w.ga.genes + k) + j);
    };
    store_fitness(w, load, [](unsigned, unsigned, unsigned, float gene) { return gene; });
}

static __device__ const float *genome_of(const world &w, unsigned agent) {
    const unsigned island = agent / w.ga.agents;
    return agent == w.displaced[island] ? w.champions + island * w.ga.genes
                                        : w.parents + agent * w.ga.genes;
}

struct __align__(16) couple {
    const float *own, *partner;
};

__global__ void __launch_bounds__(THREADS, BLOCKS_PER_SM) genetic_generation_kernel(world w) {
    __shared__ couple couples[AGENTS];
    if (threadIdx.x < AGENTS) {
        const unsigned agent = block_agent(w, threadIdx.x);
        couples[threadIdx.x] = {genome_of(w, agent), genome_of(w, w.partners[agent])};
    }
    auto load = [&](unsigned i, unsigned k, unsigned j) {
        const couple couple = couples[i];
        const bool exists = k + j < w.ga.genes;
        return make_float2(load_if(exists, couple.own + k + j),
                           load_if(exists, couple.partner + k + j));
    };
    auto finish = [&](unsigned i, unsigned k, unsigned j, float2 genes) {
        const unsigned agent = block_agent(w, i);
        const float4 chance = w.uniforms(agent, GENETIC_FIRST_GENE_DRAW + k + j);
        const float gene = mutate(mean_of(genes.x, genes.y), chance, w.ga.mutation);
        store_if(k + j < w.ga.genes, w.children + (agent * w.ga.genes + k) + j, gene);
        return gene;
    };
    store_fitness(w, load, finish);
}

static unsigned blocks(const world &w) {
    return kg_blocks(genetic_headcount(&w.ga), AGENTS);
}

/* The input is never written, and the last generation lands in the output if that is here. */
static void breed(kg_run *run, world &w) {
    const bool is_last = w.generation + 1 == w.ga.generations;
    const char *scratch = w.generation % 2 ? "parents" : "children";
    w.children = KG_DATA(float, run, is_last && !w.ga.transfers ? "evolved" : scratch);
    genetic_generation_kernel<<<blocks(w), THREADS, 0, kg_stream(run)>>>(w);
    w.parents = w.children;
}

void genetic_fused_launch(kg_run *run) {
    world w = genetic_find_world(run);
    w.agent_stride = w.ga.genes;
    w.gene_stride = 1;
    w.displaced = KG_DATA(uint32_t, run, "displaced");
    w.parents = genetic_upload(run, KG_DATA(float, run, "parents"));
    kg_phase(run, "evolve");
    genetic_fitness_kernel<<<blocks(w), THREADS, 0, kg_stream(run)>>>(w);
    genetic_evolve(run, w, breed);
    genetic_download(run, w.parents);
}
