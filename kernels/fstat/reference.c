/* The search in FP64. Series come in pairs, one for each antenna pattern, a and b. */
#include "fft.h"
#include "fstat.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct job {
    kg_run *run;
    const struct fstat *search;
    const double *strain, *positions;
    const double complex *roots;
    double complex *resampled; /* a pair for each sky position */
    double *delays;            /* a series for each sky position */
    float *statistic;
};

/* kg_alloc is not for other threads. */
static void *task_memory(const struct job *job, size_t count, size_t size) {
    void *memory = calloc(count, size);
    if (!memory)
        kg_fail(job->run, "out of memory for the reference");
    return memory;
}

static double complex turn(double angle) {
    return cos(angle) + I * sin(angle);
}

static double power(double complex value) {
    return creal(value) * creal(value) + cimag(value) * cimag(value);
}

static void find_delays(const struct job *job, size_t sky) {
    size_t count = job->search->samples;
    double alpha = job->search->skies[sky].ascension, delta = job->search->skies[sky].declination;
    double towards[] = {cos(alpha) * cos(delta), sin(alpha) * cos(delta), sin(delta)};
    for (size_t axis = 0; axis < 3; axis++)
        for (size_t i = 0; i < count; i++)
            job->delays[sky * count + i] += towards[axis] * job->positions[axis * count + i];
}

static double pattern(bool is_b, double complex declination, double complex hour) {
    const double s = sin(2 * FSTAT_ORIENTATION), c = cos(2 * FSTAT_ORIENTATION);
    const double sin_l = sin(FSTAT_LATITUDE), cos_l = cos(FSTAT_LATITUDE), q = 1 + sin_l * sin_l;
    double sin_d = cimag(declination), cos_d = creal(declination);
    double sin_h = cimag(hour), cos_h = creal(hour);
    double sin_2h = cimag(hour * hour), cos_2h = creal(hour * hour);
    if (is_b)
        return sin_d * (c * sin_l * cos_2h + s * q / 2 * sin_2h) +
               cos_d * cos_l * (c * cos_h + s * sin_l * sin_h);
    return (2 - cos_d * cos_d) * (s * q / 4 * cos_2h - c * sin_l / 2 * sin_2h) +
           sin_d * cos_d * cos_l * (s * sin_l * cos_h - c * sin_h) +
           0.75 * s * cos_l * cos_l * cos_d * cos_d;
}

static void modulate(const struct job *job, size_t series, const double *delays,
                     double complex *values) {
    const struct fstat *search = job->search;
    struct fstat_sky sky = search->skies[series / 2];
    double complex declination = turn(sky.declination);
    double squares = 0;
    for (size_t i = 0; i < search->samples; i++) {
        double gain =
            pattern(series % 2, declination, turn(sky.ascension - FSTAT_EARTH_ROTATION * i));
        values[i] = job->strain[i] * gain * turn(-search->band_start * delays[i]);
        squares += gain * gain;
    }
    double rms = sqrt(squares / search->samples);
    for (size_t i = 0; i < search->samples; i++)
        values[i] /= rms;
}

/* Doubles the length. An inverse transform is a forward one between two conjugations. */
static void upsample(const struct job *job, double complex *values, double complex *spectrum) {
    size_t length = job->search->length, kept = length / 2 + 1;
    fft(job->roots, values, length, spectrum);
    memcpy(spectrum + kept + length, spectrum + kept, (length - kept) * sizeof *spectrum);
    memset(spectrum + kept, 0, length * sizeof *spectrum);
    for (size_t k = 0; k < 2 * length; k++)
        spectrum[k] = conj(spectrum[k]) / (double)length;
    fft(job->roots, spectrum, 2 * length, values);
    for (size_t k = 0; k < 2 * length; k++)
        values[k] = conj(values[k]);
}

/* A natural cubic spline's second derivatives, by the Thomas algorithm. */
static void fit_spline(const struct job *job, const double complex *y, size_t count,
                       double complex *z) {
    double *factors = task_memory(job, count, sizeof *factors);
    z[0] = z[count - 1] = 0;
    for (size_t k = 1; k < count - 1; k++) {
        factors[k] = 1 / (4 - factors[k - 1]);
        z[k] = (6 * (y[k - 1] - 2 * y[k] + y[k + 1]) - z[k - 1]) * factors[k];
    }
    for (size_t k = count - 2; k > 0; k--)
        z[k] -= factors[k] * z[k + 1];
    free(factors);
}

static double complex spline_at(const double complex *y, const double complex *z, double x) {
    size_t k = x;
    double u = x - k, v = 1 - u;
    return v * y[k] + u * y[k + 1] + ((v * v * v - v) * z[k] + (u * u * u - u) * z[k + 1]) / 6;
}

