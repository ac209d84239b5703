/* The cuFFT calls. All are out of place, so that the zeros which pad their inputs are never
 * written again. */
#include "device.cuh"

#include <cufft.h>

struct plans {
    cufftHandle coarse, fine, spectra;
};

static const plans &plans_of(kg_run *run) {
    return *(const plans *)search_of(run).gpu;
}

static void make_plan(kg_run *run, cufftHandle *plan, cufftType type, int length, int out_pitch,
                      int series) {
    KG_CHECK(run, cufftPlanMany(plan, 1, &length, &length, 1, length, &out_pitch, 1, out_pitch,
                                type, series));
    kg_defer(
        run, [](void *made) { cufftDestroy(*(cufftHandle *)made); }, plan);
    KG_CHECK(run, cufftSetStream(*plan, kg_stream(run)));
}

void fstat_prepare(kg_run *run) {
    fstat *search = KG_STATE_OF(fstat, run);
    plans *made = (plans *)kg_alloc(run, 1, sizeof *made);
    const int fine = 2 * search->length, padded = fstat_padded_length(search);
    make_plan(run, &made->coarse, CUFFT_Z2Z, search->length, fine, FSTAT_PATTERNS);
    make_plan(run, &made->fine, CUFFT_Z2Z, fine, fine, FSTAT_PATTERNS);
    make_plan(run, &made->spectra, CUFFT_C2C, padded, padded, FSTAT_PATTERNS * search->batch);
    search->gpu = made;
}

void fstat_queue_coarse_transform(kg_run *run) {
    KG_CHECK(run, cufftExecZ2Z(plans_of(run).coarse, KG_DATA(double2, run, "modulated"),
                               KG_DATA(double2, run, "widened"), CUFFT_FORWARD));
}

void fstat_queue_fine_transform(kg_run *run) {
    KG_CHECK(run, cufftExecZ2Z(plans_of(run).fine, KG_DATA(double2, run, "widened"),
                               KG_DATA(double2, run, "upsampled"), CUFFT_INVERSE));
}

void fstat_queue_spectra(kg_run *run) {
    KG_CHECK(run, cufftExecC2C(plans_of(run).spectra, KG_DATA(float2, run, "steadied"),
                               KG_DATA(float2, run, "spectra"), CUFFT_FORWARD));
}
