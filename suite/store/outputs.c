#include "store/outputs.h"

#include "util/text.h"

const struct output *output_named(const GArray *outputs, const char *name) {
    ARRAY_FOREACH (struct output, output, outputs)
        if (g_str_equal(output->name, name))
            return output;
    return NULL;
}

GArray *outputs_from_json(const json_t *object) {
    GArray *outputs = json_is_object(object) ? ARRAY_NEW(struct output) : NULL;
    const char *name;
    json_t *entry;
    json_object_foreach ((json_t *)object, name, entry) {
        struct output output = {.name = g_intern_string(name),
                                .is_compared = json_object_get(entry, "absolute"),
                                .absolute = json_amount(entry, "absolute"),
                                .relative = json_amount(entry, "relative"),
                                .error = json_amount(entry, "error"),
                                .relative_error = json_amount(entry, "relative_error"),
                                .digest = json_interned(entry, "digest"),
                                .expected = json_interned(entry, "expected")};
        g_array_append_val(outputs, output);
    }
    return outputs;
}

static json_t *output_to_json(const struct output *output) {
    if (!output->is_compared)
        return json_pack("{s:b}", "observed", true);
    return json_pack("{s:f, s:f, s:s*, s:s*, s:f, s:f}", "absolute", output->absolute, "relative",
                     output->relative, "digest", output->digest, "expected", output->expected,
                     "error", output->error, "relative_error", output->relative_error);
}

json_t *outputs_to_json(const GArray *outputs) {
    json_t *object = outputs ? json_object() : NULL;
    ARRAY_FOREACH (struct output, output, outputs)
        json_object_set_new(object, output->name, output_to_json(output));
    return object;
}
