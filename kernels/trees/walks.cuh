/* A walk through one tree, for each way of holding it. Each adds the tree's output to several
 * scores at once, to cover the latency of the dependent loads. */
#ifndef TREES_WALKS_CUH
#define TREES_WALKS_CUH

#include "trees.h"

enum { WARP = 32 };

struct padded_trees {
    const trees_split *splits;
    const float *leaves;
    int count, depth;
};

/* At most six levels, so that a warp's registers hold a whole tree. */
struct shallow_trees : padded_trees {
    enum { LEVELS = 6 };
};

struct compact_trees {
    const trees_compact_node *nodes;
    const uint32_t *roots;
    int count;
};

/* feature(i, f) is feature f of the i-th instance. */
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

/* Returns whether it went right. Left to itself, the compiler takes three instructions to add. */
static __device__ __forceinline__ bool descend(uint32_t &at, float value, float threshold) {
    at *= 2;
    asm("{ .reg .pred right; setp.gt.f32 right, %1, %2; @right add.u32 %0, %0, 1; }"
        : "+r"(at)
        : "f"(value), "f"(threshold));
    return value > threshold;
}

/* A lane holds two splits and two leaves, and a walk fetches them by shuffles, each of which takes
 * the pipeline half as long as a node's load. One brings a family: the features of a split's left
 * child, its own and its right child's, in that order. Below a
 * tree's own depth either way leads to the same leaf. */
template <int WALKS, typename Feature>
static __device__ __forceinline__ void walk(const shallow_trees &forest, int tree, Feature feature,
                                            float (&scores)[WALKS]) {
    constexpr uint32_t BITS = Feature::ROW_BITS, MASK = (1 << BITS) - 1;
    const auto from_lane = [](auto value, uint32_t lane) { return __shfl_sync(~0U, value, lane); };
    const uint32_t lane = threadIdx.x % WARP, first = tree << forest.depth;
    const uint32_t last_slot = (1 << forest.depth) - 1;
    const uint32_t missing_levels = shallow_trees::LEVELS - forest.depth;
    uint2 splits[2];
    float leaves[2];
    for (int half = 0; half < 2; half++) {
        const uint32_t slot = half * WARP + lane;
        splits[half] = __ldg((const uint2 *)forest.splits + (first + (slot & last_slot)));
        leaves[half] = __ldg(forest.leaves + (first + (slot >> missing_levels)));
    }
    const float thresholds[] = {__uint_as_float(splits[0].y), __uint_as_float(splits[1].y)};
    const uint32_t both = splits[0].x | splits[1].x << BITS, shift = 2 * lane < WARP ? 0 : BITS;
    const uint32_t families = (from_lane(both, 2 * lane) >> shift & MASK) | splits[0].x << BITS |
                              from_lane(both, 2 * lane + 1) >> shift << 2 * BITS;
    const uint32_t root_family = from_lane(families, 1);
    const float top[] = {from_lane(thresholds[0], 1), from_lane(thresholds[0], 2),
                         from_lane(thresholds[0], 3)};
    uint32_t at[WALKS];
#pragma unroll
    for (int level = 0; level < shallow_trees::LEVELS; level += 2) {
        uint32_t child[WALKS];
        float threshold[WALKS];
#pragma unroll
        for (int i = 0; i < WALKS; i++) {
            at[i] = level ? at[i] : 1;
            const uint32_t family = level ? from_lane(families, at[i]) : root_family;
            const bool right = descend(at[i], feature.in_row(i, family),
                                       level ? from_lane(thresholds[0], at[i]) : top[0]);
            child[i] = right ? family >> BITS : family << BITS;
            threshold[i] = right ? top[2] : top[1];
        }
#pragma unroll
        for (int i = 0; i < WALKS; i++)
            descend(at[i], feature.in_row(i, child[i]),
                    level ? from_lane(thresholds[level / 4], at[i]) : threshold[i]);
    }
#pragma unroll
    for (int i = 0; i < WALKS; i++) {
        const float low = from_lane(leaves[0], at[i]), high = from_lane(leaves[1], at[i]);
        scores[i] += at[i] & WARP ? high : low;
    }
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

#endif
