#include "worker/canvas.h"

#include "worker/outputs.h"

#include <png.h>
#include <string.h>

struct canvas *canvas_new(size_t width, size_t height, size_t channels) {
    struct canvas canvas = {width, height, channels, g_malloc0(width * height * channels)};
    return g_memdup2(&canvas, sizeof canvas);
}

void canvas_free(struct canvas *canvas) {
    g_free(canvas->pixels);
    g_free(canvas);
}

static size_t elements_a_pixel(const struct kg_buffer *spec) {
    return spec->picture == KG_RGBA ? 4 : 1;
}

static struct canvas *canvas_like(const struct kg_buffer *spec, size_t channels) {
    return canvas_new(spec->columns / elements_a_pixel(spec), spec->count / spec->pitch, channels);
}

/* Grey is stretched so that the largest expected value is white. */
static double white_level(const struct buffer *buffer) {
    const struct kg_buffer *spec = &buffer->spec;
    if (spec->picture == KG_RGBA)
        return type_is_real(spec->type) ? 1 : UINT8_MAX;
    const void *values = buffer->expected ? buffer->expected : buffer->actual;
    double largest = 0;
    for (size_t i = 0; i < spec->count; i++)
        if (i % spec->pitch < spec->columns)
            largest = fmax(largest, element_load(values, spec->type, i));
    return largest > 0 ? largest : 1;
}

struct canvas *canvas_of_values(const struct buffer *buffer, const void *values) {
    const struct kg_buffer *spec = &buffer->spec;
    size_t step = elements_a_pixel(spec);
    struct canvas *canvas = canvas_like(spec, MIN(step, 3));
    double scale = UINT8_MAX / white_level(buffer);
    for (size_t y = 0; y < canvas->height; y++)
        for (size_t x = 0; x < canvas->width; x++)
            for (size_t channel = 0; channel < canvas->channels; channel++) {
                double value =
                    element_load(values, spec->type, y * spec->pitch + x * step + channel);
                canvas_pixel(canvas, x, y)[channel] =
                    (uint8_t)fmin(fmax(value * scale, 0), UINT8_MAX);
            }
    return canvas;
}

struct canvas *canvas_of_errors(const struct buffer *buffer) {
    const struct kg_buffer *spec = &buffer->spec;
    size_t step = elements_a_pixel(spec);
    struct canvas *canvas = canvas_like(spec, 1);
    for (size_t y = 0; y < canvas->height; y++)
        for (size_t column = 0; column < canvas->width * step; column++)
            if (!element_passes(spec, buffer->actual, buffer->expected, y * spec->pitch + column))
                *canvas_pixel(canvas, column / step, y) = UINT8_MAX;
    return canvas;
}

struct canvas *canvas_crop(const struct canvas *canvas, struct region region) {
    struct canvas *crop = canvas_new(region.width, region.height, canvas->channels);
    for (size_t y = 0; y < region.height; y++)
        memcpy(canvas_pixel(crop, 0, y), canvas_pixel(canvas, region.x, region.y + y),
               region.width * canvas->channels);
    return crop;
}

void canvas_write(const struct canvas *canvas, const char *stem, const char *suffix) {
    bool is_large =
        canvas->width * canvas->height > 4 << 20; /* it would take seconds to pack well */
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = canvas->width,
                       .height = canvas->height,
                       .format = canvas->channels == 3 ? PNG_FORMAT_RGB : PNG_FORMAT_GRAY,
                       .flags = is_large ? PNG_IMAGE_FLAG_FAST : 0};
    g_autofree char *path = g_strconcat(stem, suffix, NULL), *folder = g_path_get_dirname(path);
    g_mkdir_with_parents(folder, 0777);
    if (!png_image_write_to_file(&image, path, 0, canvas->pixels, 0, NULL))
        notice("%s: cannot write it: %s", path, image.message);
}
