#include "store/build.h"

#include "util/text.h"

void build_clear(struct build *build) {
    array_release(build->libraries);
    array_release(build->system);
    array_release(build->kernels);
}

void build_add_kernel(struct build *build, struct built_kernel kernel) {
    kernel.name = g_intern_string(kernel.name);
    if (!build->kernels)
        build->kernels = ARRAY_NEW(struct built_kernel);
    if (kernel.name && !build_kernel(build, kernel.name))
        g_array_append_val(build->kernels, kernel);
}

const struct built_kernel *build_kernel(const struct build *build, const char *name) {
    ARRAY_FOREACH (struct built_kernel, kernel, build->kernels)
        if (g_str_equal(kernel->name, name))
            return kernel;
    return NULL;
}

static GArray *kernels_from_json(const json_t *list) {
    GArray *kernels = json_is_array(list) ? ARRAY_NEW(struct built_kernel) : NULL;
    size_t index;
    const json_t *entry;
    json_array_foreach (list, index, entry) {
        struct built_kernel kernel = {json_interned(entry, "name"),
                                      json_integer_value(json_object_get(entry, "registers")),
                                      json_integer_value(json_object_get(entry, "local_bytes")),
                                      json_integer_value(json_object_get(entry, "shared_bytes")),
                                      json_interned(entry, "code")};
        if (kernel.name)
            g_array_append_val(kernels, kernel);
    }
    return kernels;
}

struct build build_from_json(const json_t *object) {
    return (struct build){.compiler = json_interned(object, "compiler"),
                          .flags = json_interned(object, "flags"),
                          .host_compiler = json_interned(object, "host_compiler"),
                          .code = json_interned(object, "code"),
                          .data = json_interned(object, "data"),
                          .libraries = interned_from_json(json_object_get(object, "libraries")),
                          .system = labels_from_json(json_object_get(object, "system")),
                          .kernels = kernels_from_json(json_object_get(object, "kernels"))};
}

static json_t *kernels_to_json(const GArray *kernels) {
    json_t *list = kernels ? json_array() : NULL;
    ARRAY_FOREACH (struct built_kernel, kernel, kernels)
        json_array_append_new(
            list, json_pack("{s:o, s:I, s:I, s:I, s:s*}", "name", text_to_json(kernel->name),
                            "registers", kernel->registers, "local_bytes", kernel->local_bytes,
                            "shared_bytes", kernel->shared_bytes, "code", kernel->code));
    return list;
}

json_t *build_to_json(const struct build *build) {
    return json_pack("{s:s*, s:s*, s:s*, s:s*, s:s*, s:o*, s:o*, s:o*}", //
                     "compiler", build->compiler, "flags", build->flags, //
                     "host_compiler", build->host_compiler,              //
                     "code", build->code, "data", build->data,           //
                     "libraries", interned_to_json(build->libraries),    //
                     "system", labels_to_json(build->system),            //
                     "kernels", kernels_to_json(build->kernels));
}
