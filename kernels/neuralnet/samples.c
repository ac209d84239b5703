/* Training samples: generated, or from a FANN training file. */
#include "neuralnet.h"

#include <math.h>

enum { MOST_SAMPLES = 1 << 20, MOST_VALUES = 1 << 28 };
enum data { RANDOM, XOR };
static const double LARGEST_VALUE = 1e6; /* far from overflowing a slope */

struct samples {
    unsigned count, inputs, outputs;
    float *input, *target;
};

static bool fits(const struct samples *set) {
    return (size_t)set->count * (set->inputs + set->outputs) <= MOST_VALUES;
}

static float *declare_rows(kg_run *run, const char *name, size_t rows, size_t columns) {
    struct kg_buffer buffer = {name, KG_INPUT, KG_F32, rows * columns, .columns = columns};
    kg_declare(run, buffer);
    return kg_data(run, name);
}

static void declare(kg_run *run, struct samples *set) {
    set->input = declare_rows(run, "inputs", set->count, set->inputs);
    set->target = declare_rows(run, "targets", set->count, set->outputs);
}

static void read_values(kg_run *run, kg_text *text, const char *what, float *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        double value = kg_parse_real(run, text, kg_next_word(run, text), what);
        if (fabs(value) > LARGEST_VALUE)
            kg_reject_line(run, text, "%g is beyond %g: scale the data", value, LARGEST_VALUE);
        values[i] = value;
    }
}

static unsigned read_count(kg_run *run, kg_text *text, const char *what, unsigned most) {
    return kg_parse_int(run, text, kg_next_word(run, text), what, 1, most);
}

static void read_samples(kg_run *run, kg_text *text, struct samples *set) {
    set->count = read_count(run, text, "the sample count", MOST_SAMPLES);
    set->inputs = read_count(run, text, "the input count", NEURALNET_WIDEST);
    set->outputs = read_count(run, text, "the output count", NEURALNET_WIDEST);
    if (!fits(set))
        kg_reject_line(run, text, "a training set holds at most 256M values: use fewer samples");
    declare(run, set);
    for (size_t i = 0; i < set->count; i++) {
        read_values(run, text, "an input", set->input + i * set->inputs, set->inputs);
        read_values(run, text, "a target", set->target + i * set->outputs, set->outputs);
    }
    if (kg_next_word(run, text))
        kg_reject_line(run, text, "more than the %u samples declared: correct the first line",
                       set->count);
}

static size_t after(size_t input, size_t inputs) {
    return input + 1 < inputs ? input + 1 : 0;
}

/* Each target is a nonlinear test of three inputs, so there is something to learn. */
static void generate_samples(kg_run *run, float false_target, struct samples *set) {
    enum data data = kg_choice(run, "data", "random|xor");
    set->count = kg_int(run, "samples", 1, MOST_SAMPLES);
    set->inputs = data == XOR ? 2 : kg_int(run, "inputs", 1, NEURALNET_WIDEST);
    set->outputs = data == XOR ? 1 : kg_int(run, "outputs", 1, NEURALNET_WIDEST);
    if (!fits(set))
        kg_reject(run, "a training set holds at most 256M values: lower samples");
    declare(run, set);
    for (size_t i = 0, n = set->inputs; i < set->count; i++) {
        float *x = set->input + i * n;
        for (size_t k = 0; k < n; k++)
            x[k] = 2 * (data == XOR ? (double)(i >> k & 1) : kg_uniform(1, i * n + k)) - 1;
        for (size_t k = 0, at = 0; k < set->outputs; k++, at = after(at, n)) {
            size_t next = after(at, n);
            bool truth = data == XOR ? x[0] != x[1] : x[at] > x[next] * x[after(next, n)];
            set->target[i * set->outputs + k] = truth ? 1 : false_target;
        }
    }
}

void neuralnet_load_samples(kg_run *run, enum neuralnet_activation output, unsigned *inputs,
                            unsigned *outputs) {
    struct neuralnet *net = kg_state(run);
    struct samples set;
    kg_text *text = kg_open_text(run, "file");
    if (text)
        read_samples(run, text, &set);
    else
        generate_samples(run, output == SYMMETRIC ? -1 : 0, &set);
    net->largest_input = 1;
    for (size_t i = 0; text && i < (size_t)set.count * set.inputs; i++)
        net->largest_input = fmax(net->largest_input, fabsf(set.input[i]));
    net->samples = set.count;
    *inputs = set.inputs;
    *outputs = set.outputs;
}
