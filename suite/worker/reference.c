#include "worker/digests.h"
#include "worker/outputs.h"

static void run_gpu_reference(struct case_run *run) {
    case_reset(run);
    buffers_poison(run);
    run->backend->wait();
    case_call(run, run->plan->workload.gpu_reference, VIEW_DEVICE);
    run->backend->wait();
    for (size_t i = 0; i < run->buffers->len; i++) {
        struct buffer *buffer = buffer_at(run, i);
        if (!buffer_is_compared(buffer))
            continue;
        buffer->expected_digest = buffer_digest(buffer);
        buffer->owner->copy(buffer->expected, buffer->live, buffer->bytes);
    }
}

bool uses_gpu_reference(const struct case_run *run) {
    return run->public.device->is_gpu && run->plan->workload.gpu_reference;
}

void outputs_expect(struct case_run *run) {
    if (run->has_expected)
        return;
    run->has_expected = true;
    bool any_compared = false;
    for (size_t i = 0; i < run->buffers->len; i++)
        if (buffer_is_compared(buffer_at(run, i))) {
            buffer_view(run, buffer_at(run, i), VIEW_REFERENCE);
            any_compared = true;
        }
    if (uses_gpu_reference(run))
        run_gpu_reference(run);
    else if (any_compared && !run->plan->variant.reference)
        case_stop(run, KG_FAILED, "it has outputs to compare, but no reference hook");
    else if (any_compared)
        case_call(run, run->plan->variant.reference, VIEW_REFERENCE);
}
