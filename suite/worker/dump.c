/* Buffers as raw files, and pictures as PNG. A file that cannot be written changes no verdict. */
#include "worker/outputs.h"

#include "util/files.h"
#include "worker/canvas.h"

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

static void write_picture(const char *folder, const struct buffer *buffer) {
    g_autofree char *stem = buffer_path(folder, buffer, "");
    g_autoptr(Canvas) canvas = canvas_of_values(buffer, buffer->actual);
    canvas_write(canvas, stem, ".png");
}

char *outputs_write_differences(struct case_run *run) {
    g_autofree char *folder = case_folder(run);
    bool wrote = false;
    for (size_t i = 0; i < run->buffers->len; i++) {
        const struct buffer *buffer = buffer_at(run, i);
        if (!buffer->spec.picture || !buffer_is_compared(buffer) || !buffer->actual)
            continue;
        g_autofree char *stem = buffer_path(folder, buffer, "");
        differences_write(buffer, stem, run->options->dump);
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

static void write_index(const struct case_run *run, const char *folder) {
    json_t *buffers = json_object();
    for (size_t i = 0; i < run->buffers->len; i++) {
        const struct kg_buffer *spec = &buffer_at(run, i)->spec;
        if (spec->role != KG_SCRATCH)
            json_object_set_new(buffers, spec->name, describe(spec));
    }
    g_autoptr(json_t) index =
        json_pack("{s:O, s:o}", "parameters", run->plan->parameters, "buffers", buffers);
    g_autofree char *text = json_dumps(index, JSON_INDENT(1));
    g_autofree char *path = g_build_filename(folder, "buffers.json", NULL);
    write_file(path, text, strlen(text));
}

void outputs_dump(struct case_run *run) {
    g_autofree char *folder = case_folder(run);
    write_index(run, folder); /* first, as it shows whose the other files are */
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
            write_picture(folder, buffer);
    }
}
