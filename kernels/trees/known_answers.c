/* Oracles that never see the packed layouts, and so check the packing too. */
#include "trees.h"

#include <math.h>

enum { SAMPLED_INSTANCES = 64 };

/* The first instance equals the root's threshold. The second equals that of a split on feature 0,
 * which a packer can mistake for an empty slot. One leaf is above the last level. */
static const struct trees_node example_nodes[] = {
    {.level = 0, .feature = 1, .value = 0.5F, .children = {1, 2}},
    {.level = 1, .value = -1},
    {.level = 1, .feature = 0, .value = 3, .children = {3, 4}},
    {.level = 2, .value = 0.25F},
    {.level = 2, .value = 2},
};
static const float example_features[] = {9, 0.5F, 3, 0.7F, 4, 0.7F};
static const float example_scores[] = {-1, 0.25F, 2};

const float *trees_example(kg_run *run, struct trees *trees) {
    trees->instances = KG_COUNT(example_scores);
    trees->features = KG_COUNT(example_features) / KG_COUNT(example_scores);
    trees->ensemble.tree_count = 1;
    trees->ensemble.roots = kg_alloc(run, 1, sizeof *trees->ensemble.roots);
    for (size_t i = 0; i < KG_COUNT(example_nodes); i++)
        trees_add_node(run, &trees->ensemble, example_nodes[i]);
    return example_features;
}

void trees_verify_example(kg_run *run) {
    const float *scores = kg_data(run, "scores");
    for (size_t i = 0; i < KG_COUNT(example_scores); i++)
        kg_expect_near(run, "the example's score", scores[i], example_scores[i], 0);
}

static double output_below(const struct trees_node *nodes, int index, const float *instance) {
    const struct trees_node *node = &nodes[index];
    if (!node->children[0])
        return node->value;
    bool goes_left = instance[node->feature] <= node->value;
    return output_below(nodes, node->children[goes_left ? 0 : 1], instance);
}

void trees_verify_recursively(kg_run *run) {
    const struct trees *trees = kg_state(run);
    const struct trees_ensemble *ensemble = &trees->ensemble;
    const float *features = kg_data(run, "features"), *scores = kg_data(run, "scores");
    for (int i = trees->instances - 1; i >= 0; i -= trees->instances / SAMPLED_INSTANCES + 1) {
        const float *instance = features + i * trees->features;
        double expected = 0;
        for (int tree = 0; tree < ensemble->tree_count; tree++)
            expected += output_below(ensemble->nodes, ensemble->roots[tree], instance);
        kg_expect(run, fabs(scores[i] - expected) <= trees->tolerance,
                  "instance %d: a recursive walk gives %.9g, actual %.9g", i, expected, scores[i]);
    }
}
