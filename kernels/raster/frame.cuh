/* What the kernels of one frame share. */
#ifndef RASTER_FRAME_CUH
#define RASTER_FRAME_CUH

#include "raster.h"

struct frame {
    raster_scene scene;
    const float *positions, *normals, *offsets;
    const uint32_t *triangles;
    raster_vertex *projected;
    uint32_t *queue;           /* a count, then the triangles that one thread should not draw */
    unsigned long long *cells; /* "nearest", or "hits" with front faces in the low half */
    uchar4 *image;
    uint32_t reciprocal, shift; /* for dividing by the mesh's triangles */
};

void raster_shade(kg_run *run, const frame &frame);

static __device__ __forceinline__ void find_vertices(const frame &frame, uint32_t triangle,
                                                     uint32_t vertices[3]) {
    uint32_t copy = (uint64_t)triangle * frame.reciprocal >> frame.shift;
    const uint32_t *indices = frame.triangles + 3 * triangle;
    for (int corner = 0; corner < 3; corner++)
        vertices[corner] = copy * frame.scene.mesh_vertices + __ldg(indices + corner);
}

static __device__ __forceinline__ raster_vertex load_vertex(const frame &frame, uint32_t vertex) {
    int4 words = __ldg((const int4 *)&frame.projected[vertex]);
    return {words.x, words.y, __int_as_float(words.z), __int_as_float(words.w)};
}

static __device__ __forceinline__ int pixel_centre(int pixel) {
    return pixel * RASTER_SUBPIXELS + RASTER_SUBPIXELS / 2;
}

/* The edge function opposite a corner: the corner's barycentric weight, times twice the area. */
template <typename Integer>
static __device__ __forceinline__ Integer weight_at(const raster_vertex corners[3], int corner,
                                                    int x, int y) {
    const raster_vertex &from = corners[(corner + 1) % 3], &to = corners[(corner + 2) % 3];
    return (Integer)(x - from.x) * (to.y - from.y) - (Integer)(y - from.y) * (to.x - from.x);
}

#endif
