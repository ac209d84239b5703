/* An epoch is three FP32 GEMMs a layer, which bound a wide network; launches bound a narrow one.
 * The GEMMs get aligned matrices and enough tiles to fill the device. One pass follows each, and
 * the backward one also sums the biases' slopes.
 * Matrices hold a sample or a neuron a row, which cuBLAS sees as a column. */
#include "device.cuh"

#include <cublas_v2.h>

enum { LANE_SAMPLES = NEURALNET_BAND / NEURALNET_WARPS };

/* One layer's share of the buffers. */
struct stage {
    unsigned samples, inputs, neurons, slices;
    unit neuron;
    const float *matrix, *biases, *input;
    float *values, *deltas, *weight_parts, *bias_parts;
};

static __device__ unsigned own_neuron() {
    return blockIdx.y * NEURALNET_STRIP + threadIdx.x;
}

/* Calls visit(n, index) for the thread's nth value of a band, where there is one. */
template <typename Visit> static __device__ void for_own_values(const stage &s, Visit visit) {
#pragma unroll
    for (unsigned n = 0; n < LANE_SAMPLES; n++) {
        const unsigned sample = blockIdx.x * NEURALNET_BAND + n * NEURALNET_WARPS + threadIdx.y;
        if (sample < s.samples && own_neuron() < s.neurons)
            visit(n, sample * s.neurons + own_neuron());
    }
}

/* Also stores each neuron's sum over the band. */
static __device__ void store_deltas(const stage &s, const float (&deltas)[LANE_SAMPLES]) {
    __shared__ float warp_sums[NEURALNET_WARPS][NEURALNET_STRIP];
    float sum = 0;
    for_own_values(s, [&](unsigned n, unsigned i) { sum += s.deltas[i] = deltas[n]; });
    warp_sums[threadIdx.y][threadIdx.x] = sum;
    __syncthreads();
    if (threadIdx.y > 0 || own_neuron() >= s.neurons)
        return;
    for (unsigned warp = 1; warp < NEURALNET_WARPS; warp++)
        sum += warp_sums[warp][threadIdx.x];
    s.bias_parts[blockIdx.x * s.neurons + own_neuron()] = sum;
}

static __device__ void load_sums(const stage &s, float (&sums)[LANE_SAMPLES]) {
    const float bias = s.biases[min(own_neuron(), s.neurons - 1)];
    for_own_values(s, [&](unsigned n, unsigned i) { sums[n] = s.values[i] + bias; });
}

__global__ void neuralnet_activate_kernel(stage s) {
    float sums[LANE_SAMPLES];
    load_sums(s, sums);
    for_own_values(s, [&](unsigned n, unsigned i) { s.values[i] = s.neuron.activate(sums[n]); });
}

/* Each warp leaves its sum of squared residuals in errors. */
__global__ void neuralnet_output_kernel(stage s, const float *targets, double *errors) {
    float sums[LANE_SAMPLES], wanted[LANE_SAMPLES], deltas[LANE_SAMPLES];
    double squares = 0;
    load_sums(s, sums);
    for_own_values(s, [&](unsigned n, unsigned i) { wanted[n] = targets[i]; });
    for_own_values(s, [&](unsigned n, unsigned) {
        deltas[n] = s.neuron.output_delta(sums[n], wanted[n], &squares);
    });
    squares = warp_sum(squares);
    if (threadIdx.x == 0)
        errors[(blockIdx.y * gridDim.x + blockIdx.x) * NEURALNET_WARPS + threadIdx.y] = squares;
    store_deltas(s, deltas);
}

__global__ void neuralnet_mse_kernel(const double *errors, unsigned count, unsigned outputs,
                                     float *mse) {
    double squares = 0;
#pragma unroll 16
    for (unsigned i = threadIdx.x; i < count; i += WARP)
        squares += errors[i];
    squares = warp_sum(squares);
    if (threadIdx.x == 0)
        *mse = squares / outputs;
}

__global__ void neuralnet_derivative_kernel(stage s) {
    float values[LANE_SAMPLES], deltas[LANE_SAMPLES];
    for_own_values(
        s, [&](unsigned n, unsigned i) { values[n] = s.values[i], deltas[n] = s.deltas[i]; });
    for_own_values(s, [&](unsigned n, unsigned) { deltas[n] *= s.neuron.derivative(values[n]); });
    store_deltas(s, deltas);
}

