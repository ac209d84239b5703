#include "raster.h"

struct frame {
    const struct raster_scene *scene;
    const float *positions, *normals, *offsets;
    const uint32_t *triangles;
    struct raster_vertex *projected;
    uint64_t *nearest;
    uint32_t *hits;
    uint8_t *image;
};

static struct frame projected_frame(kg_run *run, const uint32_t *triangles) {
    const struct raster_scene *scene = kg_state(run);
    struct frame frame = {.scene = scene,
                          .positions = kg_data(run, "positions"),
                          .normals = kg_data(run, "normals"),
                          .offsets = kg_data(run, "offsets"),
                          .triangles = triangles,
                          .projected = kg_data(run, "projected")};
    for (size_t i = 0; i < (size_t)scene->copies * scene->mesh_vertices; i++)
        frame.projected[i] = raster_project(scene, frame.positions + 3 * i,
                                            frame.offsets + 3 * (i / scene->mesh_vertices));
    return frame;
}

static size_t vertex_number(const struct frame *frame, uint32_t triangle, int corner) {
    size_t copy = triangle / frame->scene->mesh_triangles;
    return copy * frame->scene->mesh_vertices + frame->triangles[3 * triangle + corner];
}

/* Twice the signed area of (from, to, point): positive if it turns anticlockwise on the screen. */
static int64_t edge(struct raster_vertex from, struct raster_vertex to, int64_t x, int64_t y) {
    return (x - from.x) * (to.y - from.y) - (y - from.y) * (to.x - from.x);
}

static int64_t centre_of(int pixel) {
    return (int64_t)pixel * RASTER_SUBPIXELS + RASTER_SUBPIXELS / 2;
}

/* Whether an anticlockwise triangle owns the pixel. Of its edges it owns the top and left ones. */
static bool covers(const struct raster_vertex corners[3], int x, int y, int64_t weights[3]) {
    for (int corner = 0; corner < 3; corner++) {
        struct raster_vertex from = corners[(corner + 1) % 3], to = corners[(corner + 2) % 3];
        bool left = to.y > from.y, top = to.y == from.y && to.x < from.x;
        weights[corner] = edge(from, to, centre_of(x), centre_of(y));
        if (weights[corner] < 0 || (weights[corner] == 0 && !left && !top))
            return false;
    }
    return true;
}

static void pixel_span(int32_t a, int32_t b, int32_t c, int pixels, int *first, int *last) {
    int32_t low = a < b ? a : b, high = a < b ? b : a;
    low = (c < low ? c : low) / RASTER_SUBPIXELS;
    high = (c > high ? c : high) / RASTER_SUBPIXELS;
    *first = low > 0 ? low : 0;
    *last = high < pixels ? high : pixels - 1;
}

static void fill(const struct frame *frame, const struct raster_vertex corners[3],
                 uint32_t triangle, bool back) {
    int64_t area = edge(corners[0], corners[1], corners[2].x, corners[2].y), weights[3];
    int left, right, top, bottom;
    pixel_span(corners[0].x, corners[1].x, corners[2].x, frame->scene->width, &left, &right);
    pixel_span(corners[0].y, corners[1].y, corners[2].y, frame->scene->height, &top, &bottom);
    for (int y = top; y <= bottom; y++)
        for (int x = left; x <= right; x++) {
            if (!covers(corners, x, y, weights))
                continue;
            size_t pixel = (size_t)y * frame->scene->width + x;
            uint64_t key = raster_key(corners, weights[1], weights[2], 1 / (float)area, triangle);
            if (frame->hits)
                frame->hits[2 * pixel + back]++;
            else if (key < frame->nearest[pixel])
                frame->nearest[pixel] = key;
        }
}

static void draw_triangles(const struct frame *frame) {
    for (uint32_t triangle = 0; triangle < frame->scene->copies * frame->scene->mesh_triangles;
         triangle++) {
        struct raster_vertex a = frame->projected[vertex_number(frame, triangle, 0)];
        struct raster_vertex b = frame->projected[vertex_number(frame, triangle, 1)];
        struct raster_vertex c = frame->projected[vertex_number(frame, triangle, 2)];
        if (a.inverse_w == 0 || b.inverse_w == 0 || c.inverse_w == 0)
            continue;
        int64_t area = edge(a, b, c.x, c.y);
        if (area > 0)
            fill(frame, (struct raster_vertex[]){a, b, c}, triangle, false);
        else if (area < 0 && frame->hits)
            fill(frame, (struct raster_vertex[]){a, c, b}, triangle, true);
    }
}

/* ---- Shading ---- */

struct fragment {
    double colour[3], normal[3], position[3]; /* in eye space */
};

static double clamp(double value) {
    return value < 0 ? 0 : value > 1 ? 1 : value;
}

static double dot(const double a[3], const double b[3]) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static void normalise(double vector[3]) {
    double length = sqrt(dot(vector, vector));
    for (int axis = 0; axis < 3 && length > 0; axis++)
        vector[axis] /= length;
}

