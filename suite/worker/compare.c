#include "worker/outputs.h"

#include "util/parallel.h"

#include <string.h>

enum { GRAIN = 1 << 16 };

struct search {
    const struct buffer *buffer;
    GMutex lock;
    size_t wrong, first;
    struct largest_errors errors;
};

static bool same_bytes(const struct buffer *buffer, size_t begin, size_t end) {
    size_t size = type_size(buffer->spec.type);
    return memcmp((char *)buffer->actual + begin * size, (char *)buffer->expected + begin * size,
                  (end - begin) * size) == 0;
}

/* Of equal errors the first is kept, whichever thread comes first. NaN has no size. */
static void keep_larger(struct largest_error *largest, struct largest_error error) {
    if (error.size > largest->size || (error.size == largest->size && error.index < largest->index))
        *largest = error;
}

static void note_error(struct largest_errors *errors, const struct buffer *buffer, size_t index) {
    double expected = element_load(buffer->expected, buffer->spec.type, index);
    double error = fabs(element_load(buffer->actual, buffer->spec.type, index) - expected);
    if (!(error > 0) || element_is_padding(&buffer->spec, index))
        return;
    keep_larger(&errors->absolute, (struct largest_error){error, index});
    if (expected != 0)
        keep_larger(&errors->relative, (struct largest_error){error / fabs(expected), index});
}

static void search_range(void *data, size_t begin, size_t end) {
    struct search *search = data;
    const struct buffer *buffer = search->buffer;
    if (!type_is_real(buffer->spec.type) && same_bytes(buffer, begin, end))
        return;
    size_t wrong = 0, first = SIZE_MAX;
    struct largest_errors errors = {0};
    for (size_t index = end; index-- > begin;) {
        note_error(&errors, buffer, index);
        if (element_is_wrong(&buffer->spec, buffer->actual, buffer->expected, index)) {
            wrong++;
            first = index;
        }
    }
    g_mutex_lock(&search->lock);
    search->wrong += wrong;
    search->first = MIN(search->first, first);
    keep_larger(&search->errors.absolute, errors.absolute);
    keep_larger(&search->errors.relative, errors.relative);
    g_mutex_unlock(&search->lock);
}

static void append_element(GString *text, const void *memory, enum kg_type type, size_t index) {
    if (type == KG_U64)
        g_string_append_printf(text, "%" G_GUINT64_FORMAT, ((const uint64_t *)memory)[index]);
    else if (type == KG_I64)
        g_string_append_printf(text, "%" G_GINT64_FORMAT, ((const int64_t *)memory)[index]);
    else
        g_string_append_printf(text, "%.*g",
                               type == KG_F32  ? 9
                               : type > KG_F64 ? 5
                                               : 17,
                               element_load(memory, type, index));
}

static bool looks_unwritten(const struct buffer *buffer, size_t index) {
    size_t size = type_size(buffer->spec.type);
    const uint8_t *bytes = (const uint8_t *)buffer->actual + index * size;
    bool is_poison = type_is_real(buffer->spec.type)
                         ? bytes[0] == UINT8_MAX
                         : bytes[0] == POISON_FIRST || bytes[0] == POISON_SECOND;
    return is_poison && memcmp(bytes, bytes + 1, size - 1) == 0;
}

/* Infinities match each other, as in a mask, but then something else must be compared too. */
static bool is_infinite_throughout(const struct buffer *buffer) {
    const struct kg_buffer *spec = &buffer->spec;
    for (size_t i = 0; i < spec->count; i++)
        if (!element_is_padding(spec, i) && !isinf(element_load(buffer->actual, spec->type, i)))
            return false;
    return spec->count > 0;
}

/* Tells a rounding error just past the tolerance from a wrong result. */
static void append_largest_errors(GString *text, const struct buffer *buffer) {
    struct largest_error absolute = buffer->errors.absolute, relative = buffer->errors.relative;
    if (absolute.size == 0)
        return;
    g_string_append_printf(text, "; largest error %.3g at [%zu]", absolute.size, absolute.index);
    if (relative.size > 0)
        g_string_append_printf(text, ", relative %.3g at [%zu]", relative.size, relative.index);
    g_string_append_printf(text, ", against a tolerance of %g + %g x expected",
                           buffer->spec.absolute, buffer->spec.relative);
}

char *buffer_compare(struct buffer *buffer) {
    const struct kg_buffer *spec = &buffer->spec;
    struct search search = {.buffer = buffer, .first = SIZE_MAX};
    parallel_for(spec->count, GRAIN, search_range, &search);
    buffer->errors = search.errors;
    if (search.wrong == 0 && is_infinite_throughout(buffer))
        return g_strdup_printf(
            "wrong output: '%s' is infinite throughout, as is the reference's, so nothing "
            "was compared; choose inputs that do not overflow",
            spec->name);
    if (search.wrong == 0)
        return NULL;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "wrong output: %s[%zu]", spec->name, search.first);
    size_t column = search.first % spec->pitch;
    if (spec->picture == KG_RGBA) /* a column is then a pixel, as in its pictures */
        g_string_append_printf(text, " (row %zu, column %zu, %s)", search.first / spec->pitch,
                               column / 4,
                               (const char *[]){"red", "green", "blue", "alpha"}[column % 4]);
    else if (spec->pitch < spec->count)
        g_string_append_printf(text, " (row %zu, column %zu)", search.first / spec->pitch, column);
    g_string_append(text, ": expected ");
    append_element(text, buffer->expected, spec->type, search.first);
    g_string_append(text, ", actual ");
    append_element(text, buffer->actual, spec->type, search.first);
    if (looks_unwritten(buffer, search.first))
        g_string_append(text, " (the poison: never written)");
    g_string_append_printf(text, "; %zu of %zu differ", search.wrong,
                           spec->count / spec->pitch * spec->columns);
    append_largest_errors(text, buffer);
    return g_string_free(text, FALSE);
}

static char *verify(struct case_run *run) {
    case_call(run, run->plan->variant.verify, VIEW_VERIFY);
    g_autofree char *mismatch = g_steal_pointer(&run->mismatch);
    return mismatch ? g_strconcat("wrong output: ", mismatch, NULL) : NULL;
}

char *outputs_compare(struct case_run *run) {
    g_autoptr(GString) complaints = g_string_new(NULL);
    for (size_t i = 0; i < run->buffers->len; i++) {
        struct buffer *buffer = buffer_at(run, i);
        g_autofree char *complaint = buffer_is_compared(buffer) ? buffer_compare(buffer) : NULL;
        if (complaint)
            g_string_append_printf(complaints, "%s%s", complaints->len ? ". Also " : "", complaint);
    }
    return complaints->len ? g_strdup(complaints->str) : NULL;
}

char *outputs_judge(struct case_run *run) {
    char *complaint = outputs_compare(run);
    return complaint ? complaint : verify(run);
}
