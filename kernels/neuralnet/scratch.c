/* Lays out the GPU's working memory for an epoch. */
#include "neuralnet.h"

enum { ALIGNMENT = 64 /* floats */, GEMM_TILE = 128, SHORTEST_SLICE = 64 };

/* Returns where `count` more floats start. */
static size_t reserve(size_t *used, size_t count) {
    size_t first = *used;
    *used += (count + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    return first;
}

/* A slope GEMM is long and has few tiles, so it fills the device only in slices. */
static unsigned choose_slices(const struct neuralnet_layer *layer, unsigned samples,
                              unsigned most_tiles) {
    unsigned tiles = ((layer->inputs + GEMM_TILE - 1) / GEMM_TILE) *
                     ((layer->neurons + GEMM_TILE - 1) / GEMM_TILE);
    unsigned slices = most_tiles / tiles;
    while (slices > 1 && (samples % slices || samples / slices < SHORTEST_SLICE))
        slices--;
    return slices ? slices : 1;
}

void neuralnet_declare_scratch(kg_run *run) {
    struct neuralnet *net = kg_state(run);
    unsigned most_tiles = kg_int(run, "tiles", 0, 16) * kg_device_info(run)->multiprocessors;
    size_t values = 0, matrices = 0, parts = 0, bands = neuralnet_bands(net);
    for (unsigned l = 0; l < net->layer_count; l++) {
        struct neuralnet_layer *layer = &net->layers[l];
        size_t matrix = (size_t)layer->inputs * layer->neurons;
        layer->slices = choose_slices(layer, net->samples, most_tiles);
        layer->first_value = reserve(&values, (size_t)net->samples * layer->neurons);
        layer->first_in_matrices = reserve(&matrices, matrix + layer->neurons);
        layer->first_weight_part = reserve(&parts, layer->slices * matrix);
        layer->first_bias_part = reserve(&parts, bands * layer->neurons);
    }
    kg_scratch(run, "activations", KG_F32, values);
    kg_scratch(run, "deltas", KG_F32, values);
    kg_scratch(run, "matrices", KG_F32, matrices);
    kg_scratch(run, "slope_parts", KG_F32, parts);
    kg_scratch(run, "memory", KG_F32, 2 * (size_t)net->weight_count);
    kg_scratch(run, "errors", KG_F64,
               bands * neuralnet_strips(neuralnet_last(net)) * NEURALNET_WARPS);
    kg_scratch(run, "workspace", KG_U8, NEURALNET_WORKSPACE_BYTES);
}
