#ifndef VOLUME_H
#define VOLUME_H

#include <kernelgate.h>
#include <math.h>

/* A render reads "voxels", bytes with x fastest, and writes "image" and the total of "samples".
 * A lookup reads "coordinates" and writes four floats for each to "colours". */
enum { VOLUME_ENTRIES = 1024, VOLUME_SHININESS = 30 };

#define VOLUME_STEP 0.4330127F /* voxels: a quarter of one's diagonal */
#define VOLUME_FLAT 1e-3F      /* a gradient no longer than this has no direction */
#define VOLUME_OPAQUE 0.95F    /* a ray stops beyond this */
#define VOLUME_DIFFUSE 0.8F
#define VOLUME_SPECULAR 0.2F

struct volume_table {
    float entries[VOLUME_ENTRIES][4]; /* RGBA */
};

/* In voxels, with the volume's corner at the origin. */
struct volume_view {
    int width, height, sides[3];
    float eye[3];
    float corner[3], right[3], down[3]; /* the way to the first pixel, and from one to the next */
};

struct volume_state {
    struct volume_view view;
    struct volume_table table; /* before any edit */
    int lanes;                 /* threads that share a ray */
};

struct volume_ray {
    float start[3], direction[3];
    int samples; /* from entry to exit */
};

/* One differing bit here can add a whole sample at the exit, so this function fixes every
 * rounding, for the host and the device alike. */
KG_INLINE struct volume_ray volume_ray_of(const struct volume_view *view, int x, int y) {
    struct volume_ray ray = {{0, 0, 0}, {0, 0, 0}, 0};
    float way[3], squared = 0, entry = 0, exit = INFINITY;
    for (int axis = 0; axis < 3; axis++) {
        way[axis] =
            fmaf((float)x, view->right[axis], fmaf((float)y, view->down[axis], view->corner[axis]));
        squared = fmaf(way[axis], way[axis], squared);
    }
    for (int axis = 0; axis < 3; axis++) {
        ray.direction[axis] = way[axis] / sqrtf(squared);
        float to_low = -view->eye[axis] / ray.direction[axis];
        float to_high = ((float)view->sides[axis] - view->eye[axis]) / ray.direction[axis];
        entry = fmaxf(entry, fminf(to_low, to_high));
        exit = fminf(exit, fmaxf(to_low, to_high));
    }
    if (entry >= exit)
        return ray;
    for (int axis = 0; axis < 3; axis++)
        ray.start[axis] = fmaf(entry, ray.direction[axis], view->eye[axis]);
    ray.samples = (int)ceilf((exit - entry) / VOLUME_STEP);
    return ray;
}

KG_EXTERN_C void volume_fill_table(struct volume_table *table, double peak_opacity);
/* The colour edit: new RGB, the same alpha. */
KG_EXTERN_C void volume_edit_table(struct volume_table *table);

/* Declare the buffers, and leave the input for the caller to fill. */
KG_EXTERN_C void volume_declare_lookup(kg_run *run);
KG_EXTERN_C void volume_declare_render(kg_run *run);
KG_EXTERN_C void volume_declare_image(kg_run *run, const char *name);
KG_EXTERN_C kg_hook volume_setup_render;

KG_EXTERN_C kg_hook volume_lookup_reference;
KG_EXTERN_C kg_hook volume_edit_reference;
KG_EXTERN_C kg_hook volume_render_reference;
KG_EXTERN_C kg_hook volume_render_edit_render_reference;

KG_EXTERN_C kg_hook volume_setup_centres;
KG_EXTERN_C kg_hook volume_setup_uniform;
KG_EXTERN_C kg_hook volume_setup_ramp;
KG_EXTERN_C kg_hook volume_setup_two_images;
KG_EXTERN_C kg_hook volume_verify_centres;
KG_EXTERN_C kg_hook volume_verify_uniform;
KG_EXTERN_C kg_hook volume_verify_ramp;
KG_EXTERN_C kg_hook volume_verify_same_alpha;

KG_GPU_HOOK(volume_table_prepare);
KG_GPU_HOOK(volume_render_prepare);
KG_GPU_HOOK(volume_undo_edit);
KG_GPU_HOOK(volume_lookup_launch);
KG_GPU_HOOK(volume_edit_launch);
KG_GPU_HOOK(volume_render_launch);
KG_GPU_HOOK(volume_render_edit_render_launch);

#endif
