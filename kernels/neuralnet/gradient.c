/* Backpropagation on the CPU. Values are stored in FP32 and computed in FP64. */
#include "neuralnet.h"

#include <math.h>
#include <string.h>

enum { WORTH_THREADS = 1 << 20 }; /* multiplications */

struct neuralnet_pass {
    kg_run *run;
    const struct neuralnet *net;
    size_t count;
    const float *inputs, *targets;
    float *values[NEURALNET_MOST_LAYERS + 1]; /* layer l's inputs, each row ending in a 1 */
    float *deltas[NEURALNET_MOST_LAYERS];
    float *transposed;
};

/* Element (i, k) is at data[i * row + k * column]. */
struct matrix {
    const float *data;
    size_t row, column;
};

/* out = left * right, where right and out have contiguous rows. */
struct product {
    size_t rows, depth, columns;
    struct matrix left;
    const float *right;
    size_t right_row;
    float *out;
    size_t out_row;
};

static void multiply_rows(void *data, size_t begin, size_t end) {
    const struct product p = *(const struct product *)data;
    double sums[NEURALNET_WIDEST + 1];
    for (size_t i = begin; i < end; i++) {
        memset(sums, 0, p.columns * sizeof *sums);
        for (size_t k = 0; k < p.depth; k++) {
            double factor = p.left.data[i * p.left.row + k * p.left.column];
            for (size_t j = 0; j < p.columns; j++)
                sums[j] += factor * p.right[k * p.right_row + j];
        }
        for (size_t j = 0; j < p.columns; j++)
            p.out[i * p.out_row + j] = sums[j];
    }
}

static void multiply(kg_run *run, struct product p) {
    if (p.rows * p.depth * p.columns < WORTH_THREADS)
        multiply_rows(&p, 0, p.rows);
    else
        kg_parallel_for(run, p.rows, multiply_rows, &p);
}

static double activate(enum neuralnet_activation kind, double steepness, double sum) {
    double sigmoid = 1 / (1 + exp(-2 * steepness * sum));
    return kind == SIGMOID ? sigmoid : 2 * sigmoid - 1;
}

static double clip(double value, double low, double high) {
    return value < low ? low : value > high ? high : value;
}

static double derivative(enum neuralnet_activation kind, double steepness, double value) {
    double y = kind == SIGMOID ? clip(value, 0.01, 0.99) : clip(value, -0.98, 0.98);
    return kind == SIGMOID ? 2 * steepness * y * (1 - y) : steepness * (1 - y * y);
}

/* The output layer keeps its weighted sums. */
static void forward(const struct neuralnet_pass *pass, unsigned l, const float *weights) {
    const struct neuralnet_layer *layer = &pass->net->layers[l];
    size_t in = layer->inputs + 1, out = layer->neurons;
    float *values = pass->values[l + 1];
    for (size_t j = 0; j < out; j++)
        for (size_t k = 0; k < in; k++)
            pass->transposed[k * out + j] = weights[layer->first_weight + j * in + k];
    multiply(pass->run, (struct product){pass->count,
                                         in,
                                         out,
                                         {pass->values[l], in, 1},
                                         pass->transposed,
                                         out,
                                         values,
                                         out + 1});
    if (layer == neuralnet_last(pass->net))
        return;
    for (float *row = values; row < values + pass->count * (out + 1); row += out + 1)
        for (size_t j = 0; j < out; j++)
            row[j] = activate(layer->activation, pass->net->steepness, row[j]);
}

static double output_deltas(const struct neuralnet_pass *pass, const float *targets) {
    const struct neuralnet *net = pass->net;
    enum neuralnet_activation kind = neuralnet_last(net)->activation;
    size_t out = neuralnet_last(net)->neurons;
    double squares = 0;
    for (size_t i = 0; i < pass->count; i++)
        for (size_t j = 0; j < out; j++) {
            double y =
                activate(kind, net->steepness, pass->values[net->layer_count][i * (out + 1) + j]);
            double r = (targets[i * out + j] - y) / (kind == SYMMETRIC ? 2 : 1);
            double error = fabs(r) > 0.9999999 ? copysign(17, r) : log((1 + r) / (1 - r));
            pass->deltas[net->layer_count - 1][i * out + j] =
                error * derivative(kind, net->steepness, y);
            squares += r * r;
        }
    return squares;
}

static void backward(const struct neuralnet_pass *pass, unsigned l, const float *weights) {
    const struct neuralnet_layer *layer = &pass->net->layers[l];
    size_t in = layer->inputs, out = layer->neurons;
    float *deltas = pass->deltas[l - 1];
    multiply(pass->run, (struct product){pass->count,
                                         out,
                                         in,
                                         {pass->deltas[l], out, 1},
                                         weights + layer->first_weight,
                                         in + 1,
                                         deltas,
                                         in});
    for (size_t i = 0; i < pass->count; i++)
        for (size_t k = 0; k < in; k++)
            deltas[i * in + k] *= derivative(layer[-1].activation, pass->net->steepness,
                                             pass->values[l][i * (in + 1) + k]);
}

static void sum_slopes(const struct neuralnet_pass *pass, unsigned l, float *slopes) {
    const struct neuralnet_layer *layer = &pass->net->layers[l];
    size_t in = layer->inputs + 1, out = layer->neurons;
    multiply(pass->run, (struct product){out,
                                         pass->count,
                                         in,
                                         {pass->deltas[l], 1, out},
                                         pass->values[l],
                                         in,
                                         slopes + layer->first_weight,
                                         in});
}

double neuralnet_gradient(struct neuralnet_pass *pass, size_t first, const float *weights,
                          float *slopes) {
    const struct neuralnet *net = pass->net;
    size_t inputs = net->layers[0].inputs;
    for (size_t i = 0; i < pass->count; i++)
        memcpy(pass->values[0] + i * (inputs + 1), pass->inputs + (first + i) * inputs,
               inputs * sizeof(float));
    for (unsigned l = 0; l < net->layer_count; l++)
        forward(pass, l, weights);
    double squares = output_deltas(pass, pass->targets + first * neuralnet_last(net)->neurons);
    for (unsigned l = net->layer_count - 1; l > 0; l--)
        backward(pass, l, weights);
    for (unsigned l = 0; l < net->layer_count; l++)
        sum_slopes(pass, l, slopes);
    return squares;
}

static float *rows_ending_in_one(kg_run *run, size_t rows, size_t values) {
    float *matrix = kg_alloc(run, rows * (values + 1), sizeof *matrix);
    for (size_t i = 0; i < rows; i++)
        matrix[i * (values + 1) + values] = 1;
    return matrix;
}

struct neuralnet_pass *neuralnet_pass_new(kg_run *run, size_t count) {
    const struct neuralnet *net = kg_state(run);
    struct neuralnet_pass *pass = kg_alloc(run, 1, sizeof *pass);
    *pass = (struct neuralnet_pass){
        .run = run,
        .net = net,
        .count = count,
        .inputs = kg_data(run, "inputs"),
        .targets = kg_data(run, "targets"),
        .values = {rows_ending_in_one(run, count, net->layers[0].inputs)},
        .transposed = kg_alloc(run, net->weight_count, sizeof(float)),
    };
    for (unsigned l = 0; l < net->layer_count; l++) {
        pass->values[l + 1] = rows_ending_in_one(run, count, net->layers[l].neurons);
        pass->deltas[l] = kg_alloc(run, count * net->layers[l].neurons, sizeof(float));
    }
    return pass;
}
