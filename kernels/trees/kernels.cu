/* Bound by the L1 and shared-memory pipeline: each level of a walk loads a node, then a feature.
 *
 * In the direct kernel a thread walks every tree for one instance, and each lane's feature is in a
 * different cache line. The tiled kernel first transposes its instances into shared memory, where
 * a lane has its own bank whichever feature it wants. Its warps then share out the trees. */
#include "walks.cuh"

#include <initializer_list>

enum { DIRECT_THREADS = 128, TILE_WARPS = 16, MOST_WALKS = 4, FEATURES_A_SECTOR = 8 };
/* A warp loads each shallow tree whole, which more walks repay. Then one block fills an SM. */
enum { SHALLOW_WARPS = 32, SHALLOW_WALKS = 8 };
#if __CUDA_ARCH__ == 750 /* whose SM holds only 1,024 threads */
enum { TILES_PER_SM = 2 };
#else
enum { TILES_PER_SM = 3 };
#endif

struct batch {
    const float *values;
    float *scores;
    int instances, features;
};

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
template <int TILE, int THREADS>
static __device__ void transpose(const batch &work, int first, float *tile) {
    for (int column = threadIdx.x / FEATURES_A_SECTOR; column < TILE;
         column += THREADS / FEATURES_A_SECTOR) {
        const float *values = work.values + min(first + column, work.instances - 1) * work.features;
        for (int f = threadIdx.x % FEATURES_A_SECTOR; f < work.features; f += FEATURES_A_SECTOR)
            tile[f * TILE + column] = __ldcs(values + f);
    }
}

/* The features of a lane's instances. */
template <int WALKS> struct tile_view {
    static constexpr uint32_t ROW_BYTES = WALKS * WARP * sizeof(float);
    static constexpr uint32_t ROW_BITS = 10; /* where in_row is used */
    const float *tile;
    uint32_t address; /* of the lane's column. As a number it takes one multiply-add, not three */

    __device__ explicit tile_view(const float *tile)
        : tile(tile), address(__cvta_generic_to_shared(tile + threadIdx.x % WARP)) {
        asm volatile("" : "+r"(address)); /* or it is computed again at each load */
    }

    __device__ float operator()(int i, uint32_t feature) const {
        return ((float *)__cvta_shared_to_generic(address + feature * ROW_BYTES))[i * WARP];
    }

    /* The feature is the second of a word's fields of ROW_BITS, so it is already scaled. */
    __device__ float in_row(int i, uint32_t fields) const {
        static_assert(ROW_BYTES == 1 << ROW_BITS, "a field starts at a row's size");
        uint32_t offset;
        asm("lop3.b32 %0, %1, %2, %3, 0xEA;" /* a & b | c */
            : "=r"(offset)
            : "r"(fields), "n"((ROW_BYTES - 1) * ROW_BYTES), "r"(threadIdx.x % WARP * 4));
        return ((const float *)((const char *)tile + offset))[i * WARP];
    }
};

template <typename Forest, int WALKS, int WARPS>
__global__ void __launch_bounds__(WARPS *WARP, WARPS == SHALLOW_WARPS ? 1 : TILES_PER_SM)
    trees_tiled_kernel(Forest forest, batch work) {
    constexpr int TILE = WALKS * WARP;
    extern __shared__ float tile[]; /* a row for each feature, and later for each warp's scores */
    const int first = blockIdx.x * TILE, warp = threadIdx.x / WARP;
    float scores[WALKS] = {};
    transpose<TILE, WARPS * WARP>(work, first, tile);
    __syncthreads();
    const tile_view<WALKS> features(tile);
    for (int tree = warp; tree < forest.count; tree += WARPS)
        walk(forest, tree, features, scores);
    __syncthreads();
    for (int i = 0; i < WALKS; i++)
        tile[warp * TILE + i * WARP + threadIdx.x % WARP] = scores[i];
    __syncthreads();
    if (threadIdx.x < min(TILE, work.instances - first)) {
        float total = 0;
        for (int row = 0; row < WARPS; row++)
            total += tile[row * TILE + threadIdx.x];
        work.scores[first + threadIdx.x] = total;
    }
}

template <typename Forest> struct launch_plan {
    void (*kernel)(Forest, batch);
    int threads, instances; /* a block */
    size_t shared_bytes;
};

template <typename Forest, int WALKS, int WARPS> static launch_plan<Forest> tiled(kg_run *run) {
    return {trees_tiled_kernel<Forest, WALKS, WARPS>, WARPS * WARP, WALKS * WARP,
            max(KG_STATE_OF(trees, run)->features, WARPS) * WALKS * WARP * sizeof(float)};
}

template <typename Forest> static bool fits(kg_run *run, const launch_plan<Forest> &plan) {
    return KG_STATE_OF(trees, run)->tiled && plan.shared_bytes <= kg_device_info(run)->shared_bytes;
}

/* The largest tile that shared memory can hold. */
template <typename Forest> static launch_plan<Forest> plan_for(kg_run *run, Forest) {
    for (auto plan :
         {tiled<Forest, MOST_WALKS, TILE_WARPS>(run), tiled<Forest, 1, TILE_WARPS>(run)})
        if (fits(run, plan))
            return plan;
    return {trees_direct_kernel<Forest>, DIRECT_THREADS, DIRECT_THREADS, 0};
}

static launch_plan<shallow_trees> plan_for(kg_run *run, shallow_trees) {
    return tiled<shallow_trees, SHALLOW_WALKS, SHALLOW_WARPS>(run);
}

template <typename Use> static void with_forest(kg_run *run, Use use) {
    const trees *problem = KG_STATE_OF(trees, run);
    const int count = problem->ensemble.tree_count;
    if (problem->layout == TREES_COMPACT)
        return use(compact_trees{KG_DATA(trees_compact_node, run, "nodes"),
                                 KG_DATA(uint32_t, run, "roots"), count});
    const padded_trees padded = {KG_DATA(trees_split, run, "splits"), KG_DATA(float, run, "leaves"),
                                 count, problem->ensemble.depth};
    /* A shallow walk takes all six steps, which is no gain below five. */
    if (padded.depth <= shallow_trees::LEVELS && padded.depth >= shallow_trees::LEVELS - 1 &&
        fits(run, plan_for(run, shallow_trees{})))
        return use(shallow_trees{padded});
    use(padded);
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
