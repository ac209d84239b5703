#include "trees.h"

struct scorer {
    const struct trees *trees;
    const float *features;
    float *scores;
    const struct trees_split *splits;
    const float *leaves;
    const struct trees_compact_node *nodes;
    const uint32_t *roots;
};

static float walk_padded(const struct scorer *scorer, int tree, const float *instance) {
    size_t slots = (size_t)1 << scorer->trees->ensemble.depth, at = 1;
    const struct trees_split *splits = scorer->splits + tree * slots;
    while (at < slots)
        at = 2 * at + (instance[splits[at].feature] > splits[at].threshold);
    return scorer->leaves[tree * slots + at - slots];
}

static float walk_compact(const struct scorer *scorer, int tree, const float *instance) {
    const struct trees_compact_node *node = &scorer->nodes[scorer->roots[tree]];
    while (node->children)
        node = &scorer->nodes[node->children + (instance[node->feature] > node->value)];
    return node->value;
}

static void score_range(void *data, size_t begin, size_t end) {
    const struct scorer *scorer = data;
    const struct trees *trees = scorer->trees;
    for (size_t i = begin; i < end; i++) {
        const float *instance = scorer->features + i * trees->features;
        double score = 0;
        for (int tree = 0; tree < trees->ensemble.tree_count; tree++)
            score += trees->layout == TREES_PADDED ? walk_padded(scorer, tree, instance)
                                                   : walk_compact(scorer, tree, instance);
        scorer->scores[i] = (float)score;
    }
}

void trees_reference(kg_run *run) {
    const struct trees *trees = kg_state(run);
    struct scorer scorer = {trees, kg_data(run, "features"), .scores = kg_data(run, "scores")};
    if (trees->layout == TREES_PADDED) {
        scorer.splits = kg_data(run, "splits");
        scorer.leaves = kg_data(run, "leaves");
    } else {
        scorer.nodes = kg_data(run, "nodes");
        scorer.roots = kg_data(run, "roots");
    }
    kg_parallel_for(run, trees->instances, score_range, &scorer);
}
