/* The passes over the whole population. The buffered generation refills a buffer with four
 * uniforms a gene, breeds from it and evaluates the children: 44 bytes a gene, so memory bounds it.
 * The fused one draws in registers and sums fitness as it writes. That leaves 8 bytes a gene, as
 * mates come from the cache, and Philox's multiplications take about as long as those. */
#include "device.cuh"

#include <utility>

enum { TILE = 32, TILE_ROWS = 8, THREADS = 256, BLOCK_AGENTS = 128 };
enum { FITNESS_THREADS = BLOCK_AGENTS * GENETIC_PARTIAL_SUMS };

/* Between the host's layout, an agent a row, and the device's, a gene a row. */
__global__ void genetic_transpose_kernel(const float *from, unsigned rows, unsigned columns,
                                         float *to) {
    __shared__ float tile[TILE][TILE + 1];
    const unsigned across = kg_blocks(columns, TILE), x = threadIdx.x;
    const unsigned top = blockIdx.x / across * TILE, left = blockIdx.x % across * TILE;
#pragma unroll
    for (unsigned i = 0, y = threadIdx.y; i < TILE / TILE_ROWS; i++, y += TILE_ROWS)
        if (top + y < rows && left + x < columns)
            tile[y][x] = from[(top + y) * columns + left + x];
    __syncthreads();
#pragma unroll
    for (unsigned i = 0, y = threadIdx.y; i < TILE / TILE_ROWS; i++, y += TILE_ROWS)
        if (left + y < columns && top + x < rows)
            to[(left + y) * rows + top + x] = tile[x][y];
}

static __device__ float mean_gene(const world &w, unsigned agent, unsigned partner, unsigned k) {
    return __fmul_rn(__ldg(w.parents + w.at(agent, k)) + __ldg(w.parents + w.at(partner, k)), 0.5f);
}

static __device__ float mutate(float gene, float4 chance, float mutation) {
    const float gain = __fmul_rn(chance.y + chance.z + chance.w - 1.5f, GENETIC_MUTATION_SCALE);
    return chance.x <= mutation ? fminf(fmaxf(gene + gain, -GENETIC_BOUND), GENETIC_BOUND) : gene;
}

/* Blocks of agents by partial sums. Threads beyond the population get the last agent. */
static __device__ unsigned own_agent(const world &w) {
    return min(blockIdx.x * BLOCK_AGENTS + threadIdx.x, genetic_headcount(&w.ga) - 1);
}

/* Stores the fitness of the genes finish(k, load(k)). Several loads are in flight at once. */
template <typename Load, typename Finish>
static __device__ void store_fitness(const world &w, Load load, Finish finish) {
    enum { AHEAD = 8, STEP = GENETIC_PARTIAL_SUMS };
    __shared__ float partial[GENETIC_PARTIAL_SUMS][BLOCK_AGENTS];
    const unsigned agent = blockIdx.x * BLOCK_AGENTS + threadIdx.x;
    const bool exists = agent < genetic_headcount(&w.ga);
    float sum = 0;
    for (unsigned first = threadIdx.y; exists && first < w.ga.genes; first += AHEAD * STEP) {
        float loaded[AHEAD];
#pragma unroll
        for (unsigned i = 0; i < AHEAD; i++)
            loaded[i] = load(min(first + i * STEP, w.ga.genes - 1));
#pragma unroll
        for (unsigned i = 0; i < AHEAD; i++)
            if (first + i * STEP < w.ga.genes) {
                const float gene = finish(first + i * STEP, loaded[i]);
                sum += __fmul_rn(gene, gene);
            }
    }
    partial[threadIdx.y][threadIdx.x] = sum;
    __syncthreads();
    if (exists && threadIdx.y == 0) {
        for (int i = 1; i < GENETIC_PARTIAL_SUMS; i++)
            sum += partial[i][threadIdx.x];
        w.fitness[agent] = -sum;
    }
}

__global__ void genetic_evaluate_kernel(world w, const float *population) {
    store_fitness(
        w, [&](unsigned k) { return population[w.at(own_agent(w), k)]; },
        [](unsigned, float gene) { return gene; });
}

__global__ void genetic_refill_kernel(world w, float4 *uniforms) {
    const unsigned agent = blockIdx.x * THREADS + threadIdx.x, k = blockIdx.y;
    if (agent < genetic_headcount(&w.ga))
        uniforms[w.at(agent, k)] = w.uniforms(agent, GENETIC_FIRST_GENE_DRAW + k);
}

__global__ void genetic_breed_kernel(world w, const float4 *uniforms) {
    const unsigned agent = blockIdx.x * THREADS + threadIdx.x, k = blockIdx.y;
    if (agent < genetic_headcount(&w.ga))
        w.children[w.at(agent, k)] = mutate(mean_gene(w, agent, w.partners[agent], k),
                                            uniforms[w.at(agent, k)], w.ga.mutation);
}

