/* Work that hands out an earlier result passes every check on fixed inputs. So the inputs change
 * once, and an output that stays as it was must still agree with the reference. One that changes is
 * not compared: its tolerance was chosen for the usual inputs. */
#include "store/checks.h"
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

/* Right work that copies its input in the first launch looks just the same. So only a module whose
 * header forbids that is failed. */
static char *complain(struct case_run *run, const struct buffer *buffer, const char *difference) {
    const char *remedy = "If its first launch only packs or copies an input, do that in prepare";
    if (run->plan->module->follows_inputs)
        return g_strdup_printf("it keeps an earlier result: on other inputs '%s' stayed the same, "
                               "and the reference's did not; %s. %s",
                               buffer->spec.name, difference, remedy);
    case_warn(run->result,
              "it may keep an earlier result: on other inputs '%s' stayed the same. This "
              "fails once the module is built with the current kernelgate.h. %s",
              buffer->spec.name, remedy);
    return NULL;
}

static char *compare_again(struct case_run *run, const GPtrArray *unchanged) {
    buffers_download(run);
    buffers_forget_expected(run);
    outputs_expect(run);
    for (size_t i = 0; i < unchanged->len; i++) {
        g_autofree char *difference = buffer_compare(unchanged->pdata[i]);
        if (difference)
            return complain(run, unchanged->pdata[i], difference);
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
