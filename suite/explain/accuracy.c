/* What changed in the outputs of cases that passed, and in how strictly they are compared. */
#include "explain/account.h"

#include "util/text.h"

#include <math.h>

enum { MOST_NOTES = 10 };
/* An output that varies has no digest, and its largest error varies with it. */
#define LEAST_GROWTH_IF_VARYING 4
/* A stored tolerance has lost its last digits. This is the least change that the message shows. */
#define LEAST_LOOSENING (1 + 1e-5)

/* Null if the buffer is checked as strictly as it was. */
static char *describe_loosening(const struct output *before, const struct output *after) {
    if (!after || (before->is_compared && !after->is_compared))
        return g_strdup_printf("'%s' is no longer %s", before->name,
                               after ? "compared" : "checked");
    if (!before->is_compared || !(after->absolute > before->absolute * LEAST_LOOSENING ||
                                  after->relative > before->relative * LEAST_LOOSENING))
        return NULL;
    return g_strdup_printf("tolerance of '%s' loosened from %g + %g to %g + %g x expected",
                           before->name, before->absolute, before->relative, after->absolute,
                           after->relative);
}

/* `edits` maps each edit to the names of the cases that have it. */
static void find_loosenings(const struct judged_case *judged, json_t *edits) {
    ARRAY_FOREACH (struct output, before, judged->base->outputs) {
        g_autofree char *edit =
            describe_loosening(before, output_named(judged->candidate->outputs, before->name));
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
    const char *case_name;
    const struct output *before, *after;
};

static double growth(const struct output *before, const struct output *after) {
    double old = before->error, new = after->error;
    return new == old ? 1 : old > 0 ? new / old : INFINITY;
}

static bool differs(const struct judged_case *judged, const struct output *before,
                    const struct output *after) {
    if (!before || !before->is_compared || !after->is_compared)
        return false;
    if (before->digest && after->digest)
        return !g_str_equal(before->digest, after->digest);
    return !judged->is_identical && growth(before, after) > LEAST_GROWTH_IF_VARYING;
}

static void find_differences(const struct judged_case *judged, GArray *differences) {
    ARRAY_FOREACH (struct output, after, judged->candidate->outputs) {
        struct difference found = {judged->name, output_named(judged->base->outputs, after->name),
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
                            found.case_name, found.after->name, found.before->error,
                            found.after->error, found.before->relative_error,
                            found.after->relative_error));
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
        if (!judged->base || !judged->candidate || !judged->candidate->outputs)
            continue;
        find_loosenings(judged, edits);
        if (judged->compared && g_strcmp0(judged->base->inputs, judged->candidate->inputs) == 0)
            find_differences(judged, differences);
    }
    list_edits(comparison, edits);
    note_differences(comparison, differences);
}
