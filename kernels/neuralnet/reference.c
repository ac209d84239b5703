/* The training rules. Every operation is rounded to FP32, so the GPU can match them to the bit. */
#include "neuralnet.h"

#include <math.h>
#include <string.h>

static const float ETA = NEURALNET_LEARNING_RATE;

static float clamp_weight(float weight) {
    return fminf(fmaxf(weight, -1500), 1500);
}

static float rprop(float weight, float slope, struct neuralnet_memory *memory) {
    float step = fmaxf(memory->step, 1e-4f);
    if (slope * memory->slope >= 0) {
        step = fminf(1.2f * step, 50);
    } else {
        step /= 2;
        slope = 0;
    }
    *memory = (struct neuralnet_memory){slope, step};
    return clamp_weight(slope < 0 ? weight - step : weight + step);
}

static float quickprop(float weight, float slope, struct neuralnet_memory *memory, float rate) {
    float previous = memory->step, sign = previous > 0 ? 1 : -1, step = 0;
    slope -= 1e-4f * weight;
    if (fabsf(previous) <= 0.001f) {
        step = rate * slope;
    } else {
        if (sign * slope > 0)
            step = rate * slope;
        if (sign * slope > sign * memory->slope * (1.75f / 2.75f))
            step += 1.75f * previous;
        else if (slope != memory->slope)
            step += previous * slope / (memory->slope - slope);
    }
    *memory = (struct neuralnet_memory){slope, step};
    return clamp_weight(weight + step);
}

/* Without FANN's noise, as in gpuann. */
static float sarprop(float weight, float slope, struct neuralnet_memory *memory, float decay) {
    slope = -slope - weight * decay;
    float step = fmaxf(memory->step, 1e-6f), agreement = slope * memory->slope;
    if (agreement < 0) {
        *memory = (struct neuralnet_memory){0, fmaxf(step / 2, 1e-6f)};
        return weight;
    }
    if (agreement > 0)
        step = fminf(1.2f * step, 50);
    *memory = (struct neuralnet_memory){slope, agreement > 0 ? step : 0};
    return slope < 0 ? weight + step : weight - step;
}

void neuralnet_update(const struct neuralnet *net, unsigned epoch, const float *slopes,
                      struct neuralnet_memory *memory, float *weights) {
    float rate = ETA / net->samples, decay = neuralnet_decay(epoch);
    for (size_t i = 0; i < net->weight_count; i++) {
        if (epoch == 0 && net->rule == RPROP)
            memory[i].step = NEURALNET_RPROP_FIRST_STEP;
        switch (net->rule) {
        case BATCH: weights[i] += rate * slopes[i]; break;
        case RPROP: weights[i] = rprop(weights[i], slopes[i], &memory[i]); break;
        case QUICKPROP: weights[i] = quickprop(weights[i], slopes[i], &memory[i], rate); break;
        case SARPROP: weights[i] = sarprop(weights[i], slopes[i], &memory[i], decay); break;
        case INCREMENTAL:
            memory[i].step = ETA * slopes[i] + net->momentum * memory[i].step;
            weights[i] += memory[i].step;
            break;
        }
    }
}

/* Leaves each epoch's error in mse. */
static void train(kg_run *run, float *weights, float *mse) {
    const struct neuralnet *net = kg_state(run);
    bool incremental = net->rule == INCREMENTAL;
    size_t batch = incremental ? 1 : net->samples;
    struct neuralnet_pass *pass = neuralnet_pass_new(run, batch);
    struct neuralnet_memory *memory = kg_alloc(run, net->weight_count, sizeof *memory);
    float *sample_slopes = incremental ? kg_alloc(run, net->weight_count, sizeof(float)) : NULL;
    memcpy(weights, kg_data(run, "initial_weights"), net->weight_count * sizeof *weights);
    for (unsigned epoch = 0; epoch < net->epochs; epoch++) {
        float *slopes = incremental ? sample_slopes : neuralnet_slopes(run, epoch);
        double squares = 0;
        for (size_t first = 0; first < net->samples; first += batch) {
            squares += neuralnet_gradient(pass, first, weights, slopes);
            neuralnet_update(net, epoch, slopes, memory, weights);
        }
        mse[epoch] = squares / net->samples / neuralnet_last(net)->neurons;
    }
}

void neuralnet_reference(kg_run *run) {
    const struct neuralnet *net = kg_state(run);
    float *mse = kg_alloc(run, net->epochs, sizeof *mse);
    train(run, kg_data(run, "weights"), mse);
    for (unsigned epoch = 0; epoch < net->epochs; epoch++)
        *neuralnet_mse(run, epoch) = mse[epoch];
}

double neuralnet_sensitivity(kg_run *run) {
    struct neuralnet *net = kg_state(run);
    float *weights = kg_alloc(run, net->weight_count, sizeof *weights);
    float *nudged = kg_alloc(run, net->weight_count, sizeof *nudged);
    float *mse = kg_alloc(run, net->epochs, sizeof *mse), steepness = net->steepness;
    train(run, weights, mse);
    net->steepness = nextafterf(steepness, INFINITY);
    train(run, nudged, mse);
    net->steepness = steepness;
    double largest = 0;
    for (size_t i = 0; i < net->weight_count; i++)
        largest = fmax(largest, fabsf(nudged[i] - weights[i]) / (1 + fabsf(weights[i])));
    return largest;
}
