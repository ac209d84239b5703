/* The detector's path and its data: noise and injected signals, or the user's samples. */
#include "fstat.h"

#include <math.h>

enum { FEWEST_SAMPLES = 256, MOST_SAMPLES = 2 << 20 };

struct injection {
    const struct fstat *search;
    double noise, amplitude, frequencies[2]; /* a frequency of zero is no signal */
    const double *positions;
    double *pattern, pattern_rms, *strain;
};

struct path {
    size_t samples;
    double *positions;
};

/* A circular orbit, tilted about x, plus the Earth's rotation; in light-seconds. */
static void trace_path(void *data, size_t begin, size_t end) {
    const struct path *path = data;
    const double orbit = 499.005, tilt = 0.4090928, earth = 0.02128, dt = FSTAT_SAMPLE_SECONDS;
    double *x = path->positions, *y = x + path->samples, *z = y + path->samples;
    for (size_t i = begin; i < end; i++) {
        double year = 2 * FSTAT_PI * dt * i / (365.25 * 86400), day = FSTAT_EARTH_ROTATION * i;
        double across = orbit * sin(year), parallel = earth * cos(FSTAT_LATITUDE);
        x[i] = (orbit * cos(year) + parallel * cos(day)) / dt;
        y[i] = (across * cos(tilt) + parallel * sin(day)) / dt;
        z[i] = (across * sin(tilt) + earth * sin(FSTAT_LATITUDE)) / dt;
    }
}

/* The antenna pattern a, from the geometry of the arms rather than the search's expanded formula:
 * half the difference of the arms' squared projections on the wave's two axes. */
static void trace_pattern(void *data, size_t begin, size_t end) {
    const struct injection *in = data;
    const struct fstat_sky sky = in->search->skies[0];
    const double sin_d = sin(sky.declination), cos_d = cos(sky.declination);
    for (size_t i = begin; i < end; i++) {
        double hour = sky.ascension - FSTAT_EARTH_ROTATION * i, a = 0;
        double sin_h = sin(hour), cos_h = cos(hour);
        for (int sign = -1; sign <= 1; sign += 2) {
            double east = cos(FSTAT_ORIENTATION + sign * FSTAT_PI / 4);
            double north = sin(FSTAT_ORIENTATION + sign * FSTAT_PI / 4);
            double inward = north * sin(FSTAT_LATITUDE);
            double along = inward * sin_h + east * cos_h;
            double up =
                sin_d * (inward * cos_h - east * sin_h) + cos_d * north * cos(FSTAT_LATITUDE);
            a -= sign * (along * along - up * up) / 2;
        }
        in->pattern[i] = a;
    }
}

static double gaussian(size_t i) {
    return sqrt(-2 * log(1 - kg_uniform(1, i))) * cos(2 * FSTAT_PI * kg_uniform(2, i));
}

/* The signals come from the first sky position, with the first spin-down. */
static void inject(void *data, size_t begin, size_t end) {
    const struct injection *in = data;
    const struct fstat *search = in->search;
    const double *x = in->positions, *y = x + search->samples, *z = y + search->samples;
    const double alpha = search->skies[0].ascension, delta = search->skies[0].declination;
    const double towards[] = {cos(alpha) * cos(delta), sin(alpha) * cos(delta), sin(delta)};
    for (size_t i = begin; i < end; i++) {
        double delay = towards[0] * x[i] + towards[1] * y[i] + towards[2] * z[i], wave = 0;
        double drift = search->spindowns[0] * i;
        for (size_t n = 0; n < KG_COUNT(in->frequencies); n++) {
            double omega = in->frequencies[n];
            if (omega > 0)
                wave += cos((omega + drift) * i + (search->band_start + omega + 2 * drift) * delay);
        }
        in->strain[i] = in->amplitude * in->pattern[i] / in->pattern_rms * wave;
        if (in->noise > 0)
            in->strain[i] += in->noise * gaussian(i);
    }
}

