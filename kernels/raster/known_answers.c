/* What geometry alone says about the picture. */
#include "raster.h"

/* The rectangle's grid lines pass through these pixels' centres, so that edges and corners often
 * do too, and its cells range from one pixel to thousands. */
static const int grid_x[] = {9, 10, 11, 13, 17, 23, 31, 63, 95, 199};
static const int grid_y[] = {7, 8, 10, 14, 20, 28, 60, 149};
enum { COLUMNS = KG_COUNT(grid_x), ROWS = KG_COUNT(grid_y) };

/* Where the ray through a pixel's centre meets the plane that faces the camera at the origin. */
static void point_under(const struct raster_scene *scene, int x, int y, double point[2]) {
    double units_a_pixel = 2 * scene->distance * tan(M_PI / 8) / scene->height;
    point[0] = (x + 0.5 - scene->width / 2.0) * units_a_pixel;
    point[1] = (scene->height / 2.0 - y - 0.5) * units_a_pixel;
}

static bool in_rectangle(int x, int y) {
    return x >= grid_x[0] && x < grid_x[COLUMNS - 1] && y >= grid_y[0] && y < grid_y[ROWS - 1];
}

void raster_setup_rectangle(kg_run *run) {
    const struct raster_scene *scene = raster_set_view(run);
    struct raster_mesh mesh = raster_new_mesh(run, COLUMNS * ROWS, 2 * (COLUMNS - 1) * (ROWS - 1));
    uint32_t *next = mesh.triangles;
    for (uint32_t at = 0; at < COLUMNS * ROWS; at++) {
        uint32_t column = at % COLUMNS, row = at / COLUMNS, below = at + COLUMNS;
        double point[2];
        point_under(scene, grid_x[column], grid_y[row], point);
        mesh.positions[3 * at] = point[0];
        mesh.positions[3 * at + 1] = point[1];
        if (column == COLUMNS - 1 || row == ROWS - 1)
            continue;
        uint32_t splits[2][6] = {{at, below, below + 1, at, below + 1, at + 1},
                                 {at, below, at + 1, below, below + 1, at + 1}};
        next = mempcpy(next, splits[(column + row) % 2], sizeof splits[0]);
    }
    raster_declare(run, &mesh);
}

void raster_verify_rectangle_hits(kg_run *run) {
    const struct raster_scene *scene = kg_state(run);
    const uint32_t *hits = kg_data(run, "hits");
    for (int y = 0; y < scene->height; y++)
        for (int x = 0; x < scene->width; x++, hits += 2)
            kg_expect(run, hits[0] == in_rectangle(x, y) && hits[1] == 0,
                      "pixel (%d, %d): expected %d front faces and no back face, actual %u and %u",
                      x, y, in_rectangle(x, y), hits[0], hits[1]);
}

/* The cosine between the rectangle's normal, +z, and the way to a light. */
static double facing(const double point[2], double distance, double x, double y, double z) {
    return (z + distance) / hypot(hypot(x - point[0], y - point[1]), z + distance);
}

void raster_verify_rectangle_shades(kg_run *run) {
    const struct raster_scene *scene = kg_state(run);
    const uint8_t *pixel = kg_data(run, "image");
    for (int y = 0; y < scene->height; y++)
        for (int x = 0; x < scene->width; x++, pixel += 4) {
            double point[2], away = scene->distance;
            point_under(scene, x, y, point);
            double white = facing(point, away, 0, 2.5, 2);
            double coloured[] = {facing(point, away, 0, 0, 2), facing(point, away, -3, 5, 1),
                                 facing(point, away, 3, 5, 1)};
            for (int channel = 0; channel < 3; channel++) {
                double level =
                    in_rectangle(x, y) * 255 * fmin(0.1 + (white + coloured[channel]) / 2, 1);
                kg_expect(run, fabs(pixel[channel] + 0.5 - level) < 0.51,
                          "pixel (%d, %d), channel %d: expected the floor of %.3f, actual %d", x, y,
                          channel, level, pixel[channel]);
            }
        }
}

void raster_verify_closed(kg_run *run) {
    const uint32_t *hits = kg_data(run, "hits");
    size_t pixels = kg_count(run, "hits") / 2, covered = 0;
    for (size_t pixel = 0; pixel < pixels; pixel++, hits += 2) {
        kg_expect(run, hits[0] == hits[1], "pixel %zu: %u front faces, but %u back faces", pixel,
                  hits[0], hits[1]);
        covered += hits[0] > 0;
    }
    kg_expect(run, covered > pixels / 20, "the mesh covers only %zu of %zu pixels", covered,
              pixels);
}

static uint32_t *shuffled_triangles(kg_run *run) {
    const struct raster_scene *scene = kg_state(run);
    const uint32_t *original = kg_data(run, "triangles");
    uint32_t *shuffled = kg_alloc(run, kg_count(run, "triangles"), sizeof *shuffled);
    for (size_t i = 0; i < kg_count(run, "triangles") / 3; i++) {
        size_t other = i - kg_random(2, i) % (i % scene->mesh_triangles + 1);
        memmove(shuffled + 3 * i, shuffled + 3 * other, 3 * sizeof *shuffled);
        memcpy(shuffled + 3 * other, original + 3 * i, 3 * sizeof *shuffled);
    }
    return shuffled;
}

void raster_verify_any_order(kg_run *run) {
    const uint64_t *actual = kg_data(run, "nearest");
    size_t pixels = kg_count(run, "nearest") / 2;
    uint64_t *reordered = kg_alloc(run, pixels, sizeof *reordered);
    raster_find_nearest(run, shuffled_triangles(run), reordered);
    for (size_t pixel = 0; pixel < pixels; pixel++)
        kg_expect(run, actual[pixel] >> 32 == reordered[pixel] >> 32,
                  "pixel %zu: its depth changes when the triangles are shuffled", pixel);
}
