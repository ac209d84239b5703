/* Byte histograms. With 64 bins, a value's top six bits choose its bin. */
#include "histogram.h"

enum input { UNIFORM, SKEWED, CONSTANT, RAMP };
enum { CONSTANT_VALUE = 0xB7, SKEWED_PERIOD = 65521, MOST_PARTIALS = 1024 };

static enum input chosen_input(kg_run *run) {
    return kg_choice(run, "input", "uniform|skewed|constant|ramp");
}

/* Three random bytes and-ed together: a third of the values are 0. */
static void fill_skewed(kg_run *run) {
    uint8_t *pattern = kg_alloc(run, SKEWED_PERIOD, 1);
    for (size_t i = 0; i < SKEWED_PERIOD; i++) {
        uint64_t bits = kg_random(1, i);
        pattern[i] = bits & bits >> 8 & bits >> 16;
    }
    kg_fill_repeat(run, "bytes", pattern, SKEWED_PERIOD);
}

static void fill_bytes(kg_run *run) {
    uint8_t ramp[HISTOGRAM_VALUES];
    for (size_t i = 0; i < sizeof ramp; i++)
        ramp[i] = i;
    switch (chosen_input(run)) {
    case UNIFORM: kg_fill_random(run, "bytes", 0, UINT8_MAX); break;
    case SKEWED: fill_skewed(run); break;
    case CONSTANT: kg_fill_repeat(run, "bytes", &ramp[CONSTANT_VALUE], 1); break;
    case RAMP: kg_fill_repeat(run, "bytes", ramp, sizeof ramp); break;
    }
}

static void setup(kg_run *run) {
    size_t bins = kg_choice(run, "bins", "64|256") ? 256 : 64;
    size_t count = 0;
    const void *file = kg_read_file(run, "file", &count);
    if (!file)
        count = kg_int(run, "bytes", 1, INT32_MAX);
    kg_input(run, "bytes", KG_U8, count);
    if (file)
        kg_fill_repeat(run, "bytes", file, count);
    else
        fill_bytes(run);
    kg_scratch(run, "partials", KG_U32, MOST_PARTIALS * bins);
    kg_output(run, "counts", KG_U32, bins, 0, 0);
    kg_rate(run, (double)count, "B");
    kg_demand(run, (double)count, 0);
}

static void verify_total(kg_run *run) {
    const uint32_t *counts = kg_data(run, "counts");
    double total = 0;
    for (size_t bin = 0; bin < kg_count(run, "counts"); bin++)
        total += counts[bin];
    kg_expect_near(run, "sum of the bins", total, (double)kg_count(run, "bytes"), 0);
}

static void verify_equal_bins(kg_run *run) {
    const uint32_t *counts = kg_data(run, "counts");
    size_t bins = kg_count(run, "counts"), share = kg_count(run, "bytes") / bins;
    for (size_t bin = 0; bin < bins; bin++)
        kg_expect(run, counts[bin] == share, "bin %zu: expected %zu, actual %u", bin, share,
                  counts[bin]);
}

static void verify_one_bin(kg_run *run) {
    const uint32_t *counts = kg_data(run, "counts");
    size_t bin = kg_count(run, "counts") == 64 ? CONSTANT_VALUE >> 2 : CONSTANT_VALUE;
    kg_expect_near(run, "the constant's bin", counts[bin], (double)kg_count(run, "bytes"), 0);
    verify_total(run);
}

static const struct kg_param params[] = {
    {"bytes", "64M", "input length", false},
    {"bins", "256", "64 or 256", false},
    {"input", "uniform", "uniform, skewed, constant or ramp", false},
    {"file", "", "count this file's bytes instead", false},
};

#define LANES .launch = histogram_lane_launch
#define WARPS .launch = histogram_warp_launch
#define CUB .launch = histogram_cub_launch, .prepare = histogram_cub_prepare, .flags = KG_PEER
#define KNOWN(hook) .sweep = "bins=64,256", .verify = (hook), .flags = KG_KNOWN_ANSWER

static const struct kg_case cases[] = {
    {"64_uniform", "bins=64", LANES},
    {"256_uniform", "", LANES},
    {"256_skewed", "input=skewed", LANES},
    {"256_constant", "input=constant", LANES},
    {"256_uniform_640M", "bytes=640M", LANES},
    {"256_warm_cache", "bytes=16M", LANES, .flags = KG_WARM_CACHE},
    {"64_warp_tables", "bins=64", WARPS},
    {"256_warp_tables_skewed", "input=skewed", WARPS},
    {"cub_uniform_640M", "bytes=640M", CUB},
    {"cub_skewed", "input=skewed", CUB},
    {"cub_constant", "input=constant", CUB},
    {"ramp_fills_bins_equally", "input=ramp bytes=1M", LANES, KNOWN(verify_equal_bins)},
    {"constant_fills_one_bin", "input=constant bytes=1000003", LANES, KNOWN(verify_one_bin)},
    {"constant_fills_one_warp_bin", "input=constant bytes=1000003", WARPS, KNOWN(verify_one_bin)},
};

static const struct kg_workload histogram = {
    .name = "histogram",
    .summary = "Byte histograms with 64 and 256 bins",
    .setup = setup,
    .reference = histogram_reference,
    .verify = verify_total,
    KG_CASES(cases),
    KG_PARAMS(params),
    .cpu_size = "bytes=512K",
    .small_size = "bytes=100003",
};
KG_MODULE(&histogram);
