/* Scores instances with an ensemble of decision trees: the sum of the leaves that each reaches. */
#include "trees.h"

#include <float.h>
#include <math.h>

/* FP32 sums of n terms, in any order, are within n half-epsilons of the sum of their sizes. */
static double summation_error(kg_run *run, const struct trees_ensemble *ensemble) {
    double total = 0, largest = 0;
    for (int index = ensemble->node_count - 1; index >= 0; index--) {
        const struct trees_node *node = &ensemble->nodes[index];
        if (!node->children[0])
            largest = fmax(largest, fabsf(node->value));
        if (node->level == 0) {
            total += largest;
            largest = 0;
        }
    }
    if (total > FLT_MAX / 2)
        kg_reject(run, "%s: the scores could overflow FP32: rescale the leaves",
                  kg_string(run, "ensemble_file"));
    return ensemble->tree_count * (FLT_EPSILON / 2.0) * total;
}

static void declare_buffers(kg_run *run, struct trees *trees, const float *values) {
    size_t count = (size_t)trees->instances * trees->features;
    trees->layout = kg_choice(run, "layout", "padded|compact");
    trees->tiled = kg_choice(run, "kernel", "direct|tiled");
    if (kg_int(run, "transfers", 0, 1))
        trees->stream_count = kg_int(run, "streams", 1, TREES_MOST_STREAMS);
    enum kg_memory memory = trees->stream_count ? KG_PINNED : KG_DEVICE;
    kg_declare(run, (struct kg_buffer){"features", KG_INPUT, KG_F32, count,
                                       .columns = trees->features, .memory = memory});
    kg_declare(run, (struct kg_buffer){"scores", KG_OUTPUT, KG_F32, trees->instances,
                                       .absolute = trees->tolerance, .memory = memory});
    if (trees->stream_count) {
        kg_scratch(run, "device_features", KG_F32, count);
        kg_scratch(run, "device_scores", KG_F32, trees->instances);
    }
    if (values)
        kg_fill_repeat(run, "features", values, count * sizeof *values);
    else
        kg_fill_random(run, "features", 0, 1);
    trees_pack(run, trees);
    kg_cost(run, trees->instances, "instance");
    kg_demand(run, (double)(count + trees->instances) * sizeof(float),
              (double)trees->instances * trees->ensemble.tree_count);
}

static void setup(kg_run *run) {
    struct trees *trees = kg_state(run);
    const float *values = trees_read_features(run, trees);
    if (!values) {
        trees->features = kg_int(run, "features", 1, TREES_MOST_FEATURES);
        trees->instances = kg_int(run, "instances", 1, TREES_MOST_VALUES / trees->features);
    }
    if (trees_read_ensemble(run, trees))
        trees->tolerance = summation_error(run, &trees->ensemble);
    else
        trees_generate(run, trees); /* whose leaves sum exactly */
    declare_buffers(run, trees, values);
}

static void setup_example(kg_run *run) {
    struct trees *trees = kg_state(run);
    declare_buffers(run, trees, trees_example(run, trees));
}

static const struct kg_param params[] = {
    {"trees", "1000", "trees to generate", false},
    {"depth", "6", "edges from a generated root to its deepest leaves", false},
    {"instances", "128K", "instances to generate", false},
    {"features", "136", "features of a generated instance", false},
    {"ensemble_file", "", "read the trees from this OptTrees text file instead", false},
    {"feature_file", "", "read the instances from this text file instead", false},
    {"layout", "padded", "padded to full trees, or compact with child indices", true},
    {"kernel", "tiled", "tiled in shared memory if 32 instances fit there, or direct", true},
    {"transfers", "0", "1 to upload the features and download the scores", false},
    {"streams", "8", "streams that share the instances when there are transfers", true},
};

#define SCORE .launch = trees_launch, .prepare = trees_prepare
#define TRANSFERS "transfers=1 instances=32K"

static const struct kg_case cases[] = {
    {"padded", "", SCORE},
    {"compact", "layout=compact instances=64K", SCORE},
    {"padded_direct", "kernel=direct trees=250 instances=64K", SCORE},
    {"padded_with_transfers", TRANSFERS, SCORE, .flags = KG_HOST_BOUND},
    {"compact_with_transfers", TRANSFERS " layout=compact", SCORE, .flags = KG_HOST_BOUND},
    {"worked_example", "", "layout=padded,compact kernel=direct,tiled", SCORE,
     .setup = setup_example, .verify = trees_verify_example, .flags = KG_KNOWN_ANSWER},
};

static const struct kg_workload trees = {
    .name = "trees",
    .summary = "Decision-tree ensemble scoring",
    .setup = setup,
    .reference = trees_reference,
    .verify = trees_verify_recursively,
    KG_CASES(cases),
    KG_PARAMS(params),
    .cpu_size = "trees=200 instances=256",
    .small_size = "trees=37 instances=331",
    .state_size = sizeof(struct trees),
};
KG_MODULE(&trees);
