/* Eight-bit pictures of a buffer. */
#ifndef WORKER_CANVAS_H
#define WORKER_CANVAS_H

#include "worker/buffers.h"

struct region {
    size_t x, y, width, height;
};

struct canvas {
    size_t width, height, channels; /* one channel or three */
    uint8_t *pixels;
};

struct canvas *canvas_new(size_t width, size_t height, size_t channels); /* black */
/* `values` are the buffer's expected or actual ones. */
struct canvas *canvas_of_values(const struct buffer *buffer, const void *values);
/* White where a pixel is wrong. */
struct canvas *canvas_of_errors(const struct buffer *buffer);
struct canvas *canvas_crop(const struct canvas *canvas, struct region region);
void canvas_free(struct canvas *canvas);

/* As a PNG named `stem` and `suffix`. A failure is only a notice, since it changes no verdict. */
void canvas_write(const struct canvas *canvas, const char *stem, const char *suffix);

static inline uint8_t *canvas_pixel(const struct canvas *canvas, size_t x, size_t y) {
    return &canvas->pixels[(y * canvas->width + x) * canvas->channels];
}

/* differences.c. Writes a wrong picture at full scale, as a map of its wrong places, and as crops.
 * Only a part of a very large one is kept, unless `in_full`. */
void differences_write(const struct buffer *buffer, const char *stem, bool in_full);

typedef struct canvas Canvas;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Canvas, canvas_free)

#endif