static const float ONE = 1, ZERO = 0;

static cublasHandle_t blas(kg_run *run) {
    return (cublasHandle_t)KG_STATE_OF(neuralnet, run)->gpu;
}

static stage find_stage(kg_run *run, unsigned l) {
    const neuralnet &net = *KG_STATE_OF(neuralnet, run);
    const neuralnet_layer &layer = net.layers[l];
    const float *matrix = KG_DATA(float, run, "matrices") + layer.first_in_matrices;
    float *values = KG_DATA(float, run, "activations"), *parts = KG_DATA(float, run, "slope_parts");
    return {net.samples,
            layer.inputs,
            layer.neurons,
            layer.slices,
            {layer.activation, net.steepness},
            matrix,
            matrix + layer.inputs * layer.neurons,
            l ? values + net.layers[l - 1].first_value : KG_DATA(float, run, "inputs"),
            values + layer.first_value,
            KG_DATA(float, run, "deltas") + layer.first_value,
            parts + layer.first_weight_part,
            parts + layer.first_bias_part};
}

template <typename... Arguments>
static void pointwise(kg_run *run, void (*kernel)(stage, Arguments...), const stage &s,
                      Arguments... arguments) {
    const dim3 grid(kg_blocks(s.samples, NEURALNET_BAND), kg_blocks(s.neurons, NEURALNET_STRIP));
    kernel<<<grid, dim3(NEURALNET_STRIP, NEURALNET_WARPS), 0, kg_stream(run)>>>(s, arguments...);
}

static void sum_inputs(kg_run *run, const stage &s) {
    KG_CHECK(run,
             cublasSgemm(blas(run), CUBLAS_OP_T, CUBLAS_OP_N, s.neurons, s.samples, s.inputs, &ONE,
                         s.matrix, s.inputs, s.input, s.inputs, &ZERO, s.values, s.neurons));
}

static void compare_with_targets(kg_run *run, const stage &s, float *mse) {
    double *errors = KG_DATA(double, run, "errors");
    pointwise(run, neuralnet_output_kernel, s, KG_DATA(const float, run, "targets"), errors);
    neuralnet_mse_kernel<<<1, WARP, 0, kg_stream(run)>>>(errors, kg_count(run, "errors"),
                                                         s.samples * s.neurons, mse);
}

static void backward(kg_run *run, const stage &s, const stage &below) {
    KG_CHECK(run,
             cublasSgemm(blas(run), CUBLAS_OP_N, CUBLAS_OP_N, s.inputs, s.samples, s.neurons, &ONE,
                         s.matrix, s.inputs, s.deltas, s.neurons, &ZERO, below.deltas, s.inputs));
    pointwise(run, neuralnet_derivative_kernel, below);
}

static void sum_slopes(kg_run *run, const stage &s) {
    const unsigned slice = s.samples / s.slices;
    KG_CHECK(run, cublasSgemmStridedBatched(
                      blas(run), CUBLAS_OP_N, CUBLAS_OP_T, s.inputs, s.neurons, slice, &ONE,
                      s.input, s.inputs, slice * s.inputs, s.deltas, s.neurons, slice * s.neurons,
                      &ZERO, s.weight_parts, s.inputs, s.inputs * s.neurons, s.slices));
}

static void train_epoch(kg_run *run, unsigned epoch) {
    const unsigned last = KG_STATE_OF(neuralnet, run)->layer_count - 1;
    for (unsigned l = 0; l < last; l++) {
        sum_inputs(run, find_stage(run, l));
        pointwise(run, neuralnet_activate_kernel, find_stage(run, l));
    }
    sum_inputs(run, find_stage(run, last));
    compare_with_targets(run, find_stage(run, last), neuralnet_mse(run, epoch));
    for (unsigned l = last; l > 0; l--) {
        sum_slopes(run, find_stage(run, l));
        backward(run, find_stage(run, l), find_stage(run, l - 1));
    }
    sum_slopes(run, find_stage(run, 0));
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
    neuralnet_queue_start(run);
    for (unsigned epoch = 0; epoch < KG_STATE_OF(neuralnet, run)->epochs; epoch++)
        train_epoch(run, epoch);
}
