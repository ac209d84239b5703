#include "volume.h"

/* The two texels around a coordinate, whose centres lie at halves, and the second one's weight. */
struct span {
    int first, second;
    float weight;
};

static int clamp(int index, int count) {
    return index < 0 ? 0 : index >= count ? count - 1 : index;
}

static inline struct span span_at(float coordinate, int count) {
    int first = (int)(coordinate - 0.5F) - (coordinate < 0.5F); /* the floor, without a call */
    return (struct span){clamp(first, count), clamp(first + 1, count),
                         coordinate - 0.5F - (float)first};
}

static float blend(float first, float second, float weight) {
    return first + weight * (second - first);
}

static void look_up(const struct volume_table *table, float coordinate, float colour[4]) {
    struct span span = span_at(coordinate * VOLUME_ENTRIES, VOLUME_ENTRIES);
    for (int channel = 0; channel < 4; channel++)
        colour[channel] = blend(table->entries[span.first][channel],
                                table->entries[span.second][channel], span.weight);
}

static void look_up_all(kg_run *run, const struct volume_table *table) {
    const float *coordinates = kg_data(run, "coordinates");
    float *colours = kg_data(run, "colours");
    for (size_t i = 0, count = kg_count(run, "coordinates"); i < count; i++)
        look_up(table, coordinates[i], colours + 4 * i);
}

struct render {
    const struct volume_view *view;
    const struct volume_table *table;
    const uint8_t *voxels;
    uint8_t *image;
    uint64_t samples;
};

static inline float along_row(const struct render *render, struct span x, size_t y, size_t z) {
    const uint8_t *row = render->voxels + (z * render->view->sides[1] + y) * render->view->sides[0];
    return blend(row[x.first], row[x.second], x.weight);
}

static inline float trilinear(const struct render *render, struct span x, struct span y,
                              struct span z) {
    float near = blend(along_row(render, x, y.first, z.first),
                       along_row(render, x, y.second, z.first), y.weight);
    float far = blend(along_row(render, x, y.first, z.second),
                      along_row(render, x, y.second, z.second), y.weight);
    return blend(near, far, z.weight) * (1.0F / UINT8_MAX);
}

/* The lit colour and the opacity of a ray's sample. */
static void sample(const struct render *render, const struct volume_ray *ray, int step,
                   float colour[4]) {
    struct span before[3], at[3], after[3];
    for (int axis = 0; axis < 3; axis++) {
        float place = ray->start[axis] + (float)step * VOLUME_STEP * ray->direction[axis];
        before[axis] = span_at(place - 1, render->view->sides[axis]);
        at[axis] = span_at(place, render->view->sides[axis]);
        after[axis] = span_at(place + 1, render->view->sides[axis]);
    }
    float x =
        trilinear(render, after[0], at[1], at[2]) - trilinear(render, before[0], at[1], at[2]);
    float y =
        trilinear(render, at[0], after[1], at[2]) - trilinear(render, at[0], before[1], at[2]);
    float z =
        trilinear(render, at[0], at[1], after[2]) - trilinear(render, at[0], at[1], before[2]);
    float length = sqrtf(x * x + y * y + z * z), facing = 1, shine = 0;
    if (length > VOLUME_FLAT) {
        facing =
            fabsf(x * ray->direction[0] + y * ray->direction[1] + z * ray->direction[2]) / length;
        shine = (float)__builtin_powi(facing, VOLUME_SHININESS);
    }
    look_up(render->table, trilinear(render, at[0], at[1], at[2]), colour);
    for (int channel = 0; channel < 3; channel++)
        colour[channel] =
            colour[3] * (VOLUME_DIFFUSE * facing * colour[channel] + VOLUME_SPECULAR * shine);
}

/* Returns the samples taken. */
static int cast_ray(const struct render *render, int x, int y, uint8_t pixel[4]) {
    struct volume_ray ray = volume_ray_of(render->view, x, y);
    float light[4] = {0}, colour[4];
    int step = 0;
    for (; step < ray.samples && light[3] <= VOLUME_OPAQUE; step++) {
        sample(render, &ray, step, colour);
        for (int channel = 0; channel < 4; channel++)
            light[channel] += (1 - light[3]) * colour[channel];
    }
    for (int channel = 0; channel < 4; channel++)
        pixel[channel] = UINT8_MAX * fminf(light[channel], 1);
    return step;
}

static void cast_rays(void *data, size_t begin, size_t end) {
    struct render *render = data;
    uint64_t samples = 0;
    for (size_t pixel = begin; pixel < end; pixel++)
        samples += cast_ray(render, pixel % render->view->width, pixel / render->view->width,
                            render->image + 4 * pixel);
    __atomic_fetch_add(&render->samples, samples, __ATOMIC_RELAXED);
}

static void render_into(kg_run *run, const char *image, const struct volume_table *table) {
    struct render render = {&KG_STATE_OF(struct volume_state, run)->view, table,
                            kg_data(run, "voxels"), kg_data(run, image), 0};
    kg_parallel_for(run, kg_count(run, image) / 4, cast_rays, &render);
    *KG_DATA(uint64_t, run, "samples") = render.samples;
}

void volume_lookup_reference(kg_run *run) {
    look_up_all(run, &KG_STATE_OF(struct volume_state, run)->table);
}

void volume_edit_reference(kg_run *run) {
    struct volume_table table = KG_STATE_OF(struct volume_state, run)->table;
    volume_edit_table(&table);
    look_up_all(run, &table);
}

void volume_render_reference(kg_run *run) {
    render_into(run, "image", &KG_STATE_OF(struct volume_state, run)->table);
}

void volume_render_edit_render_reference(kg_run *run) {
    struct volume_table table = KG_STATE_OF(struct volume_state, run)->table;
    render_into(run, "image", &table);
    volume_edit_table(&table);
    render_into(run, "edited_image", &table);
}
