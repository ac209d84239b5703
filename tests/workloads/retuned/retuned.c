/* A sum of floats in blocks. The block's size changes its rounding and its time, but not the right
 * answer; the scale changes that. Neither is declared as tuning. Its GPU is a fake one. */
#include <kernelgate.h>
#include <unistd.h>

enum { VALUES = 1 << 14, US_A_BLOCK = 500 };

static void setup(kg_run *run) {
    kg_input(run, "x", KG_F32, VALUES);
    kg_fill_random(run, "x", 1, 2);
    kg_declare_plain(run, "sum", KG_OUTPUT, KG_F32, 1, 0, 1e-3);
}

static void reference(kg_run *run) {
    const float *x = kg_data(run, "x");
    double sum = 0;
    for (int i = 0; i < VALUES; i++)
        sum += x[i];
    *KG_DATA(float, run, "sum") = (float)(sum * kg_real(run, "scale", 1, 10));
}

static void sum_blocks(kg_run *run) {
    const float *x = kg_data(run, "x");
    int block = (int)kg_int(run, "block", 1, VALUES);
    float sum = 0;
    for (int start = 0; start < VALUES; start += block) {
        float part = 0;
        for (int i = start; i < VALUES && i < start + block; i++)
            part += x[i];
        sum += part;
    }
    *KG_DATA(float, run, "sum") = sum * (float)kg_real(run, "scale", 1, 10);
    usleep(US_A_BLOCK * VALUES / block);
}

static const struct kg_param params[] = {
    {"block", "16384", "Values in a partial sum", false},
    {"scale", "1", "A factor on the sum", false},
};

static const struct kg_case cases[] = {{"sum", .launch = sum_blocks, .cpu = sum_blocks}};

static const struct kg_workload retuned = {.name = "retuned",
                                           .setup = setup,
                                           .reference = reference,
                                           .gpu_reference = reference,
                                           KG_CASES(cases),
                                           KG_PARAMS(params)};
KG_MODULE(&retuned);
