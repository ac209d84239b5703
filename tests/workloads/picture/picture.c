/* A grey ramp whose first pixels are wrong, on the CPU only. */
#include <kernelgate.h>

enum { SIDE = 32, PIXELS = SIDE * SIDE };

static void setup(kg_run *run) {
    kg_declare(run, (struct kg_buffer){"ramp", KG_OUTPUT, KG_I32, PIXELS, .columns = SIDE,
                                       .picture = KG_GREY});
}

static void reference(kg_run *run) {
    for (int i = 0; i < PIXELS; i++)
        KG_DATA(int32_t, run, "ramp")[i] = i % SIDE;
}

static void spoiled(kg_run *run) {
    reference(run);
    for (int64_t i = 0; i < kg_int(run, "wrong", 0, PIXELS); i++)
        KG_DATA(int32_t, run, "ramp")[i] = SIDE;
}

static const struct kg_case cases[] = {{"ramp", .set = "wrong=100", .cpu = spoiled}};

static const struct kg_workload picture = {
    .name = "picture",
    .setup = setup,
    .reference = reference,
    KG_CASES(cases),
};
KG_MODULE(&picture);
