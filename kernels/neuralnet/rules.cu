/* The training rules, a thread a weight: bound by reading its slope's parts, or by the launch.
 * __fmul_rn is never fused with an addition, which keeps them equal to the CPU's to the bit. */
#include "device.cuh"

enum { THREADS = 256, GROUP = 16 };

struct weight_state {
    float weight, slope, step; /* slope and step are the previous epoch's */
};

static __device__ float bounded(float weight) {
    return copysignf(fminf(fabsf(weight), 1500), weight);
}

static __device__ weight_state rprop(weight_state old, float slope) {
    const bool turned = slope * old.slope < 0;
    const float step = fminf(__fmul_rn(fmaxf(old.step, 1e-4f), turned ? 0.5f : 1.2f), 50);
    slope = turned ? 0 : slope;
    return {bounded(old.weight + (slope < 0 ? -step : step)), slope, step};
}

static __device__ weight_state quickprop(weight_state old, float slope, float rate) {
    slope -= __fmul_rn(1e-4f, old.weight);
    float step = __fmul_rn(rate, slope);
    if (fabsf(old.step) > 0.001f) {
        const float sign = copysignf(1, old.step);
        const bool steep = sign * slope > sign * old.slope * (1.75f / 2.75f);
        const float secant = slope == old.slope ? 0 : old.step * slope / (old.slope - slope);
        step = (sign * slope > 0 ? step : 0) + (steep ? __fmul_rn(1.75f, old.step) : secant);
    }
    return {bounded(old.weight + step), slope, step};
}

static __device__ weight_state sarprop(weight_state old, float slope, float decay) {
    slope = -slope - __fmul_rn(old.weight, decay);
    const float agreement = slope * old.slope, step = fmaxf(old.step, 1e-6f);
    if (agreement < 0)
        return {old.weight, 0, fmaxf(0.5f * step, 1e-6f)};
    const float move = agreement > 0 ? fminf(1.2f * step, 50) : step;
    return {old.weight + (slope < 0 ? move : -move), slope, agreement > 0 ? move : 0};
}

/* Where a weight is kept for the GEMMs, and where they leave the parts of its slope. */
struct place {
    size_t in_matrices, first_part;
    unsigned parts, part_stride;
};

static __device__ place locate(const neuralnet &net, unsigned weight) {
    const neuralnet_layer *layer = neuralnet_last(&net);
    while (layer->first_weight > weight)
        layer--;
    const unsigned within = weight - layer->first_weight, neuron = within / (layer->inputs + 1);
    const unsigned matrix = layer->inputs * layer->neurons;
    if (within % (layer->inputs + 1) == layer->inputs)
        return {layer->first_in_matrices + matrix + neuron, layer->first_bias_part + neuron,
                neuralnet_bands(&net), layer->neurons};
    return {layer->first_in_matrices + within - neuron, layer->first_weight_part + within - neuron,
            layer->slices, matrix};
}

__global__ void neuralnet_start_kernel(const __grid_constant__ neuralnet net, const float *initial,
                                       float *weights, float *matrices) {
    const unsigned i = blockIdx.x * THREADS + threadIdx.x;
    if (i < net.weight_count)
        matrices[locate(net, i).in_matrices] = weights[i] = initial[i];
}

/* In groups, so that a group's loads are in flight together. */
static __device__ float sum_parts(const float *parts, const place &at) {
    double sum = 0;
    for (unsigned first = 0; first < at.parts; first += GROUP) {
        float group = 0;
#pragma unroll
        for (unsigned n = 0; n < GROUP; n++)
            group += first + n < at.parts
                         ? parts[at.first_part + (size_t)(first + n) * at.part_stride]
                         : 0;
        sum += group;
    }
    return sum;
}

__global__ void neuralnet_update_kernel(const __grid_constant__ neuralnet net, bool first_epoch,
                                        float rate, float decay, const float *parts, float *slopes,
                                        float2 *memory, float *weights, float *matrices) {
    const unsigned i = blockIdx.x * THREADS + threadIdx.x;
    if (i >= net.weight_count)
        return;
    const place at = locate(net, i);
    const float2 fresh = {0, net.rule == RPROP ? NEURALNET_RPROP_FIRST_STEP : 0};
    const float2 before = first_epoch ? fresh : memory[i];
    weight_state state = {weights[i], before.x, before.y};
    const float slope = slopes[i] = sum_parts(parts, at);
    switch (net.rule) {
    case RPROP: state = rprop(state, slope); break;
    case QUICKPROP: state = quickprop(state, slope, rate); break;
    case SARPROP: state = sarprop(state, slope, decay); break;
    default: state.weight += __fmul_rn(rate, slope);
    }
    matrices[at.in_matrices] = weights[i] = state.weight;
    memory[i] = {state.slope, state.step};
}

void neuralnet_queue_start(kg_run *run) {
    const neuralnet &net = *KG_STATE_OF(neuralnet, run);
    neuralnet_start_kernel<<<kg_blocks(net.weight_count, THREADS), THREADS, 0, kg_stream(run)>>>(
        net, KG_DATA(float, run, "initial_weights"), KG_DATA(float, run, "weights"),
        KG_DATA(float, run, "matrices"));
}

void neuralnet_queue_update(kg_run *run, unsigned epoch) {
    const neuralnet &net = *KG_STATE_OF(neuralnet, run);
    neuralnet_update_kernel<<<kg_blocks(net.weight_count, THREADS), THREADS, 0, kg_stream(run)>>>(
        net, epoch == 0, NEURALNET_LEARNING_RATE / net.samples, neuralnet_decay(epoch),
        KG_DATA(float, run, "slope_parts"), neuralnet_slopes(run, epoch),
        KG_DATA(float2, run, "memory"), KG_DATA(float, run, "weights"),
        KG_DATA(float, run, "matrices"));
}
