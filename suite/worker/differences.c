/* A few wrong pixels vanish when a large picture is scaled to fit a page. So a map marks them, and
 * crops show the first at full scale. */
#include "worker/canvas.h"

#include "util/files.h"

#include <string.h>

enum { CROP_SIDE = 160, MAP_SIDE = 320, LEAST_MAP_SIDE = 24, FRAME_GAP = 5 };
/* Of a picture larger than a screen, a report keeps a square around the first error. */
enum { MOST_PIXELS = 1920 * 1200, KEPT_SIDE = 1024 };
static const uint8_t wrong_colour[] = {255, 110, 20}, frame_colour[] = {110, 200, 255};

struct errors {
    size_t count, first_x, first_y;
};

static struct errors find_errors(const struct canvas *mask) {
    struct errors errors = {0};
    for (size_t y = 0; y < mask->height; y++)
        for (size_t x = 0; x < mask->width; x++)
            if (*canvas_pixel(mask, x, y) && !errors.count++)
                errors = (struct errors){1, x, y};
    return errors;
}

static struct region crop_around(const struct canvas *whole, size_t x, size_t y, size_t side) {
    size_t width = MIN(whole->width, side), height = MIN(whole->height, side);
    return (struct region){MIN(x - MIN(x, width / 2), whole->width - width),
                           MIN(y - MIN(y, height / 2), whole->height - height), width, height};
}

/* Dark enough for the marks to stand out, and in few shades, which keeps the file small. */
static struct canvas *backdrop(const struct canvas *picture, size_t width, size_t height) {
    enum { SHADES = 8, SHADE_STEP = 14, DARKEST = 24 };
    struct canvas *dim = canvas_new(width, height, 3);
    for (size_t y = 0; y < height; y++)
        for (size_t x = 0; x < width; x++) {
            const uint8_t *pixel =
                canvas_pixel(picture, x * picture->width / width, y * picture->height / height);
            int shade = pixel[picture->channels / 2] * SHADES / (UINT8_MAX + 1);
            memset(canvas_pixel(dim, x, y), DARKEST + SHADE_STEP * shade, 3);
        }
    return dim;
}

/* Corners included, and cut to the canvas. */
static void fill(struct canvas *canvas, long left, long top, long right, long bottom,
                 const uint8_t *colour) {
    for (long y = MAX(top, 0); y <= MIN(bottom, (long)canvas->height - 1); y++)
        for (long x = MAX(left, 0); x <= MIN(right, (long)canvas->width - 1); x++)
            memcpy(canvas_pixel(canvas, x, y), colour, 3);
}

/* Every wrong pixel marks the place that it falls on, and `reach` pixels around. */
static void mark_errors(struct canvas *canvas, const struct canvas *mask, long reach) {
    g_autoptr(Canvas) places = canvas_new(canvas->width, canvas->height, 1);
    for (size_t y = 0; y < mask->height; y++)
        for (size_t x = 0; x < mask->width; x++)
            if (*canvas_pixel(mask, x, y))
                *canvas_pixel(places, x * places->width / mask->width,
                              y * places->height / mask->height) = 1;
    for (long y = 0; y < (long)places->height; y++)
        for (long x = 0; x < (long)places->width; x++)
            if (*canvas_pixel(places, x, y))
                fill(canvas, x - reach, y - reach, x + reach, y + reach, wrong_colour);
}

static void frame_crop(struct canvas *map, const struct canvas *whole, struct region crop) {
    long left = (long)(crop.x * map->width / whole->width) - FRAME_GAP;
    long top = (long)(crop.y * map->height / whole->height) - FRAME_GAP;
    long right = (long)((crop.x + crop.width) * map->width / whole->width) + FRAME_GAP;
    long bottom = (long)((crop.y + crop.height) * map->height / whole->height) + FRAME_GAP;
    fill(map, left, top, right, top + 1, frame_colour);
    fill(map, left, bottom - 1, right, bottom, frame_colour);
    fill(map, left, top, left + 1, bottom, frame_colour);
    fill(map, right - 1, top, right, bottom, frame_colour);
}

/* A thin picture is not scaled to nothing. */
static size_t map_side(size_t side, size_t longest) {
    return CLAMP(side * MAP_SIDE / longest, MIN(side, LEAST_MAP_SIDE), side);
}

static void write_map(const struct canvas *expected, const struct canvas *mask, struct region crop,
                      const char *stem) {
    size_t longest = MAX(mask->width, mask->height);
    g_autoptr(Canvas) map =
        backdrop(expected, map_side(mask->width, longest), map_side(mask->height, longest));
    mark_errors(map, mask, 1);
    frame_crop(map, mask, crop);
    canvas_write(map, stem, "-map.png");
}

static void write_crops(const struct canvas *expected, const struct canvas *actual,
                        const struct canvas *mask, struct region crop, const char *stem) {
    g_autoptr(Canvas) right = canvas_crop(expected, crop), wrong = canvas_crop(actual, crop);
    g_autoptr(Canvas) errors = canvas_crop(mask, crop);
    g_autoptr(Canvas) marked = backdrop(right, crop.width, crop.height);
    mark_errors(marked, errors, 0);
    canvas_write(right, stem, "-expected-crop.png");
    canvas_write(wrong, stem, "-actual-crop.png");
    canvas_write(marked, stem, "-difference-crop.png");
}

static void write_index(const struct canvas *whole, struct errors errors, struct region crop,
                        struct region kept, const char *stem) {
    g_autofree char *path = g_strconcat(stem, "-crop.json", NULL);
    g_autofree char *text = g_strdup_printf(
        "{\"size\": [%zu, %zu], \"wrong\": %zu, \"first\": [%zu, %zu], "
        "\"crop\": [%zu, %zu, %zu, %zu], \"kept\": [%zu, %zu, %zu, %zu]}\n",
        whole->width, whole->height, errors.count, errors.first_x, errors.first_y, crop.x, crop.y,
        crop.width, crop.height, kept.x, kept.y, kept.width, kept.height);
    g_autoptr(GError) error = NULL;
    if (!file_write(path, text, strlen(text), &error))
        notice("%s", error->message);
}

static void write_part(const struct canvas *canvas, struct region region, const char *stem,
                       const char *suffix) {
    g_autoptr(Canvas) part = canvas_crop(canvas, region);
    canvas_write(part, stem, suffix);
}

void differences_write(const struct buffer *buffer, const char *stem, bool in_full) {
    g_autoptr(Canvas) expected = canvas_of_values(buffer, buffer->expected);
    g_autoptr(Canvas) actual = canvas_of_values(buffer, buffer->actual);
    g_autoptr(Canvas) mask = canvas_of_errors(buffer);
    struct errors errors = find_errors(mask);
    struct region crop = crop_around(mask, errors.first_x, errors.first_y, CROP_SIDE);
    bool is_whole = in_full || mask->width * mask->height <= MOST_PIXELS;
    struct region kept =
        crop_around(mask, errors.first_x, errors.first_y, is_whole ? SIZE_MAX : KEPT_SIDE);
    if (errors.count) /* first, as it shows whose the pictures are if this process is killed */
        write_index(mask, errors, crop, kept, stem);
    write_part(expected, kept, stem, "-expected.png");
    write_part(actual, kept, stem, "-actual.png");
    write_part(mask, kept, stem, "-difference.png");
    if (!errors.count)
        return;
    if (crop.width < mask->width || crop.height < mask->height)
        write_map(expected, mask, crop, stem);
    write_crops(expected, actual, mask, crop, stem);
}
