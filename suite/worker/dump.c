/* Buffers as raw files, and pictures as PNG. A file that cannot be written changes no verdict. */
#include "worker/outputs.h"

#include "util/files.h"

#include <png.h>
#include <string.h>

static char *case_folder(const struct case_run *run) {
    const char *workload = run->plan->workload.name;
    g_autofree char *first = file_safe_name(workload);
    g_autofree char *second = file_safe_name(run->plan->name + strlen(workload) + 1);
    return g_build_filename(run->options->folder, first, second, NULL);
}

static char *buffer_path(const char *folder, const struct buffer *buffer, const char *suffix) {
    g_autofree char *name = file_safe_name(buffer->spec.name);
    return g_strconcat(folder, "/", name, suffix, NULL);
}

static void write_file(const char *path, const void *contents, size_t length) {
    g_autoptr(GError) error = NULL;
    if (!file_write(path, contents, length, &error))
        notice("%s", error->message);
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

/* With no `values`, draws the pixels that are wrong in white. */
static void write_picture(const char *folder, const struct buffer *buffer, const void *values,
                          const char *suffix) {
    const struct kg_buffer *spec = &buffer->spec;
    size_t channels = spec->picture == KG_RGBA ? 4 : 1, shown = values ? MIN(channels, 3) : 1;
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = spec->columns / channels,
                       .height = spec->count / spec->pitch,
                       .format = shown == 3 ? PNG_FORMAT_RGB : PNG_FORMAT_GRAY,
                       .flags = PNG_IMAGE_FLAG_FAST};
    g_autofree uint8_t *pixels = g_malloc0((size_t)image.width * image.height * shown);
    double scale = UINT8_MAX / white_level(buffer);
    for (size_t pixel = 0; pixel < (size_t)image.width * image.height; pixel++)
        for (size_t channel = 0; channel < channels; channel++) {
            size_t at =
                pixel / image.width * spec->pitch + pixel % image.width * channels + channel;
            if (!values && !element_is_right(buffer, at))
                pixels[pixel] = UINT8_MAX;
            else if (values && channel < shown)
                pixels[pixel * shown + channel] =
                    (uint8_t)fmin(fmax(element_load(values, spec->type, at) * scale, 0), UINT8_MAX);
        }
    g_autofree char *path = buffer_path(folder, buffer, suffix);
    g_mkdir_with_parents(folder, 0777);
    if (!png_image_write_to_file(&image, path, 0, pixels, 0, NULL))
        notice("%s: cannot write it: %s", path, image.message);
}

char *outputs_write_differences(struct case_run *run) {
    g_autofree char *folder = case_folder(run);
    bool wrote = false;
    for (size_t i = 0; i < run->buffers->len; i++) {
        const struct buffer *buffer = buffer_at(run, i);
        if (!buffer->spec.picture || !buffer_is_compared(buffer) || !buffer->actual)
            continue;
        write_picture(folder, buffer, buffer->expected, "-expected.png");
        write_picture(folder, buffer, buffer->actual, "-actual.png");
        write_picture(folder, buffer, NULL, "-difference.png");
        wrote = true;
    }
    return wrote ? g_steal_pointer(&folder) : NULL;
}

static json_t *describe(const struct kg_buffer *spec) {
    static const char *const roles[] = {"input", "output", "inout", "state", "scratch", "observed"};
    return json_pack("{s:s, s:s, s:I, s:I, s:I, s:f, s:f}", "role", roles[spec->role], "type",
                     type_names[spec->type], "count", (json_int_t)spec->count, "columns",
                     (json_int_t)spec->columns, "pitch", (json_int_t)spec->pitch, "absolute",
                     spec->absolute, "relative", spec->relative);
}

void outputs_dump(struct case_run *run) {
    g_autofree char *folder = case_folder(run);
    json_t *buffers = json_object();
    for (size_t i = 0; i < run->buffers->len; i++) {
        struct buffer *buffer = buffer_at(run, i);
        if (buffer->spec.role == KG_SCRATCH)
            continue;
        g_autofree char *path = buffer_path(folder, buffer, ".bin");
        write_file(path, buffer_view(run, buffer, VIEW_VERIFY), buffer->bytes);
        if (buffer->pristine) {
            g_autofree char *initial_path = buffer_path(folder, buffer, ".initial.bin");
            write_file(initial_path, buffer_initial(run, buffer), buffer->bytes);
        }
        if (buffer->spec.picture && buffer_is_result(buffer))
            write_picture(folder, buffer, buffer->actual, ".png");
        json_object_set_new(buffers, buffer->spec.name, describe(&buffer->spec));
    }
    g_autoptr(json_t) index =
        json_pack("{s:O, s:o}", "parameters", run->plan->parameters, "buffers", buffers);
    g_autofree char *text = json_dumps(index, JSON_INDENT(1));
    g_autofree char *path = g_build_filename(folder, "buffers.json", NULL);
    write_file(path, text, strlen(text));
}