static void perspective_weights(const struct frame *frame, uint32_t triangle, int x, int y,
                                double weights[3]) {
    struct raster_vertex corners[3];
    for (int corner = 0; corner < 3; corner++)
        corners[corner] = frame->projected[vertex_number(frame, triangle, corner)];
    for (int corner = 0; corner < 3; corner++)
        weights[corner] = (double)edge(corners[(corner + 1) % 3], corners[(corner + 2) % 3],
                                       centre_of(x), centre_of(y)) *
                          corners[corner].inverse_w;
    double total = weights[0] + weights[1] + weights[2];
    for (int corner = 0; corner < 3; corner++)
        weights[corner] /= total;
}

static struct fragment interpolate(const struct frame *frame, uint32_t triangle, int x, int y) {
    const struct raster_scene *scene = frame->scene;
    const float *offset = frame->offsets + 3 * (triangle / scene->mesh_triangles);
    struct fragment fragment = {.position = {0, 0, -scene->distance}};
    double weights[3];
    perspective_weights(frame, triangle, x, y, weights);
    for (int corner = 0; corner < 3; corner++) {
        size_t vertex = vertex_number(frame, triangle, corner);
        fragment.colour[(corner + 1) % 3] = scene->grey ? RASTER_GREY : weights[corner];
        for (int row = 0; row < 3; row++)
            for (int axis = 0; axis < 3; axis++) {
                double share = weights[corner] * scene->rotation[row][axis];
                fragment.normal[row] += share * frame->normals[3 * vertex + axis];
                fragment.position[row] +=
                    share * (frame->positions[3 * vertex + axis] + offset[axis]);
            }
    }
    normalise(fragment.normal);
    return fragment;
}

static void light(const struct raster_scene *scene, const struct fragment *fragment,
                  double shade[3]) {
    shade[0] = shade[1] = shade[2] = RASTER_AMBIENT;
    for (const struct raster_light *lamp = scene->lights; lamp < scene->lights + RASTER_LIGHTS;
         lamp++) {
        double towards[3];
        for (int axis = 0; axis < 3; axis++)
            towards[axis] = lamp->position[axis] - fragment->position[axis];
        normalise(towards);
        double facing = clamp(dot(fragment->normal, towards));
        for (int channel = 0; channel < 3; channel++)
            shade[channel] += clamp(lamp->colour[channel] * fragment->colour[channel] * facing);
    }
}

static void shade_pixel(const struct frame *frame, size_t pixel, double shade[3]) {
    const struct raster_scene *scene = frame->scene;
    struct fragment fragment = interpolate(frame, (uint32_t)frame->nearest[pixel],
                                           pixel % scene->width, pixel / scene->width);
    if (scene->mode == RASTER_SHADED)
        light(scene, &fragment, shade);
    else
        for (int channel = 0; channel < 3; channel++)
            shade[channel] = scene->mode == RASTER_NORMALS
                                 ? (fragment.normal[channel] + 1) / 2
                                 : (fragment.position[2] + scene->distance + 1) / 2;
}

static void shade_range(void *data, size_t begin, size_t end) {
    const struct frame *frame = data;
    for (size_t pixel = begin; pixel < end; pixel++) {
        double shade[4] = {0, 0, 0, 1};
        if (frame->nearest[pixel] != RASTER_BACKGROUND)
            shade_pixel(frame, pixel, shade);
        for (int channel = 0; channel < 4; channel++)
            frame->image[4 * pixel + channel] = UINT8_MAX * clamp(shade[channel]);
    }
}

static struct frame depth_tested_frame(kg_run *run, const uint32_t *triangles, uint64_t *nearest) {
    struct frame frame = projected_frame(run, triangles);
    frame.nearest = nearest;
    for (int pixel = 0; pixel < frame.scene->width * frame.scene->height; pixel++)
        nearest[pixel] = RASTER_BACKGROUND;
    draw_triangles(&frame);
    return frame;
}

void raster_find_nearest(kg_run *run, const uint32_t *triangles, uint64_t *nearest) {
    depth_tested_frame(run, triangles, nearest);
}

static void count_hits(kg_run *run) {
    struct frame frame = projected_frame(run, kg_data(run, "triangles"));
    frame.hits = kg_data(run, "hits");
    memset(frame.hits, 0, kg_count(run, "hits") * sizeof *frame.hits);
    draw_triangles(&frame);
}

void raster_reference(kg_run *run) {
    if (KG_STATE_OF(struct raster_scene, run)->mode == RASTER_HITS) {
        count_hits(run);
        return;
    }
    struct frame frame =
        depth_tested_frame(run, kg_data(run, "triangles"), kg_data(run, "nearest"));
    frame.image = kg_data(run, "image");
    kg_parallel_for(run, kg_count(run, "image") / 4, shade_range, &frame);
}
