#ifndef TREES_H
#define TREES_H

#include <kernelgate.h>

/* Buffers: "features" in, a row an instance, and "scores" out. The ensemble is packed as either
 *
 *   padded   "splits" and "leaves", each with 2^depth entries a tree. The root is split 1 and the
 *            children of i are 2i and 2i + 1; a walk that ends at i has leaf i - 2^depth.
 *   compact  "nodes", and "roots" with each tree's first node. Siblings are adjacent. */
enum trees_layout { TREES_PADDED, TREES_COMPACT };

enum {
    TREES_MOST_TREES = 1 << 20,
    TREES_MOST_NODES = 1 << 24,
    TREES_MOST_LEVELS = 1000,
    TREES_MOST_FEATURES = 1 << 16,
    TREES_MOST_VALUES = 1 << 30, /* instances times features */
    TREES_MOST_STREAMS = 32
};

struct __attribute__((aligned(8))) trees_split {
    uint32_t feature;
    float threshold;
};

struct trees_compact_node {
    uint32_t feature;
    float value;       /* the threshold, or a leaf's output */
    uint32_t children; /* the left one's index; 0 in a leaf */
};

/* As generated or read. Parents come before their children, and a leaf's children are 0. */
struct trees_node {
    int feature, level, children[2];
    float value;
    bool must_be_leaf;
};

struct trees_ensemble {
    struct trees_node *nodes;
    int *roots;
    int node_count, node_capacity, tree_count, depth;
};

struct trees {
    struct trees_ensemble ensemble;
    enum trees_layout layout;
    int instances, features;
    double tolerance;
    bool tiled;
    int stream_count;                  /* 0 when the features and scores stay on the device */
    void *streams[TREES_MOST_STREAMS]; /* these are made in prepare */
    void *event;
};

#ifndef __CUDACC__
/* Appends a childless node and returns its index. Moves `nodes`. */
int trees_add_node(kg_run *run, struct trees_ensemble *ensemble, struct trees_node node);
void trees_generate(kg_run *run, struct trees *trees);
void trees_pack(kg_run *run, const struct trees *trees);

/* Returns the values, and sets the two counts. Null if the parameter names no file. */
const float *trees_read_features(kg_run *run, struct trees *trees);
/* Needs the feature count. False if the parameter names no file. */
bool trees_read_ensemble(kg_run *run, struct trees *trees);

/* Sets the counts and the ensemble of a problem small enough to score by hand. */
const float *trees_example(kg_run *run, struct trees *trees);
kg_hook trees_verify_recursively;
kg_hook trees_verify_example;
kg_hook trees_reference;
#endif

KG_GPU_HOOK(trees_prepare);
KG_GPU_HOOK(trees_launch);

#endif
