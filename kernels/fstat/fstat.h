#ifndef FSTAT_H
#define FSTAT_H

#include <kernelgate.h>

/* Buffers: the detector's "strain" and its "positions" (all x, all y, all z, as light travel time
 * in samples) in; "statistic" out, a row of F values for each sky position and spin-down in turn;
 * the number of candidates "found", and the first of those "candidates", in that same order. */
enum { FSTAT_MOST_SKIES = 64, FSTAT_MOST_SPINDOWNS = 256, FSTAT_MOST_CANDIDATES = 1024 };

/* Of the FFT's length, 128 runs of bins, two at each end are left out. */
enum { FSTAT_RUNS = 124, FSTAT_SKIPPED_RUNS = 2 };

/* Series come in pairs, one for each antenna pattern; a point of a pair is four real numbers. */
enum { FSTAT_PATTERNS = 2, FSTAT_PAIR = 4 };

enum { FSTAT_BLOCK = 256 }; /* threads; the shortest transform is a multiple */

enum fstat_padding { ZERO_PADDING, INTERBINNING };
enum fstat_normalisation { WHITE_NOISE, RUNNING_MEAN };

struct fstat_sky {
    double ascension, declination;
};

struct fstat_candidate {
    double frequency, spindown, declination, ascension, snr;
};

/* Angles are in radians, and time is in samples. */
struct fstat {
    unsigned samples, length, run_length;
    unsigned sky_count, spindown_count;
    unsigned batch; /* spin-downs a transform; divides their count */
    enum fstat_padding padding;
    enum fstat_normalisation normalisation;
    double band_start; /* in radians a sample */
    double scale;      /* of the power, for white noise */
    float threshold;
    struct fstat_sky skies[FSTAT_MOST_SKIES];
    double spindowns[FSTAT_MOST_SPINDOWNS];
    void *gpu; /* what prepare made */
};

#define FSTAT_PI 3.14159265358979323846
#define FSTAT_SAMPLE_SECONDS 0.5
#define FSTAT_EARTH_ROTATION (7.2921151467e-5 * FSTAT_SAMPLE_SECONDS)
/* Virgo. */
#define FSTAT_LATITUDE (43.631413 * FSTAT_PI / 180)
#define FSTAT_ORIENTATION (115.567233 * FSTAT_PI / 180)

static inline unsigned fstat_bins(const struct fstat *search) {
    return FSTAT_RUNS * search->run_length;
}

static inline unsigned fstat_first_bin(const struct fstat *search) {
    return FSTAT_SKIPPED_RUNS * search->run_length;
}

/* Of the transform that gives the spectrum. */
static inline unsigned fstat_padded_length(const struct fstat *search) {
    return search->padding == ZERO_PADDING ? 2 * search->length : search->length;
}

/* signal.c: declares and fills "strain" and "positions", and sets samples and scale. */
KG_EXTERN_C kg_hook fstat_load_strain;

KG_EXTERN_C kg_hook fstat_reference;

/* bare_transforms.c */
KG_EXTERN_C kg_hook fstat_declare_transforms;
KG_EXTERN_C kg_hook fstat_transforms_reference;

KG_EXTERN_C kg_hook fstat_verify_candidates;
KG_EXTERN_C kg_hook fstat_verify_injections;
KG_EXTERN_C kg_hook fstat_verify_noise;

KG_GPU_HOOK(fstat_prepare);
KG_GPU_HOOK(fstat_launch);
KG_GPU_HOOK(fstat_transforms_launch);

#endif