/* Bins are counted as in the full-size search, so a signal keeps its frequency at any size. */
static double frequency(kg_run *run, const char *param) {
    enum { FULL_LENGTH = 1 << 19 };
    return FSTAT_PI * kg_int(run, param, 0, FULL_LENGTH - 1) / FULL_LENGTH;
}

/* Returns whether the data holds noise. */
static bool generate_strain(kg_run *run) {
    const struct fstat *search = kg_state(run);
    struct injection in = {
        .search = search,
        .noise = kg_choice(run, "noise", "no|yes"),
        .amplitude = kg_real(run, "amplitude", 0, 1),
        .frequencies = {frequency(run, "bin"), frequency(run, "second_bin")},
        .positions = kg_data(run, "positions"),
        .pattern = kg_data(run, "strain"),
        .strain = kg_data(run, "strain"),
    };
    if (in.noise == 0 && search->normalisation == RUNNING_MEAN)
        kg_reject(run, "noise=no leaves no mean to normalise by: set normalisation=white");
    kg_parallel_for(run, search->samples, trace_pattern, &in);
    double squares = 0;
    for (size_t i = 0; i < search->samples; i++)
        squares += in.pattern[i] * in.pattern[i];
    in.pattern_rms = sqrt(squares / search->samples);
    kg_parallel_for(run, search->samples, inject, &in);
    return in.noise > 0;
}

static double *read_strain(kg_run *run, kg_text *text, unsigned *count) {
    double *strain = kg_alloc(run, MOST_SAMPLES, sizeof *strain);
    for (const char *word; (word = kg_next_word(run, text));) {
        if (*count == MOST_SAMPLES)
            kg_reject_line(run, text, "more than %d samples: split the file", MOST_SAMPLES);
        strain[(*count)++] = kg_parse_real(run, text, word, "a sample");
    }
    if (*count < FEWEST_SAMPLES)
        kg_reject_line(run, text, "only %u samples: give at least %d", *count, FEWEST_SAMPLES);
    return strain;
}

static double variance(const double *values, size_t count) {
    double mean = 0, squares = 0;
    for (size_t i = 0; i < count; i++)
        mean += values[i];
    mean /= count;
    for (size_t i = 0; i < count; i++)
        squares += (values[i] - mean) * (values[i] - mean);
    return squares / count;
}

/* Real strain is near 1e-22, and its power would underflow FP32. F does not depend on the unit. */
static void store_with_unit_variance(kg_run *run, const double *values, size_t count) {
    double deviation = sqrt(variance(values, count)), *strain = kg_data(run, "strain");
    if (!isnormal(deviation) || deviation < 1e-3 * fabs(values[0]))
        kg_reject(run, "%s: the samples barely vary, or overflow: remove their mean and scale them",
                  kg_string(run, "file"));
    for (size_t i = 0; i < count; i++)
        strain[i] = values[i] / deviation;
}

void fstat_load_strain(kg_run *run) {
    struct fstat *search = kg_state(run);
    kg_text *text = kg_open_text(run, "file");
    const double *values = text ? read_strain(run, text, &search->samples) : NULL;
    if (!text)
        search->samples = kg_int(run, "samples", FEWEST_SAMPLES, MOST_SAMPLES);
    size_t count = search->samples;
    kg_input(run, "strain", KG_F64, count);
    kg_input(run, "positions", KG_F64, 3 * count);
    kg_parallel_for(run, count, trace_path, &(struct path){count, kg_data(run, "positions")});
    if (values)
        store_with_unit_variance(run, values, count);
    bool noisy = values || generate_strain(run);

    const double *strain = kg_data(run, "strain");
    double nonzero = 0;
    for (size_t i = 0; i < count; i++)
        nonzero += strain[i] != 0;
    search->scale = nonzero / count / (count * (noisy ? variance(strain, count) : 1));
}
