/* Bound by the L1 and shared-memory pipeline: each level of a walk loads a node, then a feature.
 *
 * In the direct kernel a thread walks every tree for one instance, and each lane's feature is in a
 * different cache line. The tiled kernel first transposes its instances into shared memory, where
 * a lane has its own bank whichever feature it wants. Its warps then share out the trees, and each
 * lane walks several instances at once to cover the latency of the dependent loads. */
#include "trees.h"

enum { WARP = 32, DIRECT_THREADS = 128, TILE_WARPS = 16, TILE_THREADS = TILE_WARPS * WARP };
enum { MOST_WALKS = 4, FEATURES_A_SECTOR = 8 };

struct batch {
    const float *values;
    float *scores;
    int instances, features;
};

struct padded_trees {
    const trees_split *splits;
    const float *leaves;
    int count, depth;
};

struct compact_trees {
    const trees_compact_node *nodes;
    const uint32_t *roots;
    int count;
};

/* Adds one tree's output to each score. feature(i, f) is feature f of the i-th instance. */
template <int WALKS, typename Feature>
static __device__ __forceinline__ void walk(const padded_trees &forest, int tree, Feature feature,
                                            float (&scores)[WALKS]) {
    const uint32_t first = tree << forest.depth;
    uint32_t at[WALKS]; /* counted from the first tree, so that an address is one instruction */
    for (int i = 0; i < WALKS; i++)
        at[i] = first + 1;
    for (int level = 0; level < forest.depth; level++)
#pragma unroll
        for (int i = 0; i < WALKS; i++) {
            const uint2 split = __ldg((const uint2 *)forest.splits + at[i]);
            at[i] =
                2 * at[i] + (feature(i, split.x) > __uint_as_float(split.y) ? 1 - first : -first);
        }
    for (int i = 0; i < WALKS; i++)
        scores[i] += __ldg(forest.leaves + (at[i] - (1U << forest.depth)));
}

/* A walk that has reached its leaf waits there for the others. */
template <int WALKS, typename Feature>
static __device__ __forceinline__ void walk(const compact_trees &forest, int tree, Feature feature,
                                            float (&scores)[WALKS]) {
    trees_compact_node nodes[WALKS];
    for (int i = 0; i < WALKS; i++)
        nodes[i] = forest.nodes[forest.roots[tree]];
    for (uint32_t unfinished = nodes[0].children; unfinished;) {
        unfinished = 0;
#pragma unroll
        for (int i = 0; i < WALKS; i++) {
            const bool right = feature(i, nodes[i].feature) > nodes[i].value;
            if (nodes[i].children)
                nodes[i] = forest.nodes[nodes[i].children + right];
            unfinished |= nodes[i].children;
        }
    }
    for (int i = 0; i < WALKS; i++)
        scores[i] += nodes[i].value;
}

template <typename Forest> __global__ void trees_direct_kernel(Forest forest, batch work) {
    const int instance = blockIdx.x * DIRECT_THREADS + threadIdx.x;
    if (instance >= work.instances)
        return;
    const float *values = work.values + instance * work.features;
    float score[1] = {};
    for (int tree = 0; tree < forest.count; tree++)
        walk(
            forest, tree, [=](int, uint32_t feature) { return values[feature]; }, score);
    work.scores[instance] = score[0];
}

/* A warp moves a sector of each of four instances: few cache lines, and few bank conflicts. The
 * last instance stands in for those past the end. */
template <int TILE> static __device__ void transpose(const batch &work, int first, float *tile) {
    for (int column = threadIdx.x / FEATURES_A_SECTOR; column < TILE;
         column += TILE_THREADS / FEATURES_A_SECTOR) {
        const float *values = work.values + min(first + column, work.instances - 1) * work.features;
        for (int f = threadIdx.x % FEATURES_A_SECTOR; f < work.features; f += FEATURES_A_SECTOR)
            tile[f * TILE + column] = __ldcs(values + f);
    }
}

template <typename Forest, int WALKS>
__global__ void __launch_bounds__(TILE_THREADS) trees_tiled_kernel(Forest forest, batch work) {
    constexpr int TILE = WALKS * WARP;
    extern __shared__ float tile[]; /* a row for each feature, and later for each warp's scores */
    const int first = blockIdx.x * TILE, warp = threadIdx.x / WARP;
    float *lane = tile + threadIdx.x % WARP, scores[WALKS] = {};
    transpose<TILE>(work, first, tile);
    __syncthreads();
    /* As a number, the address takes one multiply-add; as a pointer, it takes three. */
    const uint32_t address = __cvta_generic_to_shared(lane);
    const auto feature = [=](int i, uint32_t f) {
        return ((float *)__cvta_shared_to_generic(address + f * TILE * 4))[i * WARP];
    };
    for (int tree = warp; tree < forest.count; tree += TILE_WARPS)
        walk(forest, tree, feature, scores);
    __syncthreads();
    for (int i = 0; i < WALKS; i++)
        lane[warp * TILE + i * WARP] = scores[i];
    __syncthreads();
    if (threadIdx.x < min(TILE, work.instances - first)) {
        float total = 0;
        for (int row = 0; row < TILE_WARPS; row++)
            total += tile[row * TILE + threadIdx.x];
        work.scores[first + threadIdx.x] = total;
    }
}

