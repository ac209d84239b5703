/* Lookups and renders whose result has a closed form. The renders look head on at a cube whose
 * values all lie where the transfer function is constant: this colour, at the peak opacity. */
#include "volume.h"

#include <string.h>

static const double plateau_colour[] = {1, 0.6, 0.2};
enum { PLATEAU_START = 155 };

void volume_setup_centres(kg_run *run) {
    volume_declare_lookup(run);
    float *coordinates = kg_data(run, "coordinates");
    for (int entry = 0; entry < VOLUME_ENTRIES; entry++)
        coordinates[entry] = (entry + 0.5) / VOLUME_ENTRIES;
}

void volume_verify_centres(kg_run *run) {
    const struct volume_table *table = &KG_STATE_OF(struct volume_state, run)->table;
    const float *colours = kg_data(run, "colours");
    for (int entry = 0; entry < VOLUME_ENTRIES; entry++)
        for (int channel = 0; channel < 4; channel++, colours++)
            kg_expect(run, *colours == table->entries[entry][channel],
                      "entry %d, channel %d: expected %.9g, actual %.9g", entry, channel,
                      table->entries[entry][channel], *colours);
}

static int cube_side(kg_run *run) {
    return KG_STATE_OF(struct volume_state, run)->view.sides[0];
}

static void expect_central_pixel(kg_run *run, const double light[4]) {
    const uint8_t *pixel = KG_DATA(uint8_t, run, "image") + kg_count(run, "image") / 8 * 4;
    for (int channel = 0; channel < 4; channel++)
        kg_expect(run, fabs(pixel[channel] + 0.5 - 255 * light[channel]) < 0.55,
                  "the central pixel, channel %d: expected the floor of %.2f, actual %d", channel,
                  255 * light[channel], pixel[channel]);
}

void volume_setup_uniform(kg_run *run) {
    volume_declare_render(run);
    memset(kg_data(run, "voxels"), PLATEAU_START, kg_count(run, "voxels"));
}

void volume_verify_uniform(kg_run *run) {
    double clear = 1 - kg_real(run, "opacity", 0, 1);
    double to_exit = ceil(cube_side(run) / (sqrt(3) / 4)), to_stop = ceil(log(0.05) / log(clear));
    double light[4] = {[3] = 1 - pow(clear, fmin(to_exit, to_stop))};
    for (int channel = 0; channel < 3; channel++)
        light[channel] = 0.8 * plateau_colour[channel] * light[3];
    expect_central_pixel(run, light);

    const uint8_t *image = kg_data(run, "image");
    for (size_t pixel = 0; pixel < kg_count(run, "image") / 4; pixel++, image += 4)
        for (int channel = 0; channel < 3; channel++)
            kg_expect(run, fabs(image[channel] - 0.8 * plateau_colour[channel] * image[3]) < 1.01,
                      "pixel %zu, channel %d: %d is not 0.8 of the colour at alpha %d", pixel,
                      channel, image[channel], image[3]);
}

/* Rises by 2 a slice, and by 1 across the middle of each row. */
void volume_setup_ramp(kg_run *run) {
    volume_declare_render(run);
    uint8_t *voxels = kg_data(run, "voxels");
    size_t side = cube_side(run);
    for (size_t i = 0; i < side * side * side; i++)
        voxels[i] = PLATEAU_START + 2 * (i / (side * side)) + (i % side >= side / 2);
}

void volume_verify_ramp(kg_run *run) {
    double opacity = kg_real(run, "opacity", 0, 1), side = cube_side(run), light[4] = {0};
    for (int step = 0; step * sqrt(3) / 4 < side; step++) {
        double depth = step * sqrt(3) / 4, weight = opacity * pow(1 - opacity, step);
        double along = 2 * (fmin(depth + 1, side - 0.5) - fmax(depth - 1, 0.5));
        double facing = along / hypot(along, 1);
        for (int channel = 0; channel < 3; channel++)
            light[channel] +=
                weight * (0.8 * facing * plateau_colour[channel] + 0.2 * pow(facing, 30));
        light[3] += weight;
    }
    expect_central_pixel(run, light);
}

void volume_setup_two_images(kg_run *run) {
    volume_setup_render(run);
    volume_declare_image(run, "edited_image");
}

void volume_verify_same_alpha(kg_run *run) {
    const uint8_t *before = kg_data(run, "image"), *after = kg_data(run, "edited_image");
    size_t bytes = kg_count(run, "image");
    for (size_t alpha = 3; alpha < bytes; alpha += 4)
        kg_expect(run, before[alpha] == after[alpha],
                  "pixel %zu: the edit changed alpha from %d to %d", alpha / 4, before[alpha],
                  after[alpha]);
    kg_expect(run, memcmp(before, after, bytes) != 0, "the edit changed no colour");
}
