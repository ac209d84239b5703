#include "worker/outputs.h"

#include <float.h>

static const char *digest_text(uint64_t digest) {
    g_autofree char *text = g_strdup_printf("%016" G_GINT64_MODIFIER "x", digest);
    return g_intern_string(text);
}

/* Taken where the reference wrote it, so that nothing is copied. */
static uint64_t expected_digest(const struct case_run *run, const struct buffer *buffer) {
    if (uses_gpu_reference(run))
        return buffer->expected_digest;
    cpu_backend.add_to_digest(buffer->expected, buffer->bytes, 0);
    return cpu_backend.take_digest();
}

/* An output that was trusted has not been compared here, and keeps what was found of it then. */
static struct output describe(const struct case_run *run, const struct buffer *buffer) {
    struct output output = {.name = g_intern_string(buffer->spec.name)};
    const struct output *known = output_named(run->known_outputs, output.name);
    if (!buffer_is_compared(buffer))
        return output;
    if (run->has_expected) {
        output.error = fmin(buffer->errors.absolute.size, DBL_MAX);
        output.relative_error = fmin(buffer->errors.relative.size, DBL_MAX);
        output.expected = digest_text(expected_digest(run, buffer));
    } else if (known) {
        output = *known;
    }
    output.is_compared = true;
    output.absolute = buffer->spec.absolute;
    output.relative = buffer->spec.relative;
    output.digest = digest_text(buffer->digest);
    return output;
}

GArray *outputs_describe(const struct case_run *run) {
    GArray *outputs = ARRAY_NEW(struct output);
    for (size_t i = 0; i < run->buffers->len; i++) {
        const struct buffer *buffer = buffer_at(run, i);
        struct output output = describe(run, buffer);
        if (output.is_compared || (buffer_is_result(buffer) && run->plan->variant.verify))
            g_array_append_val(outputs, output);
    }
    return outputs;
}
