#ifndef SOBEL_H
#define SOBEL_H

#include <kernelgate.h>

enum sobel_kernel { SOBEL_DIRECT, SOBEL_TILED, SOBEL_BYTES };
enum { SOBEL_EDGE = 255, SOBEL_VECTOR = 16 };

/* Buffers: "image" in, "edges" out. Pixels are 32-bit, or 8-bit in rows padded to whole vectors. */
struct sobel {
    enum sobel_kernel kernel;
    int width, height, pitch, threshold;
};

static inline int sobel_get(const struct sobel *sobel, const void *pixels, int x, int y) {
    int at = y * sobel->pitch + x;
    return sobel->kernel == SOBEL_BYTES ? ((const uint8_t *)pixels)[at]
                                        : ((const int32_t *)pixels)[at];
}

static inline void sobel_set(const struct sobel *sobel, void *pixels, int x, int y, int value) {
    int at = y * sobel->pitch + x;
    if (sobel->kernel == SOBEL_BYTES)
        ((uint8_t *)pixels)[at] = value;
    else
        ((int32_t *)pixels)[at] = value;
}

KG_EXTERN_C const struct sobel *sobel_declare(kg_run *run, size_t width, size_t height,
                                              enum kg_memory memory);
KG_EXTERN_C kg_hook sobel_reference;

KG_EXTERN_C kg_hook sobel_constant_setup;
KG_EXTERN_C kg_hook sobel_constant_verify;
KG_EXTERN_C kg_hook sobel_steps_setup;
KG_EXTERN_C kg_hook sobel_steps_verify;
KG_EXTERN_C kg_hook sobel_ramp_setup;
KG_EXTERN_C kg_hook sobel_ramp_verify;
KG_EXTERN_C kg_hook sobel_transpose_setup;
KG_EXTERN_C kg_hook sobel_transpose_verify;
KG_EXTERN_C kg_hook sobel_cones_verify;

KG_EXTERN_C void sobel_queue_bytes(kg_run *run, const uint8_t *image, uint8_t *edges);

KG_GPU_HOOK(sobel_launch);
KG_GPU_HOOK(sobel_transfers_launch);
KG_GPU_HOOK(sobel_npp_prepare);
KG_GPU_HOOK(sobel_npp_launch);

#endif
