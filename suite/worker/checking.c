/* Is the timed work's output right? A new output is compared with the reference's, and after that
 * its digest stands for it. */
#include "worker/digests.h"
#include "worker/outputs.h"

#define ESCAPE_REMEDY                                                                              \
    "queue it on kg_stream(), or flag the case KG_DEFAULT_STREAM or KG_WHOLE_DEVICE"

static void poison_step(void *run) {
    buffers_poison(run);
}

static void digest_step(void *data) {
    struct case_run *run = data;
    buffers_add_to_digest(run, run->backend, true);
}

static char *check_in_full(struct case_run *run) {
    buffers_download(run);
    outputs_expect(run);
    return outputs_judge(run);
}

static char *with_pictures(struct case_run *run, const char *complaint) {
    g_autofree char *pictures = outputs_write_differences(run);
    return pictures ? g_strdup_printf("%s; pictures are in %s", complaint, pictures)
                    : g_strdup(complaint);
}

/* Right outputs from a plain launch put the fault in how the work reaches the stream. */
static char *explain(struct case_run *run, const char *complaint) {
    g_autofree char *pictured = with_pictures(run, complaint);
    if (!run->public.device->is_gpu)
        return g_steal_pointer(&pictured);
    case_launch_and_wait(run);
    g_autofree char *plain_complaint = check_in_full(run);
    if (plain_complaint)
        return g_steal_pointer(&pictured);
    return g_strdup_printf("%s. A plain launch gets it right, so work escapes the timed stream "
                           "(" ESCAPE_REMEDY "), depends on host code that a graph's replay leaves "
                           "out, or has a race",
                           complaint);
}

static bool is_trusted(const struct case_run *run, uint64_t digest) {
    for (size_t i = 0; i < json_array_size(run->trusted_digests); i++)
        if (json_integer_value(json_array_get(run->trusted_digests, i)) == (json_int_t)digest)
            return true;
    return false;
}

/* Its verify hook wants the round's time, and has not had it. */
static bool awaits_time(const struct case_run *run) {
    return run->verifies_time && run->options->timed && run->elapsed_ns == 0;
}

static void note_digests(struct case_run *run) {
    for (size_t i = 0; i < run->buffers->len; i++)
        if (buffer_is_compared(buffer_at(run, i)))
            buffer_at(run, i)->digest = buffer_digest(buffer_at(run, i));
}

/* Runs the work on poisoned outputs, and judges them as they stood at the stop event. */
static char *check_sample(struct case_run *run, uint8_t poison, bool replay) {
    struct timed_work work = case_work(run);
    run->poison = poison;
    case_reset(run);
    run->backend->sample_ns(
        &work,
        &(struct sample_request){.before = poison_step, .after = digest_step, .replay = replay});
    uint64_t at_stop = run->backend->take_digest();
    uint64_t digest = run->checked_digest = at_stop + buffers_host_digest(run, true);
    run->backend->wait();
    digest_step(run);
    if (run->backend->take_digest() != at_stop)
        return g_strdup("the output changed after the stop event, so work escapes the timed "
                        "stream; " ESCAPE_REMEDY);
    if (run->is_first_time)
        note_digests(run);
    if (is_trusted(run, digest))
        return NULL;
    g_autofree char *complaint = check_in_full(run);
    if (complaint)
        return explain(run, complaint);
    if (!awaits_time(run))
        json_array_append_new(run->trusted_digests, json_integer((json_int_t)digest));
    return NULL;
}

static char *check_side_effects(struct case_run *run, uint64_t inputs_digest) {
    const struct buffer *overrun = buffers_find_overrun(run);
    if (overrun)
        return g_strdup_printf("it wrote past the end of buffer '%s'", overrun->spec.name);
    if (buffers_inputs_digest(run) != inputs_digest)
        return g_strdup("it changed an input; declare that buffer KG_STATE or KG_INOUT");
    return NULL;
}

/* A check without timing is ungated, so that a profiler can attach: capturing the graph has shown
 * what the gate would. Work that has no graph is gated all the same, unless a tool is attached. */
static bool is_gated(const struct case_run *run) {
    unsigned flags = run->plan->variant.flags;
    return run->options->timed || (flags & UNCAPTURED_FLAGS && !(flags & KG_KNOWN_ANSWER) &&
                                   run->options->guards && !run->backend->launches_block());
}

static uint8_t poison_of_round(const struct case_run *run) {
    return !run->is_first_time && run->options->round % 2 ? POISON_SECOND : POISON_FIRST;
}

/* Takes the complaint, which may be null. */
static void note_complaint(struct case_run *run, char *complaint) {
    if (!complaint)
        return;
    run->result->status = CASE_FAILED;
    run->result->wrong_output = true;
    run->result->message = complaint;
}

