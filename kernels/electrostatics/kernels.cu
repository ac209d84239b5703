/* Bound by the special-function units: one reciprocal root for each atom at each point, and with
 * the direct dielectric an exponential and a reciprocal too. Memory traffic is negligible.
 *
 * A thread sums a column of 11 points, which share each atom's load and its distance in x and
 * y. That leaves about 6 instructions a root, where the units allow 8. A block's warps
 * share out the atoms, so that blocks are short enough to spread evenly, on small grids too.
 * The constant-memory kernel sums one point a thread, and so measures the constant caches. */
#include "fields.cuh"

enum { THREADS = PADDING_IN_PLANE, COPY_THREADS = 256, CONSTANT_ATOMS = 4000 };
enum { SHARES = 4, COLUMNS = THREADS / SHARES, COLUMN_DEPTH = PADDING_IN_DEPTH };
enum atom_memory { IN_GLOBAL_MEMORY, IN_CONSTANT_MEMORY };

/* Relative to the grid's centre, where FP32 is most precise. */
template <typename Real> struct alignas(16) centred_atom {
    Real x, y, z;
    float charge;
};
static_assert(sizeof(centred_atom<double>) <= sizeof(atom), "must fit \"centred_atoms\"");

/* As many FP32 atoms, or half as many FP64 ones. */
static __constant__ centred_atom<float> constant_atoms[CONSTANT_ATOMS];

template <typename Field>
__global__ void electrostatics_centre_kernel(const atom *atoms, int count, grid g,
                                             centred_atom<typename Field::real> *centred) {
    using real = typename Field::real;
    const int i = blockIdx.x * COPY_THREADS + threadIdx.x;
    if (i < count)
        centred[i] = {real((atoms[i].x - g.centre[0]) * Field::UNITS),
                      real((atoms[i].y - g.centre[1]) * Field::UNITS),
                      real((atoms[i].z - g.centre[2]) * Field::UNITS), float(atoms[i].charge)};
}

__global__ void electrostatics_table_kernel(float *table) {
    const int entry = blockIdx.x * COPY_THREADS + threadIdx.x;
    const double decay = exp(-SCREEN_LAMBDA * SCREEN_B / TABLE_STEPS * entry);
    table[entry] = 1 / (SCREEN_A + SCREEN_B / (1 + SCREEN_K * decay));
}

template <typename Field>
static __device__ typename Field::real coordinate(const grid &g, int axis, int index) {
    return (index - g.points[axis] / 2) * (g.spacing * Field::UNITS);
}

/* Adds the atoms' terms to the sums of DEPTH points, one above the other. */
template <int DEPTH, typename Field, typename Atom>
static __device__ __forceinline__ void sum_column(const Atom *__restrict__ atoms, int count,
                                                  const grid &g, Field field, int column,
                                                  float *sums) {
    using real = typename Field::real;
    const real x = coordinate<Field>(g, 0, column % g.points[0]);
    const real y = coordinate<Field>(g, 1, column / g.points[0]);
    real z[DEPTH];
#pragma unroll
    for (int k = 0; k < DEPTH; k++)
        z[k] = coordinate<Field>(g, 2, blockIdx.y * DEPTH + k);
#pragma unroll 4
    for (int i = 0; i < count; i++) {
        const Atom a = atoms[i];
        const real across = (x - a.x) * (x - a.x) + (y - a.y) * (y - a.y);
#pragma unroll
        for (int k = 0; k < DEPTH; k++)
            sums[k] += a.charge * field((z[k] - a.z) * (z[k] - a.z) + across);
    }
}