__global__ void __launch_bounds__(FITNESS_THREADS, 2) genetic_generation_kernel(world w) {
    const unsigned agent = own_agent(w), partner = w.partners[agent];
    auto cross = [&](unsigned k) { return mean_gene(w, agent, partner, k); };
    auto finish = [&](unsigned k, float gene) {
        const float4 chance = w.uniforms(agent, GENETIC_FIRST_GENE_DRAW + k);
        return w.children[w.at(agent, k)] = mutate(gene, chance, w.ga.mutation);
    };
    store_fitness(w, cross, finish);
}

static void transpose(kg_run *run, const float *from, unsigned rows, unsigned columns, float *to) {
    genetic_transpose_kernel<<<kg_blocks(rows, TILE) * kg_blocks(columns, TILE),
                               dim3(TILE, TILE_ROWS), 0, kg_stream(run)>>>(from, rows, columns, to);
}

static void evaluate(kg_run *run, const world &w, const float *population) {
    genetic_evaluate_kernel<<<kg_blocks(genetic_headcount(&w.ga), BLOCK_AGENTS),
                              dim3(BLOCK_AGENTS, GENETIC_PARTIAL_SUMS), 0, kg_stream(run)>>>(
        w, population);
}

static void breed_buffered(kg_run *run, const world &w) {
    float4 *uniforms = KG_DATA(float4, run, "uniforms");
    const dim3 grid(kg_blocks(genetic_headcount(&w.ga), THREADS), w.ga.genes);
    genetic_refill_kernel<<<grid, THREADS, 0, kg_stream(run)>>>(w, uniforms);
    genetic_breed_kernel<<<grid, THREADS, 0, kg_stream(run)>>>(w, uniforms);
    evaluate(run, w, w.children);
}

static void breed_fused(kg_run *run, const world &w) {
    genetic_generation_kernel<<<kg_blocks(genetic_headcount(&w.ga), BLOCK_AGENTS),
                                dim3(BLOCK_AGENTS, GENETIC_PARTIAL_SUMS), 0, kg_stream(run)>>>(w);
}

static void copy_population(kg_run *run, float *to, const float *from) {
    KG_CUDA(run, cudaMemcpyAsync(to, from, kg_count(run, "population") * sizeof *to,
                                 cudaMemcpyDefault, kg_stream(run)));
}

static void import_population(kg_run *run, const world &w) {
    const float *population = KG_DATA(float, run, "population");
    if (w.ga.transfers) {
        kg_phase(run, "upload");
        copy_population(run, w.children, population);
        population = w.children;
    }
    kg_phase(run, "transpose in");
    transpose(run, population, genetic_headcount(&w.ga), w.ga.genes, w.parents);
}

static void export_population(kg_run *run, const world &w) {
    float *evolved = KG_DATA(float, run, "evolved");
    kg_phase(run, "transpose out");
    transpose(run, w.parents, w.ga.genes, genetic_headcount(&w.ga),
              w.ga.transfers ? w.children : evolved);
    if (w.ga.transfers) {
        kg_phase(run, "download");
        copy_population(run, evolved, w.children);
    }
}

static world find_world(kg_run *run) {
    world w = {};
    w.ga = *KG_STATE_OF(genetic, run);
    w.parents = KG_DATA(float, run, "parents");
    w.children = KG_DATA(float, run, "children");
    w.fitness = KG_DATA(float, run, "fitness");
    w.champions = KG_DATA(float, run, "champions");
    w.records = KG_DATA(float, run, "records");
    w.emigrants = KG_DATA(float, run, "emigrants");
    w.mates = KG_DATA(uint32_t, run, "mates");
    w.vacancies = KG_DATA(uint32_t, run, "vacancies");
    w.partners = KG_DATA(uint32_t, run, "partners");
    return w;
}

/* breed writes the children and their fitness. */
static void evolve(kg_run *run, void (*breed)(kg_run *, const world &)) {
    world w = find_world(run);
    import_population(run, w);
    kg_phase(run, "evolve");
    evaluate(run, w, w.parents);
    genetic_update_records(w, 0, kg_stream(run));
    for (; w.generation < w.ga.generations; w.generation++) {
        genetic_select(w, kg_stream(run));
        breed(run, w);
        std::swap(w.parents, w.children);
        genetic_update_records(w, w.generation + 1, kg_stream(run));
        if (genetic_migrates(&w.ga, w.generation))
            genetic_migrate(w, kg_stream(run));
    }
    export_population(run, w);
}

void genetic_buffered_launch(kg_run *run) {
    evolve(run, breed_buffered);
}

void genetic_fused_launch(kg_run *run) {
    evolve(run, breed_fused);
}
