/* A grey ramp with some wrong pixels, on the CPU only. They run along a row or down a column. */
#include <kernelgate.h>

enum { LEVELS = 32, MOST_SIDE = 8192 };

static int64_t side_of(kg_run *run) {
    return kg_int(run, "side", 1, MOST_SIDE);
}

static void setup(kg_run *run) {
    size_t side = side_of(run);
    kg_declare(run, (struct kg_buffer){"ramp", KG_OUTPUT, KG_U8, side * side, .columns = side,
                                       .picture = kg_int(run, "rgba", 0, 1) ? KG_RGBA : KG_GREY});
}

static void reference(kg_run *run) {
    uint8_t *ramp = KG_DATA(uint8_t, run, "ramp");
    for (size_t i = 0, count = kg_count(run, "ramp"); i < count; i++)
        ramp[i] = i % LEVELS;
}

static void spoiled(kg_run *run) {
    int64_t side = side_of(run), stride = kg_int(run, "down", 0, 1) ? side : 1;
    int64_t first = kg_int(run, "y", 0, side - 1) * side + kg_int(run, "x", 0, side - 1);
    int64_t wrong = kg_int(run, "wrong", 0, (side * side - 1 - first) / stride + 1);
    reference(run);
    for (int64_t i = 0; i < wrong; i++)
        KG_DATA(uint8_t, run, "ramp")[first + i * stride] = LEVELS;
}

static const struct kg_case cases[] = {
    {"ramp", .set = "side=32 x=0 y=0 down=0 wrong=100 rgba=0", .cpu = spoiled},
    {"column", .set = "side=512 x=300 y=0 down=1 wrong=512 rgba=0", .cpu = spoiled},
    {"right", .set = "side=32 rgba=0", .cpu = reference},
};

static const struct kg_workload picture = {
    .name = "picture",
    .setup = setup,
    .reference = reference,
    KG_CASES(cases),
};
KG_MODULE(&picture);
