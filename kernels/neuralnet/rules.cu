/* The training rules, a thread a weight: 28 bytes each, so bound by memory or the launch itself.
 * __fmul_rn is never fused with an addition, which keeps them equal to the CPU's to the bit. */
#include "device.cuh"

enum { THREADS = 256 };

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

__global__ void neuralnet_update_kernel(neuralnet_rule rule, unsigned count, bool first_epoch,
                                        float rate, float decay, const float *slopes,
                                        float2 *memory, float *weights) {
    const unsigned i = blockIdx.x * THREADS + threadIdx.x;
    if (i >= count)
        return;
    const float2 fresh = {0, rule == RPROP ? NEURALNET_RPROP_FIRST_STEP : 0};
    const float2 before = first_epoch ? fresh : memory[i];
    weight_state state = {weights[i], before.x, before.y};
    switch (rule) {
    case RPROP: state = rprop(state, slopes[i]); break;
    case QUICKPROP: state = quickprop(state, slopes[i], rate); break;
    case SARPROP: state = sarprop(state, slopes[i], decay); break;
    default: state.weight += __fmul_rn(rate, slopes[i]);
    }
    weights[i] = state.weight;
    memory[i] = {state.slope, state.step};
}

void neuralnet_queue_update(kg_run *run, unsigned epoch) {
    const neuralnet &net = *KG_STATE_OF(neuralnet, run);
    neuralnet_update_kernel<<<kg_blocks(net.weight_count, THREADS), THREADS, 0, kg_stream(run)>>>(
        net.rule, net.weight_count, epoch == 0, NEURALNET_LEARNING_RATE / net.samples,
        neuralnet_decay(epoch), neuralnet_slopes(run, epoch), KG_DATA(float2, run, "memory"),
        KG_DATA(float, run, "weights"));
}
