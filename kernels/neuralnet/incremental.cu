/* Incremental training is one chain of dependent steps, so latency bounds it: one warp runs it
 * all, with the whole network in shared memory. */
#include "device.cuh"

struct network {
    float weights[NEURALNET_INCREMENTAL_WEIGHTS], steps[NEURALNET_INCREMENTAL_WEIGHTS];
    /* The inputs, then each layer's neurons. The output layer keeps its weighted sums. */
    float values[NEURALNET_INCREMENTAL_NEURONS], deltas[NEURALNET_INCREMENTAL_NEURONS];
};

/* In both passes, `first` is where the layer's inputs start among the values. */
static __device__ void forward(network &n, const neuralnet &net, unsigned l, unsigned first) {
    const neuralnet_layer layer = net.layers[l];
    for (unsigned j = threadIdx.x; j < layer.neurons; j += WARP) {
        const float *row = n.weights + layer.first_weight + j * (layer.inputs + 1);
        float sum = row[layer.inputs];
        for (unsigned k = 0; k < layer.inputs; k++)
            sum += row[k] * n.values[first + k];
        n.values[first + layer.inputs + j] =
            l + 1 == net.layer_count ? sum : unit{layer.activation, net.steepness}.activate(sum);
    }
    __syncwarp();
}

/* A lane takes an input: it passes the deltas back through that input's weights, and moves them. */
static __device__ void backward(network &n, const neuralnet &net, unsigned l, unsigned first) {
    const neuralnet_layer layer = net.layers[l];
    for (unsigned k = threadIdx.x; k <= layer.inputs; k += WARP) {
        const float input = k < layer.inputs ? n.values[first + k] : 1;
        float sum = 0;
        for (unsigned j = 0; j < layer.neurons; j++) {
            const unsigned i = layer.first_weight + j * (layer.inputs + 1) + k;
            const float delta = n.deltas[first + layer.inputs + j], weight = n.weights[i];
            const float step =
                NEURALNET_LEARNING_RATE * (delta * input) + net.momentum * n.steps[i];
            sum += delta * weight;
            n.steps[i] = step;
            n.weights[i] = weight + step;
        }
        if (l > 0 && k < layer.inputs)
            n.deltas[first + k] =
                sum * unit{net.layers[l - 1].activation, net.steepness}.derivative(input);
    }
    __syncwarp();
}

static __device__ void learn_sample(network &n, const neuralnet &net, const float *inputs,
                                    const float *targets, double *squares) {
    const neuralnet_layer last = *neuralnet_last(&net);
    for (unsigned k = threadIdx.x; k < net.layers[0].inputs; k += WARP)
        n.values[k] = inputs[k];
    __syncwarp();
    unsigned first = 0;
    for (unsigned l = 0; l < net.layer_count; first += net.layers[l++].inputs)
        forward(n, net, l, first);
    for (unsigned j = threadIdx.x; j < last.neurons; j += WARP)
        n.deltas[first + j] = unit{last.activation, net.steepness}.output_delta(
            n.values[first + j], targets[j], squares);
    __syncwarp();
    for (unsigned l = net.layer_count; l-- > 0;) {
        first -= net.layers[l].inputs;
        backward(n, net, l, first);
    }
}

__global__ void neuralnet_incremental_kernel(const __grid_constant__ neuralnet net,
                                             const float *inputs, const float *targets,
                                             const float *initial_weights, float *weights,
                                             float *mse, float *later_mse) {
    __shared__ network n;
    const unsigned outputs = neuralnet_last(&net)->neurons;
    for (unsigned i = threadIdx.x; i < net.weight_count; i += WARP)
        n.weights[i] = initial_weights[i], n.steps[i] = 0;
    for (unsigned epoch = 0; epoch < net.epochs; epoch++) {
        double squares = 0;
        for (unsigned i = 0; i < net.samples; i++)
            learn_sample(n, net, inputs + i * net.layers[0].inputs, targets + i * outputs,
                         &squares);
        squares = warp_sum(squares);
        if (threadIdx.x == 0)
            *(epoch ? later_mse + epoch - 1 : mse) = squares / net.samples / outputs;
    }
    for (unsigned i = threadIdx.x; i < net.weight_count; i += WARP)
        weights[i] = n.weights[i];
}

void neuralnet_incremental_launch(kg_run *run) {
    const neuralnet &net = *KG_STATE_OF(neuralnet, run);
    neuralnet_incremental_kernel<<<1, WARP, 0, kg_stream(run)>>>(
        net, KG_DATA(float, run, "inputs"), KG_DATA(float, run, "targets"),
        KG_DATA(float, run, "initial_weights"), KG_DATA(float, run, "weights"),
        neuralnet_mse(run, 0), net.epochs > 1 ? neuralnet_mse(run, 1) : NULL);
}
