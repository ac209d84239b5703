/* Fits and evaluates the natural cubic spline in one read of the series, which bounds it. As a sum
 * of B-splines, the spline has coefficients that a decaying filter gives from nearby points alone,
 * so each block solves its own stretch in shared memory. */
#include "device.cuh"

/* The filter falls by this ratio a tap, so after TAPS it is below what FP32 keeps of the result. */
#define SPLINE_RATIO (-0.26794919243112270647) /* sqrt(3) - 2 */

enum {
    TAPS = 13,
    SPLINE_THREADS = 128,
    RUN = 9, /* points a thread; odd, so that threads use different banks */
    POINTS = SPLINE_THREADS * RUN,
    /* Two points a sample, and some spare for the B-spline's width and the detector's motion. */
    BLOCK_SAMPLES = POINTS / 2 - 4
};

/* The spectrum was moved up by a quarter of its length, which turned point n by n right angles.
 * Reflecting the series through its first point makes the spline natural there. The far end is
 * beyond the data, and never evaluated. */
static __device__ double2 point(const double2 *series, int count, int n) {
    const int at = min(abs(n), count - 1);
    const double2 turned = __ldg(series + at);
    const double2 value = (at & 2 ? -1 : 1) * (at & 1 ? double2{turned.y, -turned.x} : turned);
    return n < 0 ? 2 * __ldg(series) + -1 * value : value;
}

/* Replaces each thread's run of points by their coefficients, divided by sqrt(3). */
static __device__ void filter(double2 *points) {
    double2 *y = points + threadIdx.x * RUN, sums[RUN], left = {0, 0}, right = {0, 0};
#pragma unroll
    for (int i = -TAPS; i < RUN; i++) {
        left = y[i] + SPLINE_RATIO * left;
        if (i >= 0)
            sums[i] = left;
    }
#pragma unroll
    for (int i = RUN + TAPS - 1; i >= 0; i--) {
        if (i < RUN)
            sums[i] = sums[i] + SPLINE_RATIO * right;
        right = y[i] + SPLINE_RATIO * right;
    }
    __syncthreads();
#pragma unroll
    for (int i = 0; i < RUN; i++)
        y[i] = sums[i];
}

static __device__ double2 spline_at(const double2 *coefficients, double x) {
    const double u = x - floor(x), v = 1 - u, sixth = 1.0 / 6;
    const double2 *c = coefficients + (int)x;
    return sixth * v * v * v * c[-1] + (4 * sixth + u * u * (0.5 * u - 1)) * c[0] +
           (4 * sixth + v * v * (0.5 * v - 1)) * c[1] + sixth * u * u * u * c[2];
}

__global__ void __launch_bounds__(SPLINE_THREADS)
    fstat_spline_kernel(const double2 *upsampled, int count, const double *__restrict__ delays,
                        unsigned samples, const double *gains, float2 *__restrict__ resampled) {
    __shared__ double2 window[TAPS + POINTS + TAPS];
    auto position = [&](unsigned i) { return 2 * (i - delays[i] + delays[0]); };
    const unsigned first = blockIdx.x * BLOCK_SAMPLES, end = min(first + BLOCK_SAMPLES, samples);
    const int origin = (int)position(first) - 1;
    double2 loaded[RUN + 1];
#pragma unroll
    for (int i = 0; i <= RUN; i++)
        loaded[i] =
            point(upsampled + blockIdx.y * count, count,
                  origin - TAPS + (int)min(i * SPLINE_THREADS + threadIdx.x, POINTS + 2U * TAPS));
#pragma unroll
    for (int i = 0; i <= RUN; i++)
        if (i * SPLINE_THREADS + threadIdx.x < KG_COUNT(window))
            window[i * SPLINE_THREADS + threadIdx.x] = loaded[i];
    __syncthreads();
    filter(window + TAPS);
    __syncthreads();
    const double gain = sqrt(3.0) * gains[blockIdx.y];
    for (unsigned i = first + threadIdx.x; i < end; i += SPLINE_THREADS) {
        const double2 value = gain * spline_at(window + TAPS, position(i) - origin);
        resampled[blockIdx.y * samples + i] = {(float)value.x, (float)value.y};
    }
}

void fstat_queue_interpolation(kg_run *run) {
    const fstat &search = search_of(run);
    const dim3 grid(kg_blocks(search.samples, BLOCK_SAMPLES), FSTAT_PATTERNS);
    fstat_spline_kernel<<<grid, SPLINE_THREADS, 0, kg_stream(run)>>>(
        KG_DATA(double2, run, "upsampled"), 2 * search.length, KG_DATA(double, run, "delays"),
        search.samples, KG_DATA(double, run, "gains"), KG_DATA(float2, run, "resampled"));
}
