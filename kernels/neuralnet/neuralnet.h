#ifndef NEURALNET_H
#define NEURALNET_H

#include <kernelgate.h>

/* Buffers: "inputs" and "targets", a sample a row, and "initial_weights" in; "weights" out, by
 * layer, neuron and input, bias last. The first epoch leaves its "mse" and, unless training is
 * incremental, its "slopes"; the others leave "later_mse" and "later_slopes". */
enum {
    NEURALNET_MOST_LAYERS = 8,
    NEURALNET_WIDEST = 4096,
    /* Together, these two fit in 48 KiB of shared memory. */
    NEURALNET_INCREMENTAL_WEIGHTS = 4096,
    NEURALNET_INCREMENTAL_NEURONS = 1024
};

enum neuralnet_rule { BATCH, RPROP, QUICKPROP, SARPROP, INCREMENTAL };
enum neuralnet_activation { SIGMOID, SYMMETRIC };

struct neuralnet_layer {
    unsigned inputs, neurons;
    unsigned first_weight;
    enum neuralnet_activation activation;
    unsigned slices; /* of the samples, each with its own GEMM for the slopes */
    /* The layer's place in the GPU's scratch buffers. */
    size_t first_value, first_in_matrices, first_weight_part, first_bias_part;
};

struct neuralnet {
    struct neuralnet_layer layers[NEURALNET_MOST_LAYERS];
    unsigned layer_count, weight_count, neuron_count;
    unsigned samples, epochs;
    enum neuralnet_rule rule;
    float steepness, momentum;
    double largest_input; /* the bias input included */
    void *gpu;            /* what prepare made */
};

#define NEURALNET_LEARNING_RATE 0.7f
#define NEURALNET_RPROP_FIRST_STEP 0.1f

enum { NEURALNET_WORKSPACE_BYTES = 32 << 20 }; /* for cuBLAS */

/* A block of the pointwise kernels takes a band of samples by a strip of neurons. */
enum { NEURALNET_BAND = 64, NEURALNET_STRIP = 32, NEURALNET_WARPS = 8 };

KG_INLINE unsigned neuralnet_bands(const struct neuralnet *net) {
    return (net->samples + NEURALNET_BAND - 1) / NEURALNET_BAND;
}

KG_INLINE unsigned neuralnet_strips(const struct neuralnet_layer *layer) {
    return (layer->neurons + NEURALNET_STRIP - 1) / NEURALNET_STRIP;
}

KG_INLINE const struct neuralnet_layer *neuralnet_last(const struct neuralnet *net) {
    return &net->layers[net->layer_count - 1];
}

static inline float *neuralnet_mse(kg_run *run, unsigned epoch) {
    return epoch ? KG_DATA(float, run, "later_mse") + epoch - 1 : KG_DATA(float, run, "mse");
}

static inline float *neuralnet_slopes(kg_run *run, unsigned epoch) {
    size_t count = KG_STATE_OF(struct neuralnet, run)->weight_count;
    return epoch ? KG_DATA(float, run, "later_slopes") + (epoch - 1) * count
                 : KG_DATA(float, run, "slopes");
}

/* SARPROP's weight decay. */
static inline float neuralnet_decay(unsigned epoch) {
    return (float)__builtin_exp2(-0.015 * epoch - 6.644);
}

/* samples.c: declares and fills "inputs" and "targets", and notes their sizes in the network. */
KG_EXTERN_C void neuralnet_load_samples(kg_run *run, enum neuralnet_activation output,
                                        unsigned *inputs, unsigned *outputs);

/* scratch.c: declares the buffers of an epoch on the GPU, and gives each layer its place. */
KG_EXTERN_C kg_hook neuralnet_declare_scratch;

/* gradient.c: the slopes of `count` samples from `first`; returns their squared residuals' sum. */
struct neuralnet_pass;
KG_EXTERN_C struct neuralnet_pass *neuralnet_pass_new(kg_run *run, size_t count);
KG_EXTERN_C double neuralnet_gradient(struct neuralnet_pass *pass, size_t first,
                                      const float *weights, float *slopes);

/* reference.c: a weight's memory of the epoch before, zero at first. */
struct neuralnet_memory {
    float slope, step;
};
KG_EXTERN_C void neuralnet_update(const struct neuralnet *net, unsigned epoch, const float *slopes,
                                  struct neuralnet_memory *memory, float *weights);
KG_EXTERN_C kg_hook neuralnet_reference;
/* The most that a change in the steepness's last bit moves an incrementally trained weight w, as a
 * share of 1 + |w|. */
KG_EXTERN_C double neuralnet_sensitivity(kg_run *run);

/* verify.c */
KG_EXTERN_C double neuralnet_slope_tolerance(const struct neuralnet *net);
KG_EXTERN_C kg_hook neuralnet_verify_training;
KG_EXTERN_C kg_hook neuralnet_verify_thyroid;
KG_EXTERN_C kg_hook neuralnet_verify_xor;

/* Both allow for an FP32 sum over the samples, in any order. */
#define NEURALNET_SLOPE_RELATIVE 1e-5
#define NEURALNET_MSE_RELATIVE 1e-5

KG_GPU_HOOK(neuralnet_prepare);
KG_GPU_HOOK(neuralnet_launch);
KG_GPU_HOOK(neuralnet_incremental_launch);

#endif
