#include "worker/digests.h"

uint64_t buffer_digest(const struct buffer *buffer) {
    buffer->owner->add_to_digest(buffer->live, buffer->bytes, 0);
    return buffer->owner->take_digest();
}

void buffers_add_to_digest(struct case_run *run, const struct backend *owner, bool results) {
    for (size_t i = 0, salt = 0; i < run->buffers->len; i++) {
        const struct buffer *buffer = buffer_at(run, i);
        bool wanted = results ? buffer_is_result(buffer) : buffer->spec.role == KG_INPUT;
        if (wanted && buffer->owner == owner)
            owner->add_to_digest(buffer->live, buffer->bytes, salt++);
    }
}

uint64_t buffers_host_digest(struct case_run *run, bool results) {
    if (run->backend == &cpu_backend)
        return 0;
    buffers_add_to_digest(run, &cpu_backend, results);
    return cpu_backend.take_digest();
}

uint64_t buffers_inputs_digest(struct case_run *run) {
    buffers_add_to_digest(run, run->backend, false);
    uint64_t on_device = run->backend->take_digest();
    return on_device + buffers_host_digest(run, false);
}

/* The device reads pinned memory too, to keep it out of the CPU's caches. The salts are still
 * counted by owner, so the sum is the same. */
uint64_t buffers_results_digest(struct case_run *run) {
    uint64_t device_salt = 0, host_salt = 0;
    for (size_t i = 0; i < run->buffers->len; i++) {
        const struct buffer *buffer = buffer_at(run, i);
        if (buffer_is_result(buffer))
            backend_of_memory(run, buffer->spec.memory)
                ->add_to_digest(buffer->live, buffer->bytes,
                                buffer->owner == run->backend ? device_salt++ : host_salt++);
    }
    return run->backend->take_digest() + cpu_backend.take_digest();
}

char *buffers_describe(const struct case_run *run, uint64_t inputs_digest) {
    uint64_t digest = inputs_digest;
    for (size_t i = 0; i < run->buffers->len; i++) {
        const struct kg_buffer *spec = &buffer_at(run, i)->spec;
        if (spec->role != KG_SCRATCH)
            digest += kg_random(kg_random(spec->type, spec->columns), spec->count);
    }
    return g_strdup_printf("%016" G_GINT64_MODIFIER "x", digest);
}
