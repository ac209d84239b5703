#ifndef STEREO_H
#define STEREO_H

#include <kernelgate.h>

/* Buffers: "left" and "right" in, "disparity" out. A volume holds a byte for each pixel and
 * disparity, disparity fastest. */
enum {
    STEREO_CENSUS_REACH_X = 4,
    STEREO_CENSUS_REACH_Y = 3,
    STEREO_CENSUS_BITS = 31,
    STEREO_SUBPIXEL_SCALE = 16,
    STEREO_TEXTURE_SHIFT = 17 /* the disparity of the "shifted" scene */
};

struct stereo {
    int width, height, disparities, paths;
    int small_penalty, large_penalty; /* P1 and P2 */
    float uniqueness;
    bool subpixel, host_buffers;
    int input_bytes, output_bytes; /* a pixel */
    const struct kg_image *truth;  /* four times the left disparity, 0 where unknown */
};

KG_INLINE size_t stereo_pixels(const struct stereo *stereo) {
    return (size_t)stereo->width * stereo->height;
}

/* For images that have either 8 or 16 bits a pixel. */
KG_INLINE int stereo_load(const void *image, int bytes, size_t at) {
    return bytes == 1 ? ((const uint8_t *)image)[at] : ((const uint16_t *)image)[at];
}

KG_INLINE void stereo_store(void *image, int bytes, size_t at, int value) {
    if (bytes == 1)
        ((uint8_t *)image)[at] = value;
    else
        ((uint16_t *)image)[at] = value;
}

KG_EXTERN_C kg_hook stereo_reference;
KG_EXTERN_C kg_hook stereo_verify_shift;
KG_EXTERN_C kg_hook stereo_verify_cones;

KG_GPU_HOOK(stereo_launch);

#ifdef __CUDACC__
/* From "census", through the volume "costs", to a volume for each path in "path_costs". */
void stereo_aggregate(kg_run *run);
/* From "path_costs" to the left and the right map in "winners". */
void stereo_select(kg_run *run);
#endif

#endif
