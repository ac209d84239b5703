/* An F-statistic search for continuous gravitational waves, after polgraw-allsky. */
#include "fstat.h"

#include <math.h>

enum { MOST_VALUES = 1 << 30 };

/* Sky positions wind round the sphere, and spin-downs step through their range and wrap round. */
static void list_templates(kg_run *run, struct fstat *search, double band_hz) {
    const double dt = FSTAT_SAMPLE_SECONDS, age = 1000 * 365.25 * 86400;
    double range = FSTAT_PI * (band_hz + 1) * dt * dt / age;
    search->sky_count = kg_int(run, "skies", 1, FSTAT_MOST_SKIES);
    search->spindown_count = kg_int(run, "spindowns", 1, FSTAT_MOST_SPINDOWNS);
    for (unsigned i = 0; i < search->sky_count; i++)
        search->skies[i] =
            (struct fstat_sky){fmod(1 + 2.4 * i, 2 * FSTAT_PI), 0.5 * cos(i) + sin(i)};
    for (unsigned i = 0; i < search->spindown_count; i++)
        search->spindowns[i] = -fmod(1e-9 + range * i / search->spindown_count, range);
}

/* Half as long again as the data, or more: 2^19 for two sidereal days. */
static void choose_length(struct fstat *search) {
    search->length = 1;
    while (2 * search->length < 3 * search->samples)
        search->length *= 2;
    search->run_length = search->length / (FSTAT_RUNS + 2 * FSTAT_SKIPPED_RUNS);
}

/* The inputs of the transforms are state, since their padding must start as zeros. */
static void declare_intermediates(kg_run *run, const struct fstat *search) {
    size_t coarse = FSTAT_PAIR * search->length;
    size_t spectra = (size_t)FSTAT_PAIR * fstat_padded_length(search) * search->batch;
    kg_scratch(run, "delays", KG_F64, search->samples);
    kg_scratch(run, "pattern_sums", KG_F64, FSTAT_PATTERNS * search->length / FSTAT_BLOCK);
    kg_scratch(run, "gains", KG_F64, FSTAT_PATTERNS);
    kg_declare_plain(run, "modulated", KG_STATE, KG_F64, coarse, 0, 0);
    kg_declare_plain(run, "widened", KG_STATE, KG_F64, 2 * coarse, 0, 0);
    kg_scratch(run, "upsampled", KG_F64, 2 * coarse);
    kg_scratch(run, "resampled", KG_F32, FSTAT_PAIR * search->samples);
    kg_declare_plain(run, "steadied", KG_STATE, KG_F32, spectra, 0, 0);
    kg_scratch(run, "spectra", KG_F32, spectra);
    kg_scratch(run, "peaks", KG_U32, FSTAT_RUNS * search->sky_count * search->spindown_count);
}

static void describe_search(kg_run *run, struct fstat *search) {
    double band_hz = 100 + 0.96875 * kg_int(run, "band", 0, 928);
    search->band_start = 2 * FSTAT_PI * band_hz * FSTAT_SAMPLE_SECONDS;
    search->padding = kg_choice(run, "padding", "zeros|interbin");
    search->normalisation = kg_choice(run, "normalisation", "white|running");
    search->threshold = kg_real(run, "threshold", 2, 1e9);
    list_templates(run, search, band_hz);
    search->batch = kg_int(run, "batch", 1, 16);
    while (search->spindown_count % search->batch)
        search->batch--;
    fstat_load_strain(run);
    choose_length(search);
}

static void setup_transforms(kg_run *run) {
    describe_search(run, kg_state(run));
    fstat_declare_transforms(run);
}

static void setup(kg_run *run) {
    struct fstat *search = kg_state(run);
    describe_search(run, search);
    size_t templates = (size_t)search->sky_count * search->spindown_count;
    size_t values = templates * fstat_bins(search);
    if (values > MOST_VALUES)
        kg_reject(run, "a search holds at most 1G F values: lower skies, spindowns or samples");
    /* An FP32 transform errs by about 1e-6 of the noise's amplitude, and F squares amplitudes. */
    kg_declare(run, (struct kg_buffer){"statistic", KG_OUTPUT, KG_F32, values, .absolute = 1e-5,
                                       .relative = 1e-5, .columns = fstat_bins(search)});
    /* Rounding decides a peak that is near the threshold, so these are judged by the actual F. */
    kg_declare_plain(run, "found", KG_OBSERVED, KG_U32, 1, 0, 0);
    kg_declare_plain(run, "candidates", KG_OBSERVED, KG_F64,
                     FSTAT_MOST_CANDIDATES * sizeof(struct fstat_candidate) / sizeof(double), 0, 0);
    declare_intermediates(run, search);

    double padded = fstat_padded_length(search);
    kg_rate(run, (double)values, "F values");
    kg_demand(run, 4.0 * sizeof(double) * search->samples + (double)values * sizeof(float),
              (double)templates * FSTAT_PATTERNS * 5 * padded * log2(padded));
}

static const struct kg_param params[] = {
    {"samples", "344656", "generated samples, two a second", false},
    {"skies", "2", "sky positions", false},
    {"spindowns", "4", "spin-downs at each sky position", false},
    {"batch", "4", "the most spin-downs in one cuFFT call", true},
    {"band", "0", "the band starts at 100 + 0.96875 band Hz", false},
    {"padding", "zeros", "zeros or interbin", false},
    {"normalisation", "white", "white: by the variance; running: by the mean of nearby bins",
     false},
    {"threshold", "20", "least F of a candidate", false},
    {"noise", "yes", "add unit Gaussian noise: yes or no", false},
    {"amplitude", "0.05", "of an injected signal", false},
    {"bin", "200000", "the signal's frequency, in 524288ths of the band; 0 for none", false},
    {"second_bin", "0", "a second signal's frequency", false},
    {"file", "", "search these samples instead: numbers in text, 0 in a gap", false},
};

#define SEARCH .launch = fstat_launch, .prepare = fstat_prepare
#define TIMED SEARCH, .verify = fstat_verify_candidates
#define KNOWN(hook) .verify = (hook), .flags = KG_KNOWN_ANSWER

static const struct kg_case cases[] = {
    /* A series shorter than one block's window, and more candidates than the list holds. */
    {"zero_padded", "", TIMED,
     .small_size = "samples=341 skies=1 spindowns=32 band=928 threshold=2"},
    {"interbinned", "padding=interbin skies=1", TIMED},
    {"running_mean", "normalisation=running skies=1 spindowns=2", TIMED},
    {"cufft_alone", "", .launch = fstat_transforms_launch, .prepare = fstat_prepare,
     .setup = setup_transforms, .reference = fstat_transforms_reference, .flags = KG_PEER},
    {"recovers_injections", "skies=1 spindowns=1 noise=no bin=200001 second_bin=450000",
     "padding=zeros,interbin", SEARCH, KNOWN(fstat_verify_injections)},
    {"noise_averages_two", "samples=21541 skies=1 spindowns=1 bin=0", SEARCH,
     KNOWN(fstat_verify_noise)},
};

static const struct kg_workload fstat = {
    .name = "fstat",
    .summary = "Gravitational-wave F-statistic search on cuFFT",
    .setup = setup,
    .reference = fstat_reference,
    KG_CASES(cases),
    KG_PARAMS(params),
    .cpu_size = "samples=1351 skies=1 spindowns=2 amplitude=0.5",
    .small_size = "samples=2693 skies=2 spindowns=3 amplitude=0.5 threshold=8",
    .state_size = sizeof(struct fstat),
};
KG_MODULE(&fstat);
