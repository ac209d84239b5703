/* The peer: the search's cuFFT calls, with nothing between them. */
#include "device.cuh"

void fstat_transforms_launch(kg_run *run) {
    const fstat &search = search_of(run);
    for (unsigned sky = 0; sky < search.sky_count; sky++) {
        fstat_queue_coarse_transform(run);
        fstat_queue_fine_transform(run);
        for (unsigned first = 0; first < search.spindown_count; first += search.batch)
            fstat_queue_spectra(run);
    }
}
