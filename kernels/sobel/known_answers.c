/* Images whose edges are known without running the filter. */
#include "sobel.h"

enum { STEP_OF_16_AT = 512, STEP_OF_15_AT = 528, SQUARE = 45, CONES_EDGES = 63001 };

static void paint(kg_run *run, int width, int height, int (*level)(int x, int y)) {
    const struct sobel *sobel = sobel_declare(run, width, height, KG_DEVICE);
    void *image = kg_data(run, "image");
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            sobel_set(sobel, image, x, y, level(x, y));
}

static int edge_at(kg_run *run, int x, int y) {
    return sobel_get(kg_state(run), kg_data(run, "edges"), x, y);
}

static void expect_edge_count(kg_run *run, int expected) {
    const struct sobel *sobel = kg_state(run);
    const void *edges = kg_data(run, "edges");
    int count = 0;
    for (int y = 0; y < sobel->height; y++)
        for (int x = 0; x < sobel->width; x++)
            count += sobel_get(sobel, edges, x, y) != 0;
    kg_expect_near(run, "edge pixels", count, expected, 0);
}

static int constant(int x, int y) {
    (void)x, (void)y;
    return 200;
}

void sobel_constant_setup(kg_run *run) {
    paint(run, SQUARE, SQUARE, constant);
}

void sobel_constant_verify(kg_run *run) {
    expect_edge_count(run, 0);
}

/* A step of h gives 16h² on both its sides: 4096 and 3600, about the threshold of 4000. */
static int steps(int x, int y) {
    (void)y;
    return 120 + 16 * (x >= STEP_OF_16_AT) + 15 * (x >= STEP_OF_15_AT);
}

void sobel_steps_setup(kg_run *run) {
    paint(run, STEP_OF_15_AT + 9, SQUARE, steps);
}

void sobel_steps_verify(kg_run *run) {
    for (int y = 1; y < SQUARE - 1; y++)
        for (int x = STEP_OF_16_AT - 1; x <= STEP_OF_16_AT; x++)
            kg_expect(run, edge_at(run, x, y) == SOBEL_EDGE, "no edge at (%d, %d)", x, y);
    expect_edge_count(run, 2 * (SQUARE - 2));
}

/* A ramp ax + by gives 64(a² + b²) everywhere. */
static int ramp(int x, int y) {
    return 3 * x + 2 * y;
}

void sobel_ramp_setup(kg_run *run) {
    paint(run, SQUARE, SQUARE, ramp);
}

void sobel_ramp_verify(kg_run *run) {
    bool fires = 64 * (3 * 3 + 2 * 2) > KG_STATE_OF(struct sobel, run)->threshold;
    expect_edge_count(run, fires ? (SQUARE - 2) * (SQUARE - 2) : 0);
}

/* A square of noise, faint enough that about half is edges, and its transpose on the right. */
static int noise_and_transpose(int x, int y) {
    return (x < SQUARE ? kg_random(x, y) : kg_random(y, x - SQUARE)) % 54;
}

void sobel_transpose_setup(kg_run *run) {
    paint(run, 2 * SQUARE, SQUARE, noise_and_transpose);
}

void sobel_transpose_verify(kg_run *run) {
    for (int y = 1; y < SQUARE - 1; y++)
        for (int x = 1; x < SQUARE - 1; x++)
            kg_expect(run, edge_at(run, x, y) == edge_at(run, SQUARE + y, x),
                      "pixel (%d, %d) differs from its transpose", x, y);
}

void sobel_cones_verify(kg_run *run) {
    expect_edge_count(run, CONES_EDGES);
}
