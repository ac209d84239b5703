/* The plain generation, on a population with a gene a row, so that a warp of agents reads one line.
 * It refills a buffer with four uniforms a gene, breeds from it and evaluates the children: 44
 * bytes a gene, so memory bounds it. */
#include "device.cuh"

#include <utility>

enum { TILE = 32, TILE_ROWS = 8, THREADS = 256, BLOCK_AGENTS = 128 };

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

/* As world::at, with the stride that the compiler can count on. */
static __device__ unsigned at(const world &w, unsigned agent, unsigned gene) {
    return gene * w.gene_stride + agent;
}

/* Blocks of agents by partial sums. Several loads are in flight at once. */
__global__ void genetic_evaluate_kernel(world w) {
    enum { AHEAD = 8, STEP = GENETIC_PARTIAL_SUMS };
    __shared__ float partial[GENETIC_PARTIAL_SUMS][BLOCK_AGENTS];
    const unsigned agent = blockIdx.x * BLOCK_AGENTS + threadIdx.x;
    const bool exists = agent < genetic_headcount(&w.ga);
    float sum = 0;
    for (unsigned first = threadIdx.y; exists && first < w.ga.genes; first += AHEAD * STEP) {
        float genes[AHEAD];
#pragma unroll
        for (unsigned i = 0; i < AHEAD; i++)
            genes[i] = w.parents[at(w, agent, min(first + i * STEP, w.ga.genes - 1))];
#pragma unroll
        for (unsigned i = 0; i < AHEAD; i++)
            if (first + i * STEP < w.ga.genes)
                sum += __fmul_rn(genes[i], genes[i]);
    }
    partial[threadIdx.y][threadIdx.x] = sum;
    __syncthreads();
    if (exists && threadIdx.y == 0) {
        for (int i = 1; i < GENETIC_PARTIAL_SUMS; i++)
            sum += partial[i][threadIdx.x];
        w.fitness[agent] = -sum;
    }
}

__global__ void genetic_refill_kernel(world w, float4 *uniforms) {
    const unsigned agent = blockIdx.x * THREADS + threadIdx.x, k = blockIdx.y;
    if (agent < genetic_headcount(&w.ga))
        uniforms[at(w, agent, k)] = w.uniforms(agent, GENETIC_FIRST_GENE_DRAW + k);
}

__global__ void genetic_breed_kernel(world w, const float4 *uniforms) {
    const unsigned agent = blockIdx.x * THREADS + threadIdx.x, k = blockIdx.y;
    if (agent >= genetic_headcount(&w.ga))
        return;
    const float gene =
        mean_of(__ldg(w.parents + at(w, agent, k)), __ldg(w.parents + at(w, w.partners[agent], k)));
    w.children[at(w, agent, k)] = mutate(gene, uniforms[at(w, agent, k)], w.ga.mutation);
}

static void transpose(kg_run *run, const float *from, unsigned rows, unsigned columns, float *to) {
    genetic_transpose_kernel<<<kg_blocks(rows, TILE) * kg_blocks(columns, TILE),
                               dim3(TILE, TILE_ROWS), 0, kg_stream(run)>>>(from, rows, columns, to);
}

static void evaluate(kg_run *run, const world &w) {
    genetic_evaluate_kernel<<<kg_blocks(genetic_headcount(&w.ga), BLOCK_AGENTS),
                              dim3(BLOCK_AGENTS, GENETIC_PARTIAL_SUMS), 0, kg_stream(run)>>>(w);
}

static void breed(kg_run *run, world &w) {
    float4 *uniforms = KG_DATA(float4, run, "uniforms");
    const dim3 grid(kg_blocks(genetic_headcount(&w.ga), THREADS), w.ga.genes);
    genetic_refill_kernel<<<grid, THREADS, 0, kg_stream(run)>>>(w, uniforms);
    genetic_breed_kernel<<<grid, THREADS, 0, kg_stream(run)>>>(w, uniforms);
    std::swap(w.parents, w.children);
    evaluate(run, w);
}

void genetic_buffered_launch(kg_run *run) {
    world w = genetic_find_world(run);
    w.agent_stride = 1;
    w.gene_stride = genetic_headcount(&w.ga);
    w.parents = KG_DATA(float, run, "parents");
    w.children = KG_DATA(float, run, "children");
    const float *population = genetic_upload(run, w.children);
    kg_phase(run, "transpose in");
    transpose(run, population, genetic_headcount(&w.ga), w.ga.genes, w.parents);
    kg_phase(run, "evolve");
    evaluate(run, w);
    genetic_evolve(run, w, breed);
    float *evolved = w.ga.transfers ? w.children : KG_DATA(float, run, "evolved");
    kg_phase(run, "transpose out");
    transpose(run, w.parents, w.ga.genes, genetic_headcount(&w.ga), evolved);
    genetic_download(run, evolved);
}
