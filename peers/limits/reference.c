#include "peaks.h"

#include <math.h>
#include <string.h>

void limits_copy_reference(kg_run *run) {
    memcpy(kg_data(run, "target"), kg_data(run, "source"),
           kg_count(run, "source") * sizeof(uint32_t));
}

void limits_read_reference(kg_run *run) {
    const uint32_t *source = kg_data(run, "source");
    uint32_t *sums = kg_data(run, "target");
    size_t words = kg_count(run, "source");
    memset(sums, 0, kg_count(run, "target") * sizeof *sums);
    for (size_t i = 0; i < words; i++)
        sums[i / LIMITS_PIECE_WORDS] += source[i];
}

static void fill_sums(kg_run *run, float (*lane_sum)(kg_run *, unsigned lane)) {
    float *sums = kg_data(run, "sums");
    size_t threads = kg_count(run, "sums");
    for (size_t thread = 0; thread < threads; thread++)
        sums[thread] = thread < LIMITS_LANES ? lane_sum(run, thread) : sums[thread % LIMITS_LANES];
}

static float fma_sum(kg_run *run, unsigned lane) {
    (void)run;
    float sum = 0;
    for (unsigned chain = 0; chain < LIMITS_CHAINS; chain++) {
        float value = limits_chain_start(lane, chain);
        for (int step = 0; step < LIMITS_FMA_STEPS; step++)
            value = fmaf(value, LIMITS_FMA_FACTOR, LIMITS_FMA_TERM);
        sum += value;
    }
    return sum;
}

static float rsqrt_sum(kg_run *run, unsigned lane) {
    (void)run;
    double sum = 0;
    for (unsigned chain = 0; chain < LIMITS_CHAINS; chain++)
        for (int step = 0; step < LIMITS_RSQRT_STEPS; step++)
            sum += 1 / sqrt((double)limits_chain_start(lane, chain) + step);
    return (float)sum;
}

static double bilinear(const uint8_t *plane, double x, double y) {
    int left = (int)(x - 0.5), top = (int)(y - 0.5);
    double across = x - 0.5 - left, down = y - 0.5 - top;
    const uint8_t *upper = plane + top * LIMITS_TEXTURE_SIDE + left;
    const uint8_t *lower = upper + LIMITS_TEXTURE_SIDE;
    return ((1 - down) * ((1 - across) * upper[0] + across * upper[1]) +
            down * ((1 - across) * lower[0] + across * lower[1])) /
           UINT8_MAX;
}

/* LIMITS_FETCH_Z lies midway between the cube's first two planes. */
static float fetch_sum(kg_run *run, unsigned lane) {
    const uint8_t *texels = kg_data(run, "texels");
    unsigned planes = limits_fetch_planes(run);
    double sum = 0;
    for (size_t plane = 0; plane < planes; plane++)
        for (unsigned row = 0; row < LIMITS_FETCH_SIDE; row++)
            for (unsigned column = 0; column < LIMITS_FETCH_SIDE; column++)
                sum += bilinear(texels + plane * LIMITS_TEXTURE_SIDE * LIMITS_TEXTURE_SIDE,
                                limits_fetch_x(lane, column), limits_fetch_y(lane, row));
    return (float)(sum / planes);
}

void limits_fma_reference(kg_run *run) {
    fill_sums(run, fma_sum);
}

void limits_rsqrt_reference(kg_run *run) {
    fill_sums(run, rsqrt_sum);
}

void limits_fetch_reference(kg_run *run) {
    fill_sums(run, fetch_sum);
}
