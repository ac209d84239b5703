/* Work that hands out an earlier result passes every check on fixed inputs. So the inputs change
 * once, and an output that stays as it was must still agree with the reference. One that changes is
 * not compared: its tolerance was chosen for the usual inputs. */
#include "worker/digests.h"
#include "worker/outputs.h"

/* Nothing else can have been derived from it, nor read from it into a graph's arguments. */
static bool can_change(const struct buffer *buffer) {
    return buffer->is_random && !buffer->pattern && !buffer->is_held &&
           buffer->spec.memory == KG_DEVICE;
}

static bool change_inputs(struct case_run *run) {
    bool changed = false;
    for (size_t i = 0; i < run->buffers->len; i++)
        if (can_change(buffer_at(run, i))) {
            buffer_reseed(buffer_at(run, i));
            changed = true;
        }
    run->backend->wait(); /* a reset hook may read them on a stream of its own */
    return changed;
}

static char *compare_again(struct case_run *run, const GPtrArray *unchanged) {
    buffers_download(run);
    buffers_forget_expected(run);
    outputs_expect(run);
    for (size_t i = 0; i < unchanged->len; i++) {
        struct buffer *buffer = unchanged->pdata[i];
        g_autofree char *difference = buffer_compare(buffer);
        if (difference)
            return g_strdup_printf(
                "it keeps an earlier result: on other inputs '%s' stayed the same, "
                "and the reference's did not; %s. If its first launch only packs or copies an "
                "input, do that in prepare",
                buffer->spec.name, difference);
    }
    return NULL;
}

char *outputs_find_kept(struct case_run *run, const struct sample_request *request) {
    if (!change_inputs(run))
        return NULL;
    struct timed_work work = case_work(run);
    case_reset(run);
    buffers_poison(run);
    run->backend->sample_ns(&work, request);
    run->backend->wait();
    g_autoptr(GPtrArray) unchanged = g_ptr_array_new();
    for (size_t i = 0; i < run->buffers->len; i++) {
        struct buffer *buffer = buffer_at(run, i);
        if (buffer_is_compared(buffer) && buffer_digest(buffer) == buffer->digest)
            g_ptr_array_add(unchanged, buffer);
    }
    return unchanged->len ? compare_again(run, unchanged) : NULL;
}
