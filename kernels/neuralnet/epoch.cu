/* An epoch is three FP32 GEMMs a layer, which bound a wide network; launches bound a narrow one.
 * Matrices hold a sample or a neuron a row, which cuBLAS sees as a column. */
#include "device.cuh"

#include <cublas_v2.h>

enum { THREADS = 256 };

/* One layer's share of the buffers. */
struct stage {
    unsigned samples, inputs, neurons;
    unit neuron;
    const float *weights, *input;
    float *values, *deltas, *slopes;

    __host__ __device__ unsigned size() const {
        return samples * neurons;
    }

    __device__ unsigned bias_index(unsigned j) const {
        return j * (inputs + 1) + inputs;
    }
};

__global__ void neuralnet_activate_kernel(stage s) {
    const unsigned i = blockIdx.x * THREADS + threadIdx.x;
    if (i < s.size())
        s.values[i] = s.neuron.activate(s.values[i] + s.weights[s.bias_index(i % s.neurons)]);
}

/* A warp a block, which leaves its sum of squared residuals in errors. */
__global__ void neuralnet_output_kernel(stage s, const float *targets, double *errors) {
    double squares = 0;
    for (unsigned i = blockIdx.x * WARP + threadIdx.x; i < s.size(); i += gridDim.x * WARP)
        s.deltas[i] = s.neuron.output_delta(s.values[i] + s.weights[s.bias_index(i % s.neurons)],
                                            targets[i], &squares);
    squares = warp_sum(squares);
    if (threadIdx.x == 0)
        errors[blockIdx.x] = squares;
}

__global__ void neuralnet_mse_kernel(const double *errors, unsigned outputs, float *mse) {
    double squares = 0;
    for (unsigned i = threadIdx.x; i < NEURALNET_ERROR_BLOCKS; i += WARP)
        squares += errors[i];
    squares = warp_sum(squares);
    if (threadIdx.x == 0)
        *mse = squares / outputs;
}

__global__ void neuralnet_derivative_kernel(stage s) {
    const unsigned i = blockIdx.x * THREADS + threadIdx.x;
    if (i < s.size())
        s.deltas[i] *= s.neuron.derivative(s.values[i]);
}

/* A warp a neuron. */
__global__ void neuralnet_bias_slope_kernel(stage s) {
    float sum = 0;
    for (unsigned sample = threadIdx.x; sample < s.samples; sample += WARP)
        sum += s.deltas[sample * s.neurons + blockIdx.x];
    sum = warp_sum(sum);
    if (threadIdx.x == 0)
        s.slopes[s.bias_index(blockIdx.x)] = sum;
}

static const float ONE = 1, ZERO = 0;

static cublasHandle_t blas(kg_run *run) {
    return (cublasHandle_t)KG_STATE_OF(neuralnet, run)->gpu;
}

static void find_stages(kg_run *run, unsigned epoch, stage *stages) {
    const neuralnet &net = *KG_STATE_OF(neuralnet, run);
    size_t first_value = 0;
    for (unsigned l = 0; l < net.layer_count; l++) {
        const neuralnet_layer &layer = net.layers[l];
        stages[l] = {net.samples,
                     layer.inputs,
                     layer.neurons,
                     {layer.activation, net.steepness},
                     KG_DATA(float, run, "weights") + layer.first_weight,
                     l ? stages[l - 1].values : KG_DATA(float, run, "inputs"),
                     KG_DATA(float, run, "activations") + first_value,
                     KG_DATA(float, run, "deltas") + first_value,
                     neuralnet_slopes(run, epoch) + layer.first_weight};
        first_value += stages[l].size();
    }
}

static void forward(kg_run *run, const stage &s, bool is_output) {
    KG_CHECK(run,
             cublasSgemm(blas(run), CUBLAS_OP_T, CUBLAS_OP_N, s.neurons, s.samples, s.inputs, &ONE,
                         s.weights, s.inputs + 1, s.input, s.inputs, &ZERO, s.values, s.neurons));
    if (is_output)
        neuralnet_output_kernel<<<NEURALNET_ERROR_BLOCKS, WARP, 0, kg_stream(run)>>>(
            s, KG_DATA(float, run, "targets"), KG_DATA(double, run, "errors"));
    else
        neuralnet_activate_kernel<<<kg_blocks(s.size(), THREADS), THREADS, 0, kg_stream(run)>>>(s);
}

static void backward(kg_run *run, const stage &s, const stage &below) {
    KG_CHECK(run, cublasSgemm(blas(run), CUBLAS_OP_N, CUBLAS_OP_N, s.inputs, s.samples, s.neurons,
                              &ONE, s.weights, s.inputs + 1, s.deltas, s.neurons, &ZERO,
                              below.deltas, s.inputs));
    neuralnet_derivative_kernel<<<kg_blocks(below.size(), THREADS), THREADS, 0, kg_stream(run)>>>(
        below);
}

static void sum_slopes(kg_run *run, const stage &s) {
    KG_CHECK(run,
             cublasSgemm(blas(run), CUBLAS_OP_N, CUBLAS_OP_T, s.inputs, s.neurons, s.samples, &ONE,
                         s.input, s.inputs, s.deltas, s.neurons, &ZERO, s.slopes, s.inputs + 1));
    neuralnet_bias_slope_kernel<<<s.neurons, WARP, 0, kg_stream(run)>>>(s);
}

static void train_epoch(kg_run *run, unsigned epoch) {
    const unsigned last = KG_STATE_OF(neuralnet, run)->layer_count - 1;
    stage stages[NEURALNET_MOST_LAYERS];
    find_stages(run, epoch, stages);
    for (unsigned l = 0; l <= last; l++)
        forward(run, stages[l], l == last);
    neuralnet_mse_kernel<<<1, WARP, 0, kg_stream(run)>>>(
        KG_DATA(double, run, "errors"), stages[last].size(), neuralnet_mse(run, epoch));
    for (unsigned l = last; l > 0; l--)
        backward(run, stages[l], stages[l - 1]);
    for (unsigned l = 0; l <= last; l++)
        sum_slopes(run, stages[l]);
    neuralnet_queue_update(run, epoch);
}

void neuralnet_prepare(kg_run *run) {
    cublasHandle_t handle;
    KG_CHECK(run, cublasCreate(&handle));
    kg_defer(
        run, [](void *made) { cublasDestroy((cublasHandle_t)made); }, handle);
    KG_CHECK(run, cublasSetStream(handle, kg_stream(run)));
    KG_CHECK(run, cublasSetWorkspace(handle, kg_data(run, "workspace"), NEURALNET_WORKSPACE_BYTES));
    KG_STATE_OF(neuralnet, run)->gpu = handle;
}

void neuralnet_launch(kg_run *run) {
    const neuralnet &net = *KG_STATE_OF(neuralnet, run);
    KG_CUDA(run, cudaMemcpyAsync(kg_data(run, "weights"), kg_data(run, "initial_weights"),
                                 net.weight_count * sizeof(float), cudaMemcpyDeviceToDevice,
                                 kg_stream(run)));
    for (unsigned epoch = 0; epoch < net.epochs; epoch++)
        train_epoch(run, epoch);
}
