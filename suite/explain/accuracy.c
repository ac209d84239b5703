/* What changed in the outputs of cases that passed, and in how strictly they are compared. */
#include "explain/account.h"

#include "util/text.h"

#include <math.h>

enum { MOST_NOTES = 10 };
/* An output that varies has no digest, and its largest error varies with it. */
#define LEAST_GROWTH_IF_VARYING 4
/* A stored tolerance has lost its last digits. This is the least change that the message shows. */
#define LEAST_LOOSENING (1 + 1e-5)

static bool is_compared(const json_t *output) {
    return json_object_get(output, "absolute");
}

static bool has_grown(const json_t *before, const json_t *after, const char *key) {
    return json_amount(after, key) > json_amount(before, key) * LEAST_LOOSENING;
}

/* Null if the buffer is checked as strictly as it was. */
static char *describe_loosening(const char *name, const json_t *before, const json_t *after) {
    if (is_compared(before) ? !is_compared(after) : !after)
        return g_strdup_printf("'%s' is no longer %s", name, after ? "compared" : "checked");
    if (!is_compared(before) ||
        !(has_grown(before, after, "absolute") || has_grown(before, after, "relative")))
        return NULL;
    return g_strdup_printf("tolerance of '%s' loosened from %g + %g to %g + %g x expected", name,
                           json_amount(before, "absolute"), json_amount(before, "relative"),
                           json_amount(after, "absolute"), json_amount(after, "relative"));
}

/* `edits` maps each edit to the names of the cases that have it. */
static void find_loosenings(const struct judged_case *judged, json_t *edits) {
    const char *name;
    json_t *before;
    json_object_foreach (judged->base->outputs, name, before) {
        g_autofree char *edit =
            describe_loosening(name, before, json_object_get(judged->candidate->outputs, name));
        if (edit && !json_object_get(edits, edit))
            json_object_set_new(edits, edit, json_array());
        if (edit)
            json_array_append_new(json_object_get(edits, edit), json_string(judged->name));
    }
}

static void list_edits(struct comparison *comparison, json_t *edits) {
    const char *edit;
    json_t *cases;
    json_object_foreach (edits, edit, cases) {
        GString *line = g_string_new(NULL);
        size_t others = json_array_size(cases) - 1;
        g_string_printf(line, "%s, in %s", edit, json_string_value(json_array_get(cases, 0)));
        if (others)
            g_string_append_printf(line, " and %zu other case%s", others, plural(others));
        g_ptr_array_add(comparison->gate_edits, g_string_free(line, FALSE));
    }
}

struct difference {
    const char *case_name, *buffer;
    const json_t *before, *after;
};

static double growth(const json_t *before, const json_t *after) {
    double old = json_amount(before, "error"), new = json_amount(after, "error");
    return new == old ? 1 : old > 0 ? new / old : INFINITY;
}

static bool differs(const struct judged_case *judged, const json_t *before, const json_t *after) {
    if (!is_compared(before) || !is_compared(after))
        return false;
    if (json_text(before, "digest") && json_text(after, "digest"))
        return !g_str_equal(json_text(before, "digest"), json_text(after, "digest"));
    return !judged->is_identical && growth(before, after) > LEAST_GROWTH_IF_VARYING;
}

static void find_differences(const struct judged_case *judged, GArray *differences) {
    const char *name;
    json_t *after;
    json_object_foreach (judged->candidate->outputs, name, after) {
        struct difference found = {judged->name, name, json_object_get(judged->base->outputs, name),
                                   after};
        if (differs(judged, found.before, after))
            g_array_append_val(differences, found);
    }
}

static int most_growth_first(const void *left, const void *right) {
    const struct difference *one = left, *other = right;
    double first = growth(one->before, one->after), second = growth(other->before, other->after);
    return (first < second) - (first > second);
}

static void note_differences(struct comparison *comparison, GArray *differences) {
    g_array_sort(differences, most_growth_first);
    for (size_t i = 0; i < MIN(differences->len, MOST_NOTES); i++) {
        struct difference found = g_array_index(differences, struct difference, i);
        g_ptr_array_add(
            comparison->notes,
            g_strdup_printf("%s: '%s' passes, and differs from the base's: largest error %.3g -> "
                            "%.3g, relative %.3g -> %.3g.",
                            found.case_name, found.buffer, json_amount(found.before, "error"),
                            json_amount(found.after, "error"),
                            json_amount(found.before, "relative_error"),
                            json_amount(found.after, "relative_error")));
    }
    if (differences->len > MOST_NOTES)
        g_ptr_array_add(comparison->notes,
                        g_strdup_printf("%u more differ; see each case's `outputs` in the results.",
                                        differences->len - MOST_NOTES));
}

void accuracy_review(struct comparison *comparison) {
    g_autoptr(json_t) edits = json_object();
    g_autoptr(GArray) differences = g_array_new(FALSE, FALSE, sizeof(struct difference));
    for (size_t i = 0; i < comparison->cases->len; i++) {
        const struct judged_case *judged = comparison_case(comparison, i);
        if (!judged->base || !judged->candidate || !json_is_object(judged->candidate->outputs))
            continue;
        find_loosenings(judged, edits);
        if (judged->compared && g_strcmp0(judged->base->inputs, judged->candidate->inputs) == 0)
            find_differences(judged, differences);
    }
    list_edits(comparison, edits);
    note_differences(comparison, differences);
}
