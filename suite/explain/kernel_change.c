/* Words what differs between a kernel's two sides, and nothing that does not. */
#include "explain/kernel_change.h"

#include "util/text.h"

#include <math.h>

enum { MOST_INSTRUCTIONS_NAMED = 6 };

struct kernel_change kernel_change_of(const json_t *entry, const json_t *sm) {
    return (struct kernel_change){json_object_get(entry, "before"), json_object_get(entry, "after"),
                                  sm, json_text(entry, "diff"), json_object_get(entry, "counters")};
}

bool kernel_differs_in(const struct kernel_change *change, const char *key) {
    const json_t *before = json_object_get(change->before, key),
                 *after = json_object_get(change->after, key);
    if (json_is_number(before) && json_is_number(after))
        return json_number_value(before) != json_number_value(after);
    return before && after && !json_equal(before, after);
}

bool kernel_has_changed(const struct kernel_change *change) {
    static const char *const keys[] = {"name",      "launches",    "grid",         "block",
                                       "registers", "local_bytes", "shared_bytes", "code"};
    bool has_changed = !change->before || !change->after;
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        has_changed |= kernel_differs_in(change, keys[i]);
    return has_changed;
}

static void append_size(GString *text, const json_t *size) {
    size_t used = json_array_size(size);
    while (used > 1 && json_number_value(json_array_get(size, used - 1)) == 1)
        used--;
    for (size_t i = 0; i < used; i++)
        g_string_append_printf(text, "%s%.0f", i ? "x" : "",
                               json_number_value(json_array_get(size, i)));
}

char *kernel_describe_size(const struct kernel_change *change, const char *key) {
    GString *text = g_string_new(NULL);
    append_size(text, json_object_get(change->before, key));
    g_string_append(text, " -> ");
    append_size(text, json_object_get(change->after, key));
    return g_string_free(text, FALSE);
}

static void add_size(GString *list, const struct kernel_change *change, const char *key) {
    g_autofree char *sizes = kernel_describe_size(change, key);
    if (kernel_differs_in(change, key))
        text_add_item(list, ", ", "%s %s", key, sizes);
}

static void add_amount(GString *list, const struct kernel_change *change, const char *key,
                       const char *label, const char *unit) {
    if (kernel_differs_in(change, key))
        text_add_item(list, ", ", "%s %.9g -> %.9g%s", label, json_amount(change->before, key),
                      json_amount(change->after, key), unit);
}

static void add_occupancy(GString *list, const struct kernel_change *change) {
    struct occupancy before = kernel_occupancy(change->before, change->sm);
    struct occupancy after = kernel_occupancy(change->after, change->sm);
    if (before.share <= 0 || after.share <= 0 || before.share == after.share)
        return;
    text_add_item(list, ", ", "occupancy %.0f%% -> %.0f%%", 100 * before.share, 100 * after.share);
    if (after.share < 1)
        g_string_append_printf(list, " (limited by %s)", after.limit);
}

char *kernel_describe_launch(const struct kernel_change *change) {
    GString *list = g_string_new(NULL);
    if (kernel_differs_in(change, "name") && json_text(change->before, "name"))
        text_add_item(list, ", ", "in place of %s", json_text(change->before, "name"));
    add_amount(list, change, "launches", "launches", "");
    add_size(list, change, "block");
    add_size(list, change, "grid");
    add_amount(list, change, "registers", "registers", "");
    add_amount(list, change, "local_bytes", "local memory", " B");
    add_amount(list, change, "shared_bytes", "shared memory", " B");
    add_occupancy(list, change);
    return g_string_free(list, list->len == 0);
}

double kernel_count(const json_t *kernel, const char *pattern) {
    const char *kind;
    json_t *count;
    double sum = 0;
    json_object_foreach (json_object_get(kernel, "instructions"), kind, count)
        sum += g_regex_match_simple(pattern, kind, 0, 0) ? json_number_value(count) : 0;
    return sum;
}

struct shift {
    const char *kind;
    double before, after;
};

/* In standard errors of a count, so that 0 -> 4 comes before 100 -> 110. */
static double weight_of(const struct shift *shift) {
    return fabs(shift->after - shift->before) / sqrt(fabs(shift->after) + fabs(shift->before));
}

static int weightiest_first(const void *left, const void *right) {
    double one = weight_of(left), other = weight_of(right);
    return one != other
               ? (one < other) - (one > other)
               : strcmp(((const struct shift *)left)->kind, ((const struct shift *)right)->kind);
}

char *kernel_describe_mix(const struct kernel_change *change, const char *pattern, size_t most) {
    json_t *count, *before = json_object_get(change->before, "instructions"),
                   *after = json_object_get(change->after, "instructions");
    g_autoptr(json_t) kinds = json_object();
    g_autoptr(GArray) shifts = g_array_new(FALSE, FALSE, sizeof(struct shift));
    const char *kind;
    json_object_update(kinds, before);
    json_object_update(kinds, after);
    json_object_foreach (kinds, kind, count) {
        struct shift shift = {kind, json_amount(before, kind), json_amount(after, kind)};
        if (shift.before != shift.after && g_regex_match_simple(pattern, kind, 0, 0))
            g_array_append_val(shifts, shift);
    }
    g_array_sort(shifts, weightiest_first);
    GString *list = g_string_new(NULL);
    for (size_t i = 0; i < MIN(most, shifts->len); i++) {
        const struct shift *shift = &g_array_index(shifts, struct shift, i);
        text_add_item(list, ", ", "%s %.0f -> %.0f", shift->kind, shift->before, shift->after);
    }
    g_string_append(list, shifts->len > most ? ", ..." : "");
    return g_string_free(list, FALSE);
}

char *kernel_describe_code(const struct kernel_change *change) {
    if (!kernel_differs_in(change, "code"))
        return NULL;
    double before = kernel_count(change->before, ""), after = kernel_count(change->after, "");
    g_autofree char *mix = kernel_describe_mix(change, "", MOST_INSTRUCTIONS_NAMED);
    GString *list = g_string_new(NULL);
    if (before != after)
        text_add_item(list, ", ", "instructions %.0f -> %.0f", before, after);
    if (*mix)
        text_add_item(list, ", ", "%s", mix);
    else
        text_add_item(list, ", ",
                      before ? "the same instructions, with other operands or in another order"
                             : "its machine code changed");
    if (change->diff)
        g_string_append_printf(list, "; see %s", change->diff);
    return g_string_free(list, FALSE);
}
