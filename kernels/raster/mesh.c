/* The generated mesh, and what every mesh goes through before it is drawn. */
#include "raster.h"

enum { KNOT_RINGS = 122, KNOT_SIDES = 24 };
static const double KNOT_THICKNESS = 0.62;

struct raster_mesh raster_new_mesh(kg_run *run, size_t vertices, size_t triangles) {
    return (struct raster_mesh){.positions = kg_alloc(run, 3 * vertices, sizeof(float)),
                                .triangles = kg_alloc(run, 3 * triangles, sizeof(uint32_t)),
                                .vertex_count = vertices,
                                .triangle_count = triangles};
}

static void cross(const double a[3], const double b[3], double product[3]) {
    for (int axis = 0; axis < 3; axis++)
        product[axis] =
            a[(axis + 1) % 3] * b[(axis + 2) % 3] - a[(axis + 2) % 3] * b[(axis + 1) % 3];
}

/* Leaves a zero vector as it is. */
static void normalise(double vector[3]) {
    double length = hypot(hypot(vector[0], vector[1]), vector[2]);
    for (int axis = 0; axis < 3 && length > 0; axis++)
        vector[axis] /= length;
}

static void fill_ring(float (*ring)[3], double angle) {
    double centre[3] = {sin(angle) + 2 * sin(2 * angle), cos(angle) - 2 * cos(2 * angle),
                        -sin(3 * angle)};
    double tangent[3] = {cos(angle) + 4 * cos(2 * angle), 4 * sin(2 * angle) - sin(angle),
                         -3 * cos(3 * angle)};
    double sideways[3] = {tangent[1], -tangent[0], 0}, upwards[3];
    normalise(tangent);
    normalise(sideways);
    cross(tangent, sideways, upwards);
    for (int side = 0; side < KNOT_SIDES; side++) {
        double turn = 2 * M_PI * side / KNOT_SIDES;
        for (int axis = 0; axis < 3; axis++)
            ring[side][axis] = centre[axis] + KNOT_THICKNESS * (cos(turn) * sideways[axis] +
                                                                sin(turn) * upwards[axis]);
    }
}

/* A closed tube along a trefoil, which hides parts of itself from every side. */
struct raster_mesh raster_knot(kg_run *run) {
    struct raster_mesh mesh =
        raster_new_mesh(run, KNOT_RINGS * KNOT_SIDES, 2 * KNOT_RINGS * KNOT_SIDES);
    for (uint32_t ring = 0; ring < KNOT_RINGS; ring++) {
        uint32_t here = ring * KNOT_SIDES, ahead = (ring + 1) % KNOT_RINGS * KNOT_SIDES;
        fill_ring((float(*)[3])mesh.positions + here, 2 * M_PI * ring / KNOT_RINGS);
        for (uint32_t side = 0; side < KNOT_SIDES; side++) {
            uint32_t next = (side + 1) % KNOT_SIDES;
            uint32_t pair[] = {here + side, here + next,  ahead + next,
                               here + side, ahead + next, ahead + side};
            memcpy(mesh.triangles + KG_COUNT(pair) * (here + side), pair, sizeof pair);
        }
    }
    return mesh;
}

void raster_fit(struct raster_mesh *mesh, double radius) {
    float(*positions)[3] = (float(*)[3])mesh->positions;
    double centre[3], reach = 0;
    for (int axis = 0; axis < 3; axis++) {
        double low = INFINITY, high = -INFINITY;
        for (size_t i = 0; i < mesh->vertex_count; i++) {
            low = fmin(low, positions[i][axis]);
            high = fmax(high, positions[i][axis]);
        }
        centre[axis] = (low + high) / 2;
    }
    for (size_t i = 0; i < mesh->vertex_count; i++)
        reach = fmax(reach, hypot(hypot(positions[i][0] - centre[0], positions[i][1] - centre[1]),
                                  positions[i][2] - centre[2]));
    double scale = reach > 0 ? radius / reach : 0;
    for (size_t i = 0; i < mesh->vertex_count; i++)
        for (int axis = 0; axis < 3; axis++)
            positions[i][axis] = (positions[i][axis] - centre[axis]) * scale;
}

static void face_normal(const struct raster_mesh *mesh, const uint32_t corners[3],
                        double normal[3]) {
    double edges[2][3];
    for (int edge = 0; edge < 2; edge++)
        for (int axis = 0; axis < 3; axis++)
            edges[edge][axis] = (double)mesh->positions[3 * corners[edge + 1] + axis] -
                                mesh->positions[3 * corners[0] + axis];
    cross(edges[0], edges[1], normal);
    normalise(normal);
}

void raster_add_normals(kg_run *run, struct raster_mesh *mesh) {
    double(*sums)[3] = kg_alloc(run, mesh->vertex_count, sizeof *sums);
    for (size_t triangle = 0; triangle < mesh->triangle_count; triangle++) {
        const uint32_t *corners = mesh->triangles + 3 * triangle;
        double normal[3];
        face_normal(mesh, corners, normal);
        for (int corner = 0; corner < 3; corner++)
            for (int axis = 0; axis < 3; axis++)
                sums[corners[corner]][axis] += normal[axis];
    }
    mesh->normals = kg_alloc(run, 3 * mesh->vertex_count, sizeof(float));
    for (size_t i = 0; i < mesh->vertex_count; i++) {
        normalise(sums[i]);
        for (int axis = 0; axis < 3; axis++)
            mesh->normals[3 * i + axis] = sums[i][axis];
    }
}
