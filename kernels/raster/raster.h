#ifndef RASTER_H
#define RASTER_H

#include <kernelgate.h>
#include <math.h>
#include <string.h>

/* The scene is a number of copies of a mesh, each with its own vertices and triangles in memory,
 * as distinct meshes would have. Pixel rows run downwards, and front faces are anticlockwise.
 *
 * In:  "positions" and "normals", three floats a vertex; "triangles", three indices each, counted
 *      from the copy's first vertex; "offsets", three floats a copy.
 * Out: "nearest", a fragment key a pixel, and "image". Or, in the hits mode, only "hits": how many
 *      front and back faces cover each pixel. */
enum raster_mode { RASTER_SHADED, RASTER_NORMALS, RASTER_DEPTH, RASTER_HITS };
enum { RASTER_SUBPIXELS = 256, RASTER_LIGHTS = 4 };

#define RASTER_NEAR 0.1F
#define RASTER_AMBIENT 0.1F
#define RASTER_GREY 0.5F
#define RASTER_GUARD_BAND 268435456.0F /* 2^28 subpixels: edge functions then fit 64 bits */

#define RASTER_BACKGROUND UINT64_C(0x7F80000000000000) /* the key of an infinite depth */

struct raster_light {
    float position[3], colour[3]; /* in eye space */
};

struct raster_scene {
    int width, height;
    uint32_t copies, mesh_vertices, mesh_triangles;
    enum raster_mode mode;
    bool grey;
    float rotation[3][3]; /* world to eye; orthonormal, so its own inverse transpose */
    float distance;       /* from the eye to the origin */
    float focal_pixels;
    struct raster_light lights[RASTER_LIGHTS];
};

/* A vertex on the screen, in subpixels. inverse_w is 0 if its triangles are to be dropped. */
struct __attribute__((aligned(16))) raster_vertex {
    int32_t x, y;
    float depth, inverse_w;
};

struct raster_mesh {
    float *positions, *normals;
    uint32_t *triangles;
    size_t vertex_count, triangle_count;
};

/* One differing bit in a vertex or a depth can give a pixel to another triangle, so these two
 * functions fix every rounding, for the host and the device alike. */
KG_INLINE struct raster_vertex raster_project(const struct raster_scene *scene,
                                              const float *position, const float *offset) {
    float x = position[0] + offset[0], y = position[1] + offset[1], z = position[2] + offset[2];
    float eye[3];
    for (int axis = 0; axis < 3; axis++) {
        const float *row = scene->rotation[axis];
        eye[axis] =
            fmaf(row[0], x, fmaf(row[1], y, fmaf(row[2], z, axis == 2 ? -scene->distance : 0)));
    }
    struct raster_vertex vertex = {0, 0, 0, 0};
    if (-eye[2] < RASTER_NEAR)
        return vertex;
    float inverse_w = 1 / -eye[2], scale = scene->focal_pixels * RASTER_SUBPIXELS * inverse_w;
    float across = fmaf(eye[0], scale, 0.5F * RASTER_SUBPIXELS * (float)scene->width);
    float down = fmaf(-eye[1], scale, 0.5F * RASTER_SUBPIXELS * (float)scene->height);
    if (fabsf(across) > RASTER_GUARD_BAND || fabsf(down) > RASTER_GUARD_BAND)
        return vertex;
    vertex.x = (int32_t)rintf(across);
    vertex.y = (int32_t)rintf(down);
    vertex.depth = fmaf(-RASTER_NEAR, inverse_w, 1);
    vertex.inverse_w = inverse_w;
    return vertex;
}

/* Depth bits above the triangle's number: the least key is the nearest, and then the first. The
 * weights are the edge functions opposite the second and third corners. */
KG_INLINE uint64_t raster_key(const struct raster_vertex corners[3], float weight_1, float weight_2,
                              float inverse_area, uint32_t triangle) {
    float slope_1 = (corners[1].depth - corners[0].depth) * inverse_area;
    float slope_2 = (corners[2].depth - corners[0].depth) * inverse_area;
    float depth = fabsf(fmaf(weight_1, slope_1, fmaf(weight_2, slope_2, corners[0].depth)));
    uint32_t bits;
    memcpy(&bits, &depth, sizeof bits);
    return (uint64_t)bits << 32 | triangle;
}

/* Meshes have no normals until raster_add_normals, and live until the case ends. */
KG_EXTERN_C struct raster_mesh raster_new_mesh(kg_run *run, size_t vertices, size_t triangles);
KG_EXTERN_C struct raster_mesh raster_knot(kg_run *run);
/* Reads the parameter "file", which must be set. */
KG_EXTERN_C struct raster_mesh raster_read_obj(kg_run *run);
/* Centres the mesh and scales it to this radius. */
KG_EXTERN_C void raster_fit(struct raster_mesh *mesh, double radius);
KG_EXTERN_C void raster_add_normals(kg_run *run, struct raster_mesh *mesh);

/* The first fills the state, a raster_scene, from the parameters; the second completes it. */
KG_EXTERN_C struct raster_scene *raster_set_view(kg_run *run);
KG_EXTERN_C void raster_declare(kg_run *run, struct raster_mesh *mesh);

KG_EXTERN_C kg_hook raster_reference;
/* The reference's depth test alone, on these triangles in place of the case's. */
KG_EXTERN_C void raster_find_nearest(kg_run *run, const uint32_t *triangles, uint64_t *nearest);

KG_EXTERN_C kg_hook raster_setup_rectangle;
KG_EXTERN_C kg_hook raster_verify_rectangle_hits;
KG_EXTERN_C kg_hook raster_verify_rectangle_shades;
KG_EXTERN_C kg_hook raster_verify_closed;
KG_EXTERN_C kg_hook raster_verify_any_order;

KG_GPU_HOOK(raster_plain_launch);
KG_GPU_HOOK(raster_binned_launch);

#endif
