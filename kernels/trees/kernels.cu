/* A thread walks every tree for one instance. Bound by its loads of features, each of which
 * touches a different cache line in every lane. */
#include "trees.h"

enum { DIRECT_THREADS = 128 };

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

static __device__ float walk(const padded_trees &forest, int tree, const float *instance) {
    const trees_split *splits = forest.splits + (tree << forest.depth);
    int at = 1;
    for (int level = 0; level < forest.depth; level++) {
        const trees_split split = splits[at];
        at = 2 * at + (instance[split.feature] > split.threshold);
    }
    return forest.leaves[(tree << forest.depth) + at - (1 << forest.depth)];
}

static __device__ float walk(const compact_trees &forest, int tree, const float *instance) {
    trees_compact_node node = forest.nodes[forest.roots[tree]];
    while (node.children)
        node = forest.nodes[node.children + (instance[node.feature] > node.value)];
    return node.value;
}

template <typename Forest> __global__ void trees_direct_kernel(Forest forest, batch work) {
    const int instance = blockIdx.x * DIRECT_THREADS + threadIdx.x;
    if (instance >= work.instances)
        return;
    float score = 0;
    for (int tree = 0; tree < forest.count; tree++)
        score += walk(forest, tree, work.values + instance * work.features);
    work.scores[instance] = score;
}

static void score(kg_run *run, batch work, cudaStream_t stream) {
    const trees *problem = KG_STATE_OF(trees, run);
    const int count = problem->ensemble.tree_count;
    const unsigned blocks = kg_blocks(work.instances, DIRECT_THREADS);
    if (problem->layout == TREES_PADDED) {
        const padded_trees forest = {KG_DATA(trees_split, run, "splits"),
                                     KG_DATA(float, run, "leaves"), count, problem->ensemble.depth};
        trees_direct_kernel<<<blocks, DIRECT_THREADS, 0, stream>>>(forest, work);
    } else {
        const compact_trees forest = {KG_DATA(trees_compact_node, run, "nodes"),
                                      KG_DATA(uint32_t, run, "roots"), count};
        trees_direct_kernel<<<blocks, DIRECT_THREADS, 0, stream>>>(forest, work);
    }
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
