#ifndef HISTOGRAM_H
#define HISTOGRAM_H

#include <kernelgate.h>

/* Buffers: "bytes" in, "counts" out. Their lengths are the whole problem. */
enum { HISTOGRAM_VALUES = 256 };

KG_EXTERN_C kg_hook histogram_reference;

KG_GPU_HOOK(histogram_warp_launch);
KG_GPU_HOOK(histogram_lane_launch);
KG_GPU_HOOK(histogram_cub_prepare);
KG_GPU_HOOK(histogram_cub_launch);

#endif
