/* The FP32 work for a spin-down: remove it, transform both series, and normalise their power.
 * Memory bounds the passes around the transforms, so they write no padding, and take a batch of
 * spin-downs for each read of the resampled series. */
#include "device.cuh"

__global__ void fstat_spindown_kernel(const __grid_constant__ fstat search, unsigned first,
                                      unsigned padded, const float2 *resampled,
                                      const double *delays, float2 *steadied) {
    const unsigned i = blockIdx.x * THREADS + threadIdx.x;
    if (i >= search.samples)
        return;
    const float2 a = resampled[i], b = resampled[search.samples + i];
    const double turns_per_spindown = -0.5 * M_1_PI * i * (i + 2 * delays[i]);
    for (unsigned n = 0; n < search.batch; n++, steadied += FSTAT_PATTERNS * padded) {
        /* The phase reaches hundreds of radians, so whole turns come off in FP64. */
        const double turns = turns_per_spindown * search.spindowns[first + n];
        float2 factor;
        sincospif(2 * (float)(turns - rint(turns)), &factor.y, &factor.x);
        steadied[i] = cuCmulf(a, factor);
        steadied[padded + i] = cuCmulf(b, factor);
    }
}

template <fstat_padding PADDING> static __device__ float power(const float2 *spectrum, unsigned k) {
    float2 value = spectrum[PADDING == ZERO_PADDING ? k : k / 2];
    if (PADDING == ZERO_PADDING || k % 2 == 0)
        return value.x * value.x + value.y * value.y;
    value = cuCsubf(value, spectrum[k / 2 + 1]);
    return 0.5f * (value.x * value.x + value.y * value.y);
}

/* Calls use(k, load(k)) for the thread's bins of a run, with several loads in flight at once. */
template <typename Load, typename Use>
static __device__ void for_own_bins(unsigned length, Load load, Use use) {
    enum { AHEAD = 8 };
    for (unsigned first = threadIdx.x; first < length; first += AHEAD * THREADS) {
        float loaded[AHEAD];
#pragma unroll
        for (unsigned i = 0; i < AHEAD; i++)
            loaded[i] = load(min(first + i * THREADS, length - 1));
#pragma unroll
        for (unsigned i = 0; i < AHEAD; i++)
            if (first + i * THREADS < length)
                use(first + i * THREADS, loaded[i]);
    }
}

/* A block a run of bins. It notes in `peaks` whether any reaches the threshold. */
template <fstat_padding PADDING>
__global__ void __launch_bounds__(THREADS, 4)
    fstat_statistic_kernel(const __grid_constant__ fstat search, unsigned padded,
                           const float2 *__restrict__ spectra, float *__restrict__ statistic,
                           uint32_t *peaks) {
    const unsigned length = search.run_length, row = blockIdx.x / FSTAT_RUNS;
    const unsigned first = (FSTAT_SKIPPED_RUNS + blockIdx.x % FSTAT_RUNS) * length;
    const float2 *a = spectra + row * FSTAT_PATTERNS * padded, *b = a + padded;
    auto both = [&](unsigned k) {
        return power<PADDING>(a, first + k) + power<PADDING>(b, first + k);
    };
    float scale = search.scale, highest = 0;
    if (search.normalisation == RUNNING_MEAN) {
        float sum = 0;
        for_own_bins(length, both, [&](unsigned, float value) { sum += value; });
        scale = 2 * length / block_sum(sum);
    }
    for_own_bins(length, both, [&](unsigned k, float value) {
        statistic[blockIdx.x * length + k] = scale * value;
        highest = fmaxf(highest, scale * value);
    });
    const bool is_loud = __syncthreads_or(highest >= search.threshold);
    if (threadIdx.x == 0)
        peaks[blockIdx.x] = is_loud;
}

static void try_spindowns(kg_run *run, unsigned sky, unsigned first) {
    const fstat &search = search_of(run);
    const unsigned padded = fstat_padded_length(&search);
    const size_t row = sky * search.spindown_count + first;
    const auto statistic_kernel = search.padding == ZERO_PADDING
                                      ? fstat_statistic_kernel<ZERO_PADDING>
                                      : fstat_statistic_kernel<INTERBINNING>;
    fstat_spindown_kernel<<<kg_blocks(search.samples, THREADS), THREADS, 0, kg_stream(run)>>>(
        search, first, padded, KG_DATA(float2, run, "resampled"), KG_DATA(double, run, "delays"),
        KG_DATA(float2, run, "steadied"));
    fstat_queue_spectra(run);
    statistic_kernel<<<search.batch * FSTAT_RUNS, THREADS, 0, kg_stream(run)>>>(
        search, padded, KG_DATA(float2, run, "spectra"),
        KG_DATA(float, run, "statistic") + row * fstat_bins(&search),
        KG_DATA(uint32_t, run, "peaks") + row * FSTAT_RUNS);
}

void fstat_launch(kg_run *run) {
    const fstat &search = search_of(run);
    for (unsigned sky = 0; sky < search.sky_count; sky++) {
        kg_phase(run, "resample");
        fstat_queue_resampling(run, sky);
        kg_phase(run, "spin-downs");
        for (unsigned first = 0; first < search.spindown_count; first += search.batch)
            try_spindowns(run, sky, first);
    }
    kg_phase(run, "candidates");
    fstat_queue_candidates(run);
}
