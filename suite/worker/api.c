/* The function table behind kernelgate.h. */
#include "util/files.h"
#include "util/parallel.h"
#include "util/text.h"
#include "worker/buffers.h"
#include "worker/inputs.h"

#include <string.h>

static void stop(kg_run *run, int outcome, const char *format, va_list arguments) {
    case_stop(case_of(run), outcome, "%s", g_strdup_vprintf(format, arguments));
}

static void mismatch(kg_run *run, const char *format, va_list arguments) {
    if (case_of(run)->view != VIEW_VERIFY)
        stop(run, KG_FAILED, format, arguments);
    if (!case_of(run)->mismatch)
        case_of(run)->mismatch = g_strdup_vprintf(format, arguments);
}

static const char *string(kg_run *run, const char *name) {
    const char *value = json_text(case_of(run)->plan->parameters, name);
    if (!value)
        kg_fail(run, "no parameter '%s'; declare it in params, set or sweep", name);
    return value;
}

static int64_t integer(kg_run *run, const char *name, int64_t low, int64_t high) {
    int64_t value;
    if (!text_to_int(string(run, name), &value) || value < low || value > high)
        kg_reject(run,
                  "%s must be a whole number from %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT
                  ", not '%s'",
                  name, low, high, string(run, name));
    return value;
}

static double real(kg_run *run, const char *name, double low, double high) {
    double value;
    if (!text_to_real(string(run, name), &value) || value < low || value > high)
        kg_reject(run, "%s must be a number from %g to %g, not '%s'", name, low, high,
                  string(run, name));
    return value;
}

static int choice(kg_run *run, const char *name, const char *choices) {
    g_auto(GStrv) words = g_strsplit(choices, "|", -1);
    for (int i = 0; words[i]; i++)
        if (g_ascii_strcasecmp(words[i], string(run, name)) == 0)
            return i;
    kg_reject(run, "%s must be one of %s, not '%s'", name, g_strjoinv(", ", words),
              string(run, name));
}

static void declare(kg_run *run, const struct kg_buffer *given, size_t struct_size) {
    if (struct_size != sizeof *given)
        kg_reject(run, "a part of the module was " OTHER_INTERFACE);
    buffer_declare(case_of(run), *given);
}

static void *data(kg_run *run, const char *name) {
    struct buffer *buffer = buffer_find(case_of(run), name);
    buffer->is_held |= !case_of(run)->is_set_up;
    return buffer_view(case_of(run), buffer, case_of(run)->view);
}

static size_t count(kg_run *run, const char *name) {
    return buffer_find(case_of(run), name)->spec.count;
}

static void fill_random(kg_run *run, const char *name, double low, double high) {
    buffer_fill_random(case_of(run), buffer_find(case_of(run), name), low, high, false);
}

static void fill_normal(kg_run *run, const char *name, double mean, double deviation) {
    buffer_fill_random(case_of(run), buffer_find(case_of(run), name), mean, deviation, true);
}

static void fill_repeat(kg_run *run, const char *name, const void *pattern, size_t bytes) {
    buffer_fill_repeat(case_of(run), buffer_find(case_of(run), name), pattern, bytes);
}

static void load(kg_run *run, const char *name, const char *path) {
    g_autoptr(GError) error = NULL;
    size_t bytes, wanted = buffer_find(case_of(run), name)->bytes;
    g_autofree char *contents = file_read(path, INPUT_LIMIT_MIB, &bytes, &error);
    if (!contents)
        kg_reject(run, "%s", error->message);
    if (bytes != wanted)
        kg_reject(run, "%s: holds %zu bytes, and buffer '%s' has %zu; store it again at this size",
                  path, bytes, name, wanted);
    case_of(run)->backend->copy(data(run, name), contents, bytes);
}

static void need_memory(kg_run *run, size_t bytes) {
    buffers_reserve(case_of(run), (double)bytes);
}

static void *alloc(kg_run *run, size_t elements, size_t size) {
    return case_alloc(case_of(run), elements, size);
}

static void defer(kg_run *run, void (*release)(void *), void *resource) {
    case_defer(case_of(run), release, resource);
}

static void spread(kg_run *run, size_t items, kg_range_task *task, void *task_data) {
    bool is_timed = case_of(run)->launching && case_of(run)->options->timed;
    parallel_for(items, is_timed ? MAX(items, 1) : 1, task, task_data);
}

static void figure(kg_run *run, int kind, double amount, const char *unit) {
    G_STATIC_ASSERT(KG_FETCHES + 1 == FIGURE_KINDS);
    if (kind >= 0 && kind < FIGURE_KINDS && amount > 0 && isfinite(amount))
        work_put(case_of(run)->result->figures, kind, amount, unit);
}

static void phase(kg_run *run, const char *name) {
    GPtrArray *names = case_of(run)->phase_names;
    if (!case_of(run)->launching)
        return;
    if (names->len == MOST_PHASE_MARKS)
        kg_fail(run, "a launch can mark at most %d phases", MOST_PHASE_MARKS);
    case_of(run)->backend->mark_phase(names->len);
    g_ptr_array_add(names, g_utf8_make_valid(name, -1));
}

static double elapsed_ns(kg_run *run) {
    case_of(run)->verifies_time = true;
    return case_of(run)->elapsed_ns;
}

const struct kg_api runner_api = {
    .size = sizeof(struct kg_api),
    .stop = stop,
    .mismatch = mismatch,
    .string = string,
    .integer = integer,
    .real = real,
    .choice = choice,
    .declare = declare,
    .data = data,
    .count = count,
    .fill_random = fill_random,
    .fill_normal = fill_normal,
    .fill_repeat = fill_repeat,
    .load = load,
    .need_memory = need_memory,
    .alloc = alloc,
    .defer = defer,
    .parallel_for = spread,
    .figure = figure,
    .phase = phase,
    .elapsed_ns = elapsed_ns,
    .read_file = input_read_file,
    .read_image = input_read_image,
    .open_text = input_open_text,
    .next_line = input_next_line,
    .next_word = input_next_word,
    .parse_real = input_parse_real,
    .parse_int = input_parse_int,
    .reject_line = input_reject_line,
};
