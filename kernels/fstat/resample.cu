/* The FP64 work for a sky position: modulate, upsample twofold by FFT, fit a spline and evaluate it
 * at the barycentre's times. Every step is a pass over 16 or 32 MB, so memory bounds it. */
#include "device.cuh"

/* The spline's equations have an inverse that falls by this ratio from each diagonal to the next,
 * so after TAPS it is below what FP32 keeps of the result. */
#define SPLINE_RATIO (-0.26794919243112270647) /* sqrt(3) - 2 */
enum { TAPS = 13 };

static __device__ double2 operator+(double2 a, double2 b) {
    return {a.x + b.x, a.y + b.y};
}

static __device__ double2 operator*(double scale, double2 a) {
    return {scale * a.x, scale * a.y};
}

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
    double2 shifted = {0, 0};
    if (i < count) {
        const double delay = from.towards.x * positions[i] + from.towards.y * positions[count + i] +
                             from.towards.z * positions[2 * count + i];
        double sin_h, cos_h;
        sincospi((from.ascension - FSTAT_EARTH_ROTATION * i) * M_1_PI, &sin_h, &cos_h);
        sincospi(-from.band_start * M_1_PI * delay, &shifted.y, &shifted.x);
        a = from.a.at(cos_h, sin_h);
        b = from.b.at(cos_h, sin_h);
        shifted = strain[i] * shifted;
        delays[i] = delay;
    }
    modulated[i] = a * shifted;
    modulated[from.length + i] = b * shifted;
    const double2 sums = {block_sum(a * a), block_sum(b * b)};
    if (threadIdx.x == 0)
        pattern_sums[blockIdx.x] = sums;
}

/* The factors that bring a and b to unit mean square. */
__global__ void fstat_gain_kernel(const double2 *pattern_sums, unsigned blocks, unsigned samples,
                                  double *gains) {
    double2 sums = {0, 0};
    for (unsigned i = threadIdx.x; i < blocks; i += THREADS)
        sums = sums + pattern_sums[i];
    sums = {block_sum(sums.x), block_sum(sums.y)};
    if (threadIdx.x < 2)
        gains[threadIdx.x] = sqrt(samples / (threadIdx.x ? sums.y : sums.x));
}

/* Inserts `length` zeros after the spectrum's middle. */
__global__ void fstat_widen_kernel(const double2 *spectra, unsigned length, double2 *widened) {
    const unsigned k = blockIdx.x * THREADS + threadIdx.x;
    const bool kept = k <= length / 2 || k > length + length / 2;
    widened[blockIdx.y * 2 * length + k] =
        (kept ? 1.0 / length : 0.0) * spectra[blockIdx.y * length + k % length];
}

/* Reflecting the series through its first point makes the spline natural there. The far end is
 * beyond the data, and never evaluated. */
__global__ void fstat_spline_kernel(const double2 *series, int count, double2 *curvatures) {
    const int k = blockIdx.x * THREADS + threadIdx.x;
    const double2 *y = series + blockIdx.y * count;
    auto at = [&](int i) { return i < 0 ? 2 * y[0] + -1 * y[-i] : y[min(i, count - 1)]; };
    double2 sum = {0, 0};
    for (int tap = TAPS; tap > 0; tap--)
        sum = SPLINE_RATIO * (sum + at(k - tap) + at(k + tap));
    curvatures[blockIdx.y * count + k] = 6 * y[k] + -6 * sqrt(3.0) * (sum + y[k]);
}

__global__ void fstat_evaluate_kernel(const double2 *series, const double2 *curvatures,
                                      unsigned count, const double *delays, unsigned samples,
                                      const double *gains, float2 *resampled) {
    const unsigned i = blockIdx.x * THREADS + threadIdx.x;
    if (i >= samples)
        return;
    const double x = 2 * (i - delays[i] + delays[0]), u = x - floor(x), v = 1 - u;
    const unsigned k = blockIdx.y * count + (unsigned)x;
    const double2 value = gains[blockIdx.y] *
                          (v * series[k] + u * series[k + 1] + (v * v * v - v) / 6 * curvatures[k] +
                           (u * u * u - u) / 6 * curvatures[k + 1]);
    resampled[blockIdx.y * samples + i] = {(float)value.x, (float)value.y};
}

void fstat_queue_resampling(kg_run *run, unsigned sky) {
    const fstat &search = search_of(run);
    const cudaStream_t stream = kg_stream(run);
    const unsigned blocks = search.length / THREADS, fine = 2 * search.length;
    double *delays = KG_DATA(double, run, "delays"), *gains = KG_DATA(double, run, "gains");
    double2 *modulated = KG_DATA(double2, run, "modulated");
    double2 *upsampled = KG_DATA(double2, run, "upsampled");
    double2 *curvatures = KG_DATA(double2, run, "curvatures");
    double2 *pattern_sums = KG_DATA(double2, run, "pattern_sums");

    fstat_modulate_kernel<<<blocks, THREADS, 0, stream>>>(
        describe_source(search, search.skies[sky]), KG_DATA(double, run, "strain"),
        KG_DATA(double, run, "positions"), delays, modulated, pattern_sums);
    fstat_gain_kernel<<<1, THREADS, 0, stream>>>(pattern_sums, blocks, search.samples, gains);
    KG_CHECK(run, cufftExecZ2Z(plans_of(run).coarse, modulated, modulated, CUFFT_FORWARD));
    fstat_widen_kernel<<<dim3(2 * blocks, 2), THREADS, 0, stream>>>(modulated, search.length,
                                                                    upsampled);
    KG_CHECK(run, cufftExecZ2Z(plans_of(run).fine, upsampled, upsampled, CUFFT_INVERSE));
    fstat_spline_kernel<<<dim3(2 * blocks, 2), THREADS, 0, stream>>>(upsampled, fine, curvatures);
    fstat_evaluate_kernel<<<dim3(kg_blocks(search.samples, THREADS), 2), THREADS, 0, stream>>>(
        upsampled, curvatures, fine, delays, search.samples, gains,
        KG_DATA(float2, run, "resampled"));
}