template <typename Forest> struct launch_plan {
    void (*kernel)(Forest, batch);
    int threads, instances; /* a block */
    size_t shared_bytes;
};

/* The largest tile that shared memory can hold. */
template <typename Forest> static launch_plan<Forest> plan_for(kg_run *run, Forest) {
    const trees *problem = KG_STATE_OF(trees, run);
    const size_t walk_bytes = max(problem->features, TILE_WARPS) * WARP * sizeof(float);
    const size_t walks = problem->tiled ? kg_device_info(run)->shared_bytes / walk_bytes : 0;
    if (walks >= MOST_WALKS)
        return {trees_tiled_kernel<Forest, MOST_WALKS>, TILE_THREADS, MOST_WALKS * WARP,
                MOST_WALKS * walk_bytes};
    if (walks >= 1)
        return {trees_tiled_kernel<Forest, 1>, TILE_THREADS, WARP, walk_bytes};
    return {trees_direct_kernel<Forest>, DIRECT_THREADS, DIRECT_THREADS, 0};
}

template <typename Use> static void with_forest(kg_run *run, Use use) {
    const trees *problem = KG_STATE_OF(trees, run);
    const int count = problem->ensemble.tree_count;
    if (problem->layout == TREES_PADDED)
        use(padded_trees{KG_DATA(trees_split, run, "splits"), KG_DATA(float, run, "leaves"), count,
                         problem->ensemble.depth});
    else
        use(compact_trees{KG_DATA(trees_compact_node, run, "nodes"),
                          KG_DATA(uint32_t, run, "roots"), count});
}

static void score(kg_run *run, batch work, cudaStream_t stream) {
    with_forest(run, [=](auto forest) {
        const auto plan = plan_for(run, forest);
        plan.kernel<<<kg_blocks(work.instances, plan.instances), plan.threads, plan.shared_bytes,
                      stream>>>(forest, work);
    });
}

static void score_from_host(kg_run *run, int first, int instances, cudaStream_t stream) {
    const int features = KG_STATE_OF(trees, run)->features;
    float *values = KG_DATA(float, run, "device_features") + first * features;
    float *scores = KG_DATA(float, run, "device_scores") + first;
    KG_CUDA(run, cudaMemcpyAsync(values, KG_DATA(float, run, "features") + first * features,
                                 sizeof(float) * instances * features, cudaMemcpyDefault, stream));
    score(run, {values, scores, instances, features}, stream);
    KG_CUDA(run, cudaMemcpyAsync(KG_DATA(float, run, "scores") + first, scores,
                                 sizeof(float) * instances, cudaMemcpyDefault, stream));
}

static void wait_for(kg_run *run, cudaStream_t waiting, cudaStream_t awaited) {
    const cudaEvent_t event = (cudaEvent_t)KG_STATE_OF(trees, run)->event;
    KG_CUDA(run, cudaEventRecord(event, awaited));
    KG_CUDA(run, cudaStreamWaitEvent(waiting, event));
}

/* Each stream takes a share, so uploads overlap scoring. All fork from the timed stream and join
 * it again. */
static void score_on_streams(kg_run *run, const trees *problem) {
    const int share = kg_blocks(problem->instances, problem->stream_count);
    const int used = kg_blocks(problem->instances, share);
    for (int i = 0; i < used; i++) {
        const cudaStream_t stream = (cudaStream_t)problem->streams[i];
        wait_for(run, stream, kg_stream(run));
        score_from_host(run, i * share, min(share, problem->instances - i * share), stream);
    }
    for (int i = 0; i < used; i++)
        wait_for(run, kg_stream(run), (cudaStream_t)problem->streams[i]);
}

void trees_prepare(kg_run *run) {
    trees *problem = KG_STATE_OF(trees, run);
    with_forest(run, [=](auto forest) {
        const auto plan = plan_for(run, forest);
        KG_CUDA(run, cudaFuncSetAttribute(plan.kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                          (int)plan.shared_bytes));
    });
    cudaEvent_t event;
    KG_CUDA(run, cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    kg_defer(
        run, [](void *made) { cudaEventDestroy((cudaEvent_t)made); }, problem->event = event);
    for (int i = 0; i < problem->stream_count; i++) {
        cudaStream_t stream;
        KG_CUDA(run, cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
        problem->streams[i] = stream;
        kg_defer(
            run, [](void *made) { cudaStreamDestroy((cudaStream_t)made); }, stream);
    }
}

void trees_launch(kg_run *run) {
    const trees *problem = KG_STATE_OF(trees, run);
    if (problem->stream_count)
        score_on_streams(run, problem);
    else
        score(run,
              {KG_DATA(float, run, "features"), KG_DATA(float, run, "scores"), problem->instances,
               problem->features},
              kg_stream(run));
}
