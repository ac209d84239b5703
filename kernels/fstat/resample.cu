/* The FP64 work for a sky position: modulate, upsample twofold by FFT, and interpolate at the
 * barycentre's times. Memory bounds it, so only one pass comes before the transforms and one after.
 * None is needed between them: negating every other sample moves the spectrum's negative half below
 * its positive half, so the zeros to insert are simply those that follow it in "widened". */
#include "device.cuh"

/* A pattern is the sum of these times 1, cos h, sin h, cos 2h and sin 2h of the hour angle. */
struct harmonics {
    double constant, cos_1, sin_1, cos_2, sin_2;

    __device__ double at(double cos_h, double sin_h) const {
        return constant + cos_1 * cos_h + sin_1 * sin_h + cos_2 * (2 * cos_h * cos_h - 1) +
               sin_2 * (2 * sin_h * cos_h);
    }
};

struct source {
    double3 towards;
    double ascension, band_start;
    harmonics a, b;
    unsigned samples, length;
};

static source describe_source(const fstat &search, fstat_sky sky) {
    const double s = sin(2 * FSTAT_ORIENTATION), c = cos(2 * FSTAT_ORIENTATION);
    const double sin_l = sin(FSTAT_LATITUDE), cos_l = cos(FSTAT_LATITUDE);
    const double sin_d = sin(sky.declination), cos_d = cos(sky.declination);
    const double along = s * (1 + sin_l * sin_l) / 2, across = c * sin_l;
    const double tilt = cos_d * cos_l, height = (1 + sin_d * sin_d) / 2;
    return {{cos(sky.ascension) * cos_d, sin(sky.ascension) * cos_d, sin_d},
            sky.ascension,
            search.band_start,
            {0.75 * s * tilt * tilt, sin_d * tilt * s * sin_l, -sin_d * tilt * c, height * along,
             -height * across},
            {0, tilt * c, tilt * s * sin_l, sin_d * across, sin_d * along},
            search.samples,
            search.length};
}

/* Each block leaves its sums of a^2 and b^2 in pattern_sums. */
__global__ void fstat_modulate_kernel(source from, const double *strain, const double *positions,
                                      double *delays, double2 *modulated, double2 *pattern_sums) {
    const unsigned i = blockIdx.x * THREADS + threadIdx.x, count = from.samples;
    double a = 0, b = 0;
    if (i < count) {
        const double delay = from.towards.x * positions[i] + from.towards.y * positions[count + i] +
                             from.towards.z * positions[2 * count + i];
        double sin_h, cos_h;
        double2 shifted;
        sincospi((from.ascension - FSTAT_EARTH_ROTATION * i) * M_1_PI, &sin_h, &cos_h);
        sincospi(-from.band_start * M_1_PI * delay, &shifted.y, &shifted.x);
        a = from.a.at(cos_h, sin_h);
        b = from.b.at(cos_h, sin_h);
        shifted = (i % 2 ? -strain[i] : strain[i]) * shifted;
        delays[i] = delay;
        modulated[i] = a * shifted;
        modulated[from.length + i] = b * shifted;
    }
    const double2 sums = {block_sum(a * a), block_sum(b * b)};
    if (threadIdx.x == 0)
        pattern_sums[blockIdx.x] = sums;
}

/* Finds the factors that bring a and b to unit mean square and undo the transforms' growth. Also
 * moves the Nyquist bin, which counts as a positive frequency, from the bottom to the top. */
__global__ void fstat_gain_kernel(const double2 *pattern_sums, unsigned samples, unsigned length,
                                  double *gains, double2 *widened) {
    double2 sums = {0, 0};
    for (unsigned i = threadIdx.x; i < kg_blocks(samples, THREADS); i += THREADS)
        sums = sums + pattern_sums[i];
    sums = {block_sum(sums.x), block_sum(sums.y)};
    if (threadIdx.x < FSTAT_PATTERNS) {
        double2 *spectrum = widened + threadIdx.x * 2 * length;
        gains[threadIdx.x] = sqrt(samples / (threadIdx.x ? sums.y : sums.x)) / length;
        spectrum[length] = spectrum[0];
        spectrum[0] = {0, 0};
    }
}

void fstat_queue_resampling(kg_run *run, unsigned sky) {
    const fstat &search = search_of(run);
    double2 *pattern_sums = KG_DATA(double2, run, "pattern_sums");
    fstat_modulate_kernel<<<kg_blocks(search.samples, THREADS), THREADS, 0, kg_stream(run)>>>(
        describe_source(search, search.skies[sky]), KG_DATA(double, run, "strain"),
        KG_DATA(double, run, "positions"), KG_DATA(double, run, "delays"),
        KG_DATA(double2, run, "modulated"), pattern_sums);
    fstat_queue_coarse_transform(run);
    fstat_gain_kernel<<<1, THREADS, 0, kg_stream(run)>>>(
        pattern_sums, search.samples, search.length, KG_DATA(double, run, "gains"),
        KG_DATA(double2, run, "widened"));
    fstat_queue_fine_transform(run);
    fstat_queue_interpolation(run);
}