/* threadIdx.x picks the column, and threadIdx.y the share of the atoms. */
template <typename Field>
__global__ void __launch_bounds__(THREADS, 8)
    electrostatics_kernel(const centred_atom<typename Field::real> *__restrict__ atoms, int count,
                          grid g, Field field, float *sums) {
    __shared__ float partial_sums[SHARES][COLUMN_DEPTH][COLUMNS];
    const int column = blockIdx.x * COLUMNS + threadIdx.x, plane = gridDim.x * COLUMNS;
    const int first = count * threadIdx.y / SHARES, end = count * (threadIdx.y + 1) / SHARES;
    float own[COLUMN_DEPTH] = {};
    sum_column<COLUMN_DEPTH>(atoms + first, end - first, g, field, column, own);
#pragma unroll
    for (int k = 0; k < COLUMN_DEPTH; k++)
        partial_sums[threadIdx.y][k][threadIdx.x] = own[k];
    __syncthreads();
    for (int k = threadIdx.y; k < COLUMN_DEPTH; k += SHARES) {
        float sum = 0;
        for (int share = 0; share < SHARES; share++)
            sum += partial_sums[share][k][threadIdx.x];
        sums[(blockIdx.y * COLUMN_DEPTH + k) * plane + column] = sum;
    }
}

template <typename Field>
__global__ void electrostatics_constant_memory_kernel(int count, grid g, Field field, bool is_first,
                                                      float *sums) {
    const int column = blockIdx.x * THREADS + threadIdx.x;
    float *point = &sums[blockIdx.y * gridDim.x * THREADS + column];
    float sum = is_first ? 0 : *point;
    sum_column<1>((const centred_atom<typename Field::real> *)constant_atoms, count, g, field,
                  column, &sum);
    *point = sum;
}

/* Drops the padding and applies the factors that all terms share. */
__global__ void electrostatics_finish_kernel(const float *__restrict__ sums, int padded_plane,
                                             int plane, int depth, float factor, float *map) {
    const int column = blockIdx.x * COPY_THREADS + threadIdx.x;
    if (column >= plane)
        return;
#pragma unroll
    for (int k = 0; k < PADDING_IN_DEPTH; k++) {
        const int z = blockIdx.y * PADDING_IN_DEPTH + k;
        const float sum = sums[z * padded_plane + column];
        if (z < depth)
            map[z * plane + column] = factor * sum;
    }
}

static electrostatics_problem *problem(kg_run *run) {
    return KG_STATE_OF(electrostatics_problem, run);
}

/* A texture's memory must be more aligned than a buffer's. */
static float *table_of(kg_run *run) {
    uintptr_t address = (uintptr_t)kg_data(run, "table");
    return (float *)((address + TABLE_ALIGNMENT - 1) / TABLE_ALIGNMENT * TABLE_ALIGNMENT);
}

template <typename Field, typename Atom>
static void sum_from_global_memory(kg_run *run, const Atom *atoms, Field field) {
    const electrostatics_problem *p = problem(run);
    dim3 blocks(p->padded_plane / COLUMNS, p->padded_depth / COLUMN_DEPTH);
    electrostatics_kernel<<<blocks, dim3(COLUMNS, SHARES), 0, kg_stream(run)>>>(
        atoms, p->atom_count, p->grid, field, KG_DATA(float, run, "sums"));
}

template <typename Field, typename Atom>
static void sum_from_constant_memory(kg_run *run, const Atom *atoms, Field field) {
    constexpr int BATCH = CONSTANT_ATOMS * sizeof(centred_atom<float>) / sizeof(Atom);
    const electrostatics_problem *p = problem(run);
    dim3 blocks(p->padded_plane / THREADS, p->padded_depth);
    for (int first = 0; first < p->atom_count; first += BATCH) {
        const int count = min(BATCH, p->atom_count - first);
        KG_CUDA(run, cudaMemcpyToSymbolAsync(constant_atoms, atoms + first, count * sizeof(Atom), 0,
                                             cudaMemcpyDeviceToDevice, kg_stream(run)));
        electrostatics_constant_memory_kernel<<<blocks, THREADS, 0, kg_stream(run)>>>(
            count, p->grid, field, first == 0, KG_DATA(float, run, "sums"));
    }
}

