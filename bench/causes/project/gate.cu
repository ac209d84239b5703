#include "kernels.h"

#include <kernelgate.h>
#include <math.h>

static void setup(kg_run *run) {
    kg_input(run, "x", KG_F32, COUNT);
    kg_fill_random(run, "x", 0, 0.9);
    kg_output(run, "y", KG_F32, COUNT, 0, 1e-4);
}

static __global__ void closed_form(const float *x, float *y, double terms) {
    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    y[i] = (1 - pow(0.9 * x[i], terms)) / (1 - 0.9 * x[i]);
}

template <int TERMS> static void reference(kg_run *run) {
    closed_form<<<COUNT / 256, 256, 0, kg_stream(run)>>>(KG_DATA(float, run, "x"),
                                                         KG_DATA(float, run, "y"), TERMS);
}

template <auto queue> static void launch(kg_run *run) {
    queue(KG_DATA(float, run, "x"), KG_DATA(float, run, "y"), kg_stream(run));
}

#define WORKLOAD(kernel, terms)                                                                    \
    static const struct kg_case kernel##_cases[] = {                                               \
        {.name = "sum", .launch = launch<queue_##kernel>}};                                        \
    static const struct kg_workload kernel##_workload = {.name = #kernel,                          \
                                                         .setup = setup,                           \
                                                         .gpu_reference = reference<terms>,        \
                                                         KG_CASES(kernel##_cases)};
#define ADDRESS(kernel, terms) &kernel##_workload,

KERNELS(WORKLOAD)
KG_MODULE(KERNELS(ADDRESS));
