/* Reads the v and f lines of a Wavefront OBJ file. A polygon becomes a fan of triangles. */
#include "raster.h"

#include <float.h>
#include <stdio.h>
#include <strings.h>

struct reader {
    kg_run *run;
    kg_text *text;
    struct raster_mesh mesh;
    size_t vertex_room, triangle_room;
};

/* Returns triples of 32-bit values with room for one more. */
static void *grown(kg_run *run, void *triples, size_t count, size_t *room) {
    if (count < *room)
        return triples;
    *room = count ? 2 * count : 1024;
    void *larger = kg_alloc(run, *room, 3 * sizeof(uint32_t));
    return count ? memcpy(larger, triples, count * 3 * sizeof(uint32_t)) : larger;
}

static void read_vertex(struct reader *reader) {
    static const char *const names[] = {"the vertex's x", "the vertex's y", "the vertex's z"};
    struct raster_mesh *mesh = &reader->mesh;
    mesh->positions = grown(reader->run, mesh->positions, mesh->vertex_count, &reader->vertex_room);
    for (int axis = 0; axis < 3; axis++) {
        const char *word = kg_line_word(reader->run, reader->text);
        double value = kg_parse_real(reader->run, reader->text, word, names[axis]);
        if (fabs(value) > FLT_MAX)
            kg_reject_line(reader->run, reader->text,
                           "%s is too large for FP32: scale the mesh down", names[axis]);
        mesh->positions[3 * mesh->vertex_count + axis] = value;
    }
    mesh->vertex_count++;
}

/* A corner is v, v/t, v//n or v/t/n. A negative v counts back from the latest vertex. */
static uint32_t read_corner(const struct reader *reader, const char *word) {
    char number[32];
    size_t length = strcspn(word, "/");
    snprintf(number, sizeof number, "%.*s", (int)length, word);
    int64_t known = reader->mesh.vertex_count;
    int64_t index = kg_parse_int(reader->run, reader->text, length < sizeof number ? number : word,
                                 "a face's vertex number", INT32_MIN, INT32_MAX);
    if (index == 0 || index > known || index < -known)
        kg_reject_line(reader->run, reader->text,
                       "the face uses vertex %d, but %d come before it, numbered from 1",
                       (int)index, (int)known);
    return index > 0 ? index - 1 : known + index;
}

static void read_face(struct reader *reader) {
    struct raster_mesh *mesh = &reader->mesh;
    uint32_t fan[3] = {0};
    size_t corners = 0;
    for (const char *word; (word = kg_line_word(reader->run, reader->text));) {
        fan[1] = fan[2];
        fan[corners ? 2 : 0] = read_corner(reader, word);
        if (++corners < 3)
            continue;
        mesh->triangles =
            grown(reader->run, mesh->triangles, mesh->triangle_count, &reader->triangle_room);
        memcpy(mesh->triangles + 3 * mesh->triangle_count++, fan, sizeof fan);
    }
    if (corners < 3)
        kg_reject_line(reader->run, reader->text,
                       "a face needs three vertices, but this has %zu: is the file cut short?",
                       corners);
}

struct raster_mesh raster_read_obj(kg_run *run) {
    struct reader reader = {.run = run, .text = kg_open_text(run, "file")};
    while (kg_next_line(run, reader.text)) {
        const char *keyword = kg_line_word(run, reader.text);
        if (keyword && strcasecmp(keyword, "v") == 0)
            read_vertex(&reader);
        else if (keyword && strcasecmp(keyword, "f") == 0)
            read_face(&reader);
    }
    if (reader.mesh.triangle_count == 0)
        kg_reject_line(run, reader.text,
                       "the file ends without a face: expected a whole OBJ file, with f lines");
    return reader.mesh;
}