static void resample(void *data, size_t begin, size_t end) {
    const struct job *job = data;
    size_t count = job->search->samples, fine = 2 * job->search->length;
    for (size_t series = begin; series < end; series++) {
        const double *delays = job->delays + series / 2 * count;
        double complex *y = task_memory(job, 2 * fine, sizeof *y), *z = y + fine;
        modulate(job, series, delays, y);
        upsample(job, y, z);
        fit_spline(job, y, fine, z);
        for (size_t i = 0; i < count; i++)
            job->resampled[series * count + i] = spline_at(y, z, 2 * (i - delays[i] + delays[0]));
        free(y);
    }
}

static double complex bin(const struct fstat *search, const double complex *spectrum, size_t k) {
    if (search->padding == ZERO_PADDING)
        return spectrum[k];
    return k % 2 ? (spectrum[k / 2] - spectrum[k / 2 + 1]) * M_SQRT1_2 : spectrum[k / 2];
}

/* `values` holds zeros after the samples. */
static void add_power(const struct job *job, size_t series, double spindown, double complex *values,
                      double *powers) {
    const struct fstat *search = job->search;
    size_t count = search->samples, padded = fstat_padded_length(search);
    const double *delays = job->delays + series / 2 * count;
    double complex *spectrum = values + padded;
    for (size_t i = 0; i < count; i++)
        values[i] = job->resampled[series * count + i] * turn(-spindown * i * (i + 2 * delays[i]));
    fft(job->roots, values, padded, spectrum);
    for (size_t k = 0; k < fstat_bins(search); k++)
        powers[k] += power(bin(search, spectrum, fstat_first_bin(search) + k));
}

static void normalise(const struct fstat *search, const double *powers, float *statistic) {
    for (size_t first = 0; first < fstat_bins(search); first += search->run_length) {
        double sum = 0;
        for (size_t k = first; k < first + search->run_length; k++)
            sum += powers[k];
        double scale =
            search->normalisation == WHITE_NOISE ? search->scale : 2 * search->run_length / sum;
        for (size_t k = first; k < first + search->run_length; k++)
            statistic[k] = powers[k] * scale;
    }
}

static void try_templates(void *data, size_t begin, size_t end) {
    const struct job *job = data;
    const struct fstat *search = job->search;
    size_t bins = fstat_bins(search);
    for (size_t row = begin; row < end; row++) {
        double complex *values = task_memory(job, 2 * fstat_padded_length(search), sizeof *values);
        double *powers = task_memory(job, bins, sizeof *powers);
        for (size_t is_b = 0; is_b < 2; is_b++)
            add_power(job, 2 * (row / search->spindown_count) + is_b,
                      search->spindowns[row % search->spindown_count], values, powers);
        normalise(search, powers, job->statistic + row * bins);
        free(powers);
        free(values);
    }
}

static void list_candidates(kg_run *run, const float *statistic) {
    const struct fstat *search = kg_state(run);
    struct fstat_candidate *candidates = kg_data(run, "candidates");
    size_t bins = fstat_bins(search), found = 0;
    memset(candidates, 0, FSTAT_MOST_CANDIDATES * sizeof *candidates);
    for (size_t row = 0; row < (size_t)search->sky_count * search->spindown_count; row++) {
        const float *f = statistic + row * bins;
        struct fstat_sky sky = search->skies[row / search->spindown_count];
        for (size_t k = 1; k + 1 < bins; k++)
            if (f[k] >= search->threshold && f[k] > f[k - 1] && f[k] > f[k + 1] &&
                found++ < FSTAT_MOST_CANDIDATES)
                candidates[found - 1] = (struct fstat_candidate){
                    FSTAT_PI * (fstat_first_bin(search) + k) / search->length,
                    search->spindowns[row % search->spindown_count], sky.declination, sky.ascension,
                    sqrt(2 * (f[k] - 2.0))};
    }
    *KG_DATA(uint32_t, run, "found") = found;
}

void fstat_reference(kg_run *run) {
    const struct fstat *search = kg_state(run);
    size_t skies = search->sky_count;
    struct job job = {
        .run = run,
        .search = search,
        .strain = kg_data(run, "strain"),
        .positions = kg_data(run, "positions"),
        .roots = fft_roots_new(run, 2 * search->length),
        .resampled = kg_alloc(run, 2 * skies * search->samples, sizeof(double complex)),
        .delays = kg_alloc(run, skies * search->samples, sizeof(double)),
        .statistic = kg_data(run, "statistic"),
    };
    for (size_t sky = 0; sky < skies; sky++)
        find_delays(&job, sky);
    kg_parallel_for(run, 2 * skies, resample, &job);
    kg_parallel_for(run, skies * search->spindown_count, try_templates, &job);
    list_candidates(run, job.statistic);
}
