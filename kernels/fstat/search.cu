/* The FP32 work for a spin-down: remove it, transform both series, and normalise their power.
 * The transforms and the passes around them are bound by memory. */
#include "device.cuh"

__global__ void fstat_spindown_kernel(const float2 *resampled, const double *delays,
                                      unsigned samples, double spindown, unsigned padded,
                                      float2 *series) {
    const unsigned i = blockIdx.x * THREADS + threadIdx.x;
    float2 result = {0, 0};
    if (i < samples) {
        /* The phase reaches hundreds of radians, so whole turns come off in FP64. */
        const double turns = -0.5 * M_1_PI * spindown * i * (i + 2 * delays[i]);
        float2 factor;
        sincospif(2 * (float)(turns - rint(turns)), &factor.y, &factor.x);
        result = cuCmulf(resampled[blockIdx.y * samples + i], factor);
    }
    series[blockIdx.y * padded + i] = result;
}

static __device__ float power(const float2 *spectrum, unsigned k, fstat_padding padding) {
    float2 value = spectrum[padding == ZERO_PADDING ? k : k / 2];
    if (padding == ZERO_PADDING || k % 2 == 0)
        return value.x * value.x + value.y * value.y;
    value = cuCsubf(value, spectrum[k / 2 + 1]);
    return 0.5f * (value.x * value.x + value.y * value.y);
}

/* A block a run of bins. */
__global__ void fstat_statistic_kernel(const float2 *spectra, unsigned padded, unsigned run_length,
                                       fstat_padding padding, fstat_normalisation normalisation,
                                       float scale, float *statistic) {
    const unsigned first = (FSTAT_SKIPPED_RUNS + blockIdx.x) * run_length;
    float *f = statistic + blockIdx.x * run_length, sum = 0;
    for (unsigned k = threadIdx.x; k < run_length; k += THREADS) {
        f[k] = power(spectra, first + k, padding) + power(spectra + padded, first + k, padding);
        sum += f[k];
    }
    if (normalisation == RUNNING_MEAN)
        scale = 2 * run_length / block_sum(sum);
    for (unsigned k = threadIdx.x; k < run_length; k += THREADS)
        f[k] *= scale;
}

static void try_spindown(kg_run *run, double spindown, float *statistic) {
    const fstat &search = search_of(run);
    const unsigned padded = fstat_padded_length(&search);
    float2 *spectra = KG_DATA(float2, run, "spectra");
    fstat_spindown_kernel<<<dim3(padded / THREADS, 2), THREADS, 0, kg_stream(run)>>>(
        KG_DATA(float2, run, "resampled"), KG_DATA(double, run, "delays"), search.samples, spindown,
        padded, spectra);
    KG_CHECK(run, cufftExecC2C(plans_of(run).spectrum, spectra, spectra, CUFFT_FORWARD));
    fstat_statistic_kernel<<<FSTAT_RUNS, THREADS, 0, kg_stream(run)>>>(
        spectra, padded, search.run_length, search.padding, search.normalisation, search.scale,
        statistic);
}

static void make_plan(kg_run *run, cufftHandle *plan, unsigned length, cufftType type) {
    KG_CHECK(run, cufftPlan1d(plan, length, type, 2));
    kg_defer(
        run, [](void *made) { cufftDestroy(*(cufftHandle *)made); }, plan);
    KG_CHECK(run, cufftSetStream(*plan, kg_stream(run)));
}

void fstat_prepare(kg_run *run) {
    fstat *search = KG_STATE_OF(fstat, run);
    plans *made = (plans *)kg_alloc(run, 1, sizeof *made);
    make_plan(run, &made->coarse, search->length, CUFFT_Z2Z);
    make_plan(run, &made->fine, 2 * search->length, CUFFT_Z2Z);
    make_plan(run, &made->spectrum, fstat_padded_length(search), CUFFT_C2C);
    search->gpu = made;
}

void fstat_launch(kg_run *run) {
    const fstat &search = search_of(run);
    float *statistic = KG_DATA(float, run, "statistic");
    for (unsigned sky = 0; sky < search.sky_count; sky++) {
        kg_phase(run, "resample");
        fstat_queue_resampling(run, sky);
        kg_phase(run, "spin-downs");
        for (unsigned i = 0; i < search.spindown_count; i++, statistic += fstat_bins(&search))
            try_spindown(run, search.spindowns[i], statistic);
    }
    kg_phase(run, "candidates");
    fstat_queue_candidates(run);
}
