#include "judge/refresh.h"

#include "util/text.h"

#include <math.h>

bool refresh_can_store(const struct case_result *result) {
    return result->status != CASE_FAILED && !result->disturbed;
}

static bool is_same_machine(const struct machine *one, const struct machine *other) {
    for (int field = 0; field < MACHINE_FIELDS; field++)
        if (g_strcmp0(one->field[field], other->field[field]) != 0)
            return false;
    return true;
}

static void keep_old(struct results *refreshed, struct results *old, const char *name) {
    struct case_result *kept = results_take(old, name);
    if (!kept->origin && !is_same_machine(&old->machine, &refreshed->machine)) {
        kept->origin = g_new0(struct machine, 1);
        machine_copy(kept->origin, &old->machine);
    }
    results_put(refreshed, kept);
}

static bool covers_any(const struct declaration *declaration, const struct results *measured) {
    for (size_t i = 0; i < measured->cases->len; i++)
        if (refresh_can_store(results_case(measured, i)) &&
            name_matches(declaration->subject, results_case(measured, i)->name))
            return true;
    return false;
}

/* A slowdown that the baseline already holds must not be allowed a second time. */
static json_t *reflected_declarations(const struct results *old, const struct results *measured,
                                      const GPtrArray *declarations) {
    const json_t *before = old ? json_object_get(old->extras, "declarations") : NULL;
    json_t *reflected = json_array();
    for (size_t i = 0; i < declarations->len; i++) {
        g_autofree char *text = declaration_describe(g_ptr_array_index(declarations, i));
        g_autoptr(json_t) line = text_to_json(text);
        bool is_reflected = covers_any(g_ptr_array_index(declarations, i), measured);
        for (size_t j = 0; j < json_array_size(before); j++)
            is_reflected |= json_equal(json_array_get(before, j), line);
        if (is_reflected)
            json_array_append(reflected, line);
    }
    return reflected;
}

/* The old cases that a stored measurement replaces, under the same name or a new one. */
static GHashTable *find_replaced(const struct results *old, const struct results *measured,
                                 const struct rules *rules) {
    GHashTable *replaced = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < measured->cases->len; i++) {
        struct case_result *result = results_case(measured, i);
        if (refresh_can_store(result))
            g_hash_table_insert(
                replaced, (void *)comparison_find_base(old, measured, rules, result->name), result);
    }
    return replaced;
}

/* In the old order, so that the diff shows only what changed. */
static void carry_over(struct results *refreshed, struct results *old, struct results *measured,
                       const struct rules *rules) {
    g_autoptr(GHashTable) replaced = find_replaced(old, measured, rules);
    g_autoptr(GPtrArray) cases = g_ptr_array_new();
    g_ptr_array_extend(cases, old->cases, NULL, NULL);
    for (size_t i = 0; i < cases->len; i++) {
        const struct case_result *result = g_ptr_array_index(cases, i);
        const struct case_result *successor = g_hash_table_lookup(replaced, result);
        if (successor)
            results_put(refreshed, results_take(measured, successor->name));
        else if (results_find(measured, result->name) ||
                 !name_matches_any(rules->filters, result->name))
            keep_old(refreshed, old, result->name);
    }
}

struct results *refresh_baseline(struct results *old, struct results *measured,
                                 const struct rules *rules) {
    struct results *refreshed = results_new();
    g_autoptr(json_t) reflected = reflected_declarations(old, measured, rules->declarations);
    results_copy_header(refreshed, measured);
    if (json_array_size(reflected))
        json_object_set(refreshed->extras, "declarations", reflected);
    if (old)
        carry_over(refreshed, old, measured, rules);
    for (size_t i = 0; i < measured->cases->len;)
        if (refresh_can_store(results_case(measured, i)))
            results_put(refreshed, results_take(measured, results_case(measured, i)->name));
        else
            i++;
    return refreshed;
}

double refresh_least_visible(const struct results *measured, size_t index,
                             const struct settings *settings, double *margin) {
    const struct case_result *result = results_case(measured, index);
    size_t rounds = result->rounds->len;
    *margin = settings_for_case(settings, result->name, result->host_bound).threshold;
    if (result->status != CASE_OK || result->disturbed)
        return 0;
    g_autofree double *medians = case_round_medians(result);
    *margin = fmax(*margin, measured->timer_floor_ns / sample_median(medians, rounds));
    return least_visible_change(medians, rounds, medians, rounds,
                                verdict_level(measured->cases->len, 1));
}