template <typename Field>
static void sum_field(kg_run *run, const char *atoms, atom_memory memory, Field field) {
    const electrostatics_problem *p = problem(run);
    auto *centred = KG_DATA(centred_atom<typename Field::real>, run, "centred_atoms");
    electrostatics_centre_kernel<Field>
        <<<kg_blocks(p->atom_count, COPY_THREADS), COPY_THREADS, 0, kg_stream(run)>>>(
            KG_DATA(atom, run, atoms), p->atom_count, p->grid, centred);
    kg_phase(run, "kernel");
    if (memory == IN_CONSTANT_MEMORY)
        sum_from_constant_memory(run, centred, field);
    else
        sum_from_global_memory(run, centred, field);
}

static void sum_by_table(kg_run *run, const char *atoms, atom_memory memory) {
    float *table = table_of(run);
    electrostatics_table_kernel<<<TABLE_ENTRIES / COPY_THREADS, COPY_THREADS, 0, kg_stream(run)>>>(
        table);
    if (problem(run)->table_texture)
        sum_field(run, atoms, memory, table_field<true>{NULL, problem(run)->table_texture});
    else
        sum_field(run, atoms, memory, table_field<false>{table, 0});
}

static void sum_atoms(kg_run *run, const char *atoms, atom_memory memory) {
    switch (problem(run)->dielectric) {
    case DIELECTRIC_CONSTANT: sum_field(run, atoms, memory, constant_field()); break;
    case DIELECTRIC_DIRECT: sum_field(run, atoms, memory, direct_field()); break;
    case DIELECTRIC_TABLE: sum_by_table(run, atoms, memory); break;
    }
}

static void finish(kg_run *run, const char *map) {
    const electrostatics_problem *p = problem(run);
    const int plane = p->grid.points[0] * p->grid.points[1];
    const double epsilon = p->dielectric == DIELECTRIC_CONSTANT ? p->epsilon : 1;
    kg_phase(run, "finalisation");
    dim3 blocks(kg_blocks(plane, COPY_THREADS), p->padded_depth / PADDING_IN_DEPTH);
    electrostatics_finish_kernel<<<blocks, COPY_THREADS, 0, kg_stream(run)>>>(
        KG_DATA(float, run, "sums"), p->padded_plane, plane, p->grid.points[2],
        COULOMB * p->weight / epsilon, KG_DATA(float, run, map));
}

void electrostatics_launch(kg_run *run) {
    kg_phase(run, "initialisation");
    sum_atoms(run, "atoms", IN_GLOBAL_MEMORY);
    finish(run, "map");
}

void electrostatics_transfer_launch(kg_run *run) {
    kg_phase(run, "initialisation");
    KG_CUDA(run, cudaMemcpyAsync(kg_data(run, "device_atoms"), kg_data(run, "atoms"),
                                 problem(run)->atom_count * sizeof(atom), cudaMemcpyHostToDevice,
                                 kg_stream(run)));
    sum_atoms(run, "device_atoms", IN_GLOBAL_MEMORY);
    finish(run, "device_map");
    KG_CUDA(run, cudaMemcpyAsync(kg_data(run, "map"), kg_data(run, "device_map"),
                                 kg_count(run, "map") * sizeof(float), cudaMemcpyDeviceToHost,
                                 kg_stream(run)));
}

void electrostatics_constant_memory_launch(kg_run *run) {
    kg_phase(run, "initialisation");
    sum_atoms(run, "atoms", IN_CONSTANT_MEMORY);
    finish(run, "map");
}

void electrostatics_texture_prepare(kg_run *run) {
    cudaResourceDesc resource = {};
    resource.resType = cudaResourceTypeLinear;
    resource.res.linear = {table_of(run), cudaCreateChannelDesc<float>(),
                           TABLE_ENTRIES * sizeof(float)};
    const cudaTextureDesc sampling = {};
    cudaTextureObject_t *texture = &problem(run)->table_texture;
    KG_CUDA(run, cudaCreateTextureObject(texture, &resource, &sampling, NULL));
    kg_defer(
        run, [](void *object) { cudaDestroyTextureObject((cudaTextureObject_t)object); },
        (void *)*texture);
}