void case_check_before(struct case_run *run, uint64_t inputs_digest, bool queues_work) {
    char *complaint = run->is_first_time ? check_side_effects(run, inputs_digest) : NULL;
    if (!complaint)
        complaint = check_sample(run, poison_of_round(run), !is_gated(run));
    if (!queues_work) {
        g_autofree char *seen = complaint;
        complaint = g_strconcat(
            "the launch queued nothing on its stream: ", seen ? seen : ESCAPE_REMEDY, NULL);
    }
    if (complaint && run->options->dump)
        outputs_dump(run);
    if (!complaint && run->is_first_time)
        run->result->outputs = outputs_describe(run);
    note_complaint(run, complaint);
}

/* A long launch gets so few samples that every process could end before a fault that strikes each
 * tenth launch. The time limit keeps a very long one from its timeout. */
static void check_more_launches(struct case_run *run) {
    enum { FEWEST_CHECKED = 10 };
    struct timed_work work = case_work(run);
    double deadline_ns = clock_ns(CLOCK_MONOTONIC) + 1e9;
    while (run->launches_checked < FEWEST_CHECKED && clock_ns(CLOCK_MONOTONIC) < deadline_ns) {
        buffers_poison_results(run);
        case_reset(run);
        run->backend->sample_ns(&work, &(struct sample_request){0});
        case_check_launch(run);
    }
}

static char *finish_first_checks(struct case_run *run, uint64_t inputs_digest) {
    if (run->options->timed)
        check_more_launches(run);
    char *complaint = check_side_effects(run, inputs_digest);
    if (!complaint)
        complaint = check_sample(run, POISON_SECOND, true);
    if (!complaint && run->options->prove)
        complaint = outputs_prove_check(run);
    if (run->options->dump)
        outputs_dump(run);
    if (run->outputs_vary)
        ARRAY_FOREACH (struct output, output, run->result->outputs)
            output->digest = NULL;
    return complaint
               ? complaint
               : outputs_find_kept(run, &(struct sample_request){.replay = !run->options->timed});
}

void case_check_after(struct case_run *run, uint64_t inputs_digest) {
    if (run->is_first_time)
        note_complaint(run, finish_first_checks(run, inputs_digest));
    else if (run->verifies_time)
        note_complaint(run, check_sample(run, poison_of_round(run), false));
}

/* A tool would slow a reference on the GPU, and blame the case for its faults. A verify hook may
 * judge times, which mean nothing under a tool. */
void case_check_under_tool(struct case_run *run) {
    if (uses_gpu_reference(run))
        return;
    buffers_download(run);
    outputs_expect(run);
    note_complaint(run, outputs_compare(run));
}

/* The expected values beside the live ones, or null if there is no room to spare. */
static const void *expected_beside(struct case_run *run, struct buffer *buffer) {
    if (buffer->owner == &cpu_backend)
        return buffer->expected;
    if (!buffer->expected_live &&
        2 * run->declared_bytes < (double)run->public.device->memory_bytes) {
        buffer->expected_live = run->backend->allocate(buffer->bytes, KG_DEVICE);
        if (buffer->expected_live)
            run->backend->copy(buffer->expected_live, buffer->expected, buffer->bytes);
    }
    return buffer->expected_live;
}

/* Outputs that vary within their tolerance are compared where they lie, since a download for each
 * sample would leave the device idle. False also where only the host can tell. */
static bool passes_in_place(struct case_run *run) {
    for (size_t i = 0; run->has_expected && i < run->buffers->len; i++) {
        struct buffer *buffer = buffer_at(run, i);
        if (!buffer_is_result(buffer))
            continue;
        const void *expected = buffer_is_compared(buffer) ? expected_beside(run, buffer) : NULL;
        if (!expected)
            return false;
        buffer->owner->count_wrong(&buffer->spec, buffer->live, expected);
        if (buffer->owner->take_digest())
            return false;
    }
    return run->has_expected;
}

void case_check_launch(struct case_run *run) {
    uint64_t digest = buffers_results_digest(run);
    run->launches_checked++;
    run->outputs_vary |= digest != run->checked_digest;
    if (digest == run->checked_digest || is_trusted(run, digest) || passes_in_place(run))
        return;
    g_autofree char *complaint = check_in_full(run);
    if (!complaint)
        return;
    run->result->wrong_output = true;
    case_stop(run, KG_FAILED,
              "%s. This was timed launch %d, and earlier ones were right: look for a race, or for "
              "state that one launch leaves to the next",
              with_pictures(run, complaint), run->launches_checked);
}
