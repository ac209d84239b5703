#include "explain/profile.h"

#include "explain/kernel_change.h"
#include "trace/cases.h"
#include "util/text.h"

#include <math.h>

enum { KERNELS_KEPT = 32, KERNELS_DISASSEMBLED = 4 };

/* Either may be null. */
struct couple {
    json_t *kernels[2];
};

static json_t *kernels_of(const struct profiled *side, const struct case_result *other,
                          bool per_launch) {
    g_autoptr(json_t) all =
        survey_kernels(side->survey, side->result->name, cases_size_of(side->result));
    json_t *kernel, *own = json_array();
    size_t index;
    json_array_foreach (all, index, kernel) {
        const char *name = json_text(kernel, "name");
        if (per_launch) {
            json_object_set_new(
                kernel, "ns",
                json_real(round(json_amount(kernel, "ns") / json_amount(kernel, "launches"))));
            json_object_set_new(kernel, "launches", json_real(1));
        }
        if (cases_include(side->result, name) ||
            (other->role == ROLE_REST && cases_include(other, name)))
            json_array_append(own, kernel);
    }
    return own;
}

typedef bool likeness(const char *one, const char *other);

static bool have_one_name(const char *one, const char *other) {
    return g_str_equal(one, other);
}

static bool have_one_template(const char *one, const char *other) {
    size_t stem = strcspn(one, "<~");
    return stem == strcspn(other, "<~") && strncmp(one, other, stem) == 0;
}

/* A kernel does not take the place of a copy, whose name is not a symbol's. */
static bool are_both_kernels(const char *one, const char *other) {
    return !g_regex_match_simple("^(copy|memset) ", one, 0, 0) &&
           !g_regex_match_simple("^(copy|memset) ", other, 0, 0);
}

/* Negative unless exactly one is like it. */
static int find_only(const json_t *kernels, const json_t *kernel, likeness *are_alike) {
    int found = -1;
    for (size_t i = 0; i < json_array_size(kernels); i++) {
        if (!are_alike(json_text(json_array_get(kernels, i), "name"), json_text(kernel, "name")))
            continue;
        if (found >= 0)
            return -1;
        found = (int)i;
    }
    return found;
}

static void add_couple(GArray *couples, json_t *before, json_t *after) {
    struct couple couple = {{json_incref(before), json_incref(after)}};
    g_array_append_val(couples, couple);
}

static void couple_clear(void *couple) {
    json_decref(((struct couple *)couple)->kernels[0]);
    json_decref(((struct couple *)couple)->kernels[1]);
}

static void take_couples(GArray *couples, json_t *before, json_t *after, likeness *are_alike) {
    for (size_t i = json_array_size(after); i-- > 0;) {
        json_t *kernel = json_array_get(after, i);
        int match = find_only(before, kernel, are_alike);
        if (match < 0 || find_only(after, kernel, are_alike) < 0)
            continue;
        add_couple(couples, json_array_get(before, match), kernel);
        json_array_remove(before, match);
        json_array_remove(after, i);
    }
}

static double loss_ns(const struct couple *couple) {
    return json_amount(couple->kernels[1], "ns") - json_amount(couple->kernels[0], "ns");
}

static int largest_shift_first(const void *left, const void *right) {
    double one = fabs(loss_ns(left)), other = fabs(loss_ns(right));
    return (one < other) - (one > other);
}

static int largest_loss_first(const void *left, const void *right) {
    return (loss_ns(left) < loss_ns(right)) - (loss_ns(left) > loss_ns(right));
}

static GArray *match_kernels(json_t *before, json_t *after) {
    static likeness *const steps[] = {have_one_name, have_one_template, are_both_kernels};
    GArray *couples = g_array_new(FALSE, FALSE, sizeof(struct couple));
    g_array_set_clear_func(couples, couple_clear);
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++)
        take_couples(couples, before, after, steps[i]);
    for (size_t i = 0; i < json_array_size(before); i++)
        add_couple(couples, json_array_get(before, i), NULL);
    for (size_t i = 0; i < json_array_size(after); i++)
        add_couple(couples, NULL, json_array_get(after, i));
    g_array_sort(couples, largest_shift_first);
    g_array_set_size(couples, MIN(couples->len, KERNELS_KEPT));
    g_array_sort(couples, largest_loss_first);
    return couples;
}

/* Among the kernel's shapes that the other has too, or else among those that it launches more. */
static const char *longest_shape(const json_t *kernel, const json_t *other, bool is_common) {
    json_t *time, *shapes = json_object_get(kernel, "shapes");
    const char *shape, *longest = NULL;
    json_object_foreach (shapes, shape, time) {
        double own = json_amount(json_object_get(kernel, "counts"), shape);
        double others = json_amount(json_object_get(other, "counts"), shape);
        if ((is_common ? others > 0 : own > others) &&
            (!longest || json_number_value(time) > json_amount(shapes, longest)))
            longest = shape;
    }
    return longest;
}

/* A kernel may have many shapes. It shows one that changed, if any gave way to another. */
static json_t *describe_kernel(const struct couple *couple, int side, double *launch_ns) {
    const json_t *kernel = couple->kernels[side], *other = couple->kernels[!side];
    if (!kernel)
        return NULL;
    const char *own = longest_shape(kernel, other, false);
    const char *common = longest_shape(couple->kernels[1], couple->kernels[0], true);
    const char *shape = own && (!common || longest_shape(other, kernel, false)) ? own : common;
    json_t *facts = json_pack("{s:s, s:I, s:f}", "name", json_text(kernel, "name"), "ns",
                              (json_int_t)json_amount(kernel, "ns"), "launches",
                              json_amount(kernel, "launches"));
    json_object_update_new(facts, json_loads(shape, 0, NULL));
    *launch_ns = json_amount(json_object_get(kernel, "shapes"), shape) /
                 json_amount(json_object_get(kernel, "counts"), shape);
    return facts;
}

/* CUPTI does not count the stack as local memory. */
static const struct kernel_code *add_code(json_t *facts, const json_t *kernel,
                                          const struct cubins *cubins) {
    const struct kernel_code *code = kernel ? cubins_find(cubins, json_text(kernel, "symbol"),
                                                          (guint32)json_amount(facts, "registers"))
                                            : NULL;
    if (!code)
        return NULL;
    g_autofree char *digest = kernel_code_digest(code);
    json_object_set_new(facts, "code", json_string(digest));
    if (code->stack_bytes > json_amount(facts, "local_bytes"))
        json_object_set_new(facts, "local_bytes", json_integer(code->stack_bytes));
    return code;
}

/* Copies have no registers. */
static bool is_slower_per_launch(const struct suspect *found) {
    return json_amount(json_object_get(found->entry, "before"), "registers") &&
           json_amount(json_object_get(found->entry, "after"), "registers") &&
           found->launch_ns[1] > found->launch_ns[0] * (1 + NOISE_SHARE) + NOISE_NS_A_LAUNCH;
}

/* Launches that were added are not in that loss. */
static double share_of_loss(const GArray *couples, const struct couple *couple) {
    const json_t *before = couple->kernels[0], *after = couple->kernels[1];
    double all_ns = 0, own_ns = json_amount(after, "ns") - json_amount(before, "ns") *
                                                               json_amount(after, "launches") /
                                                               json_amount(before, "launches");
    ARRAY_FOREACH (struct couple, other, couples)
        all_ns += fmax(0, loss_ns(other));
    return fmin(own_ns, loss_ns(couple)) / all_ns;
}

static json_t *describe_couples(const GArray *couples, const struct profiled sides[2],
                                struct assembly *assembly, struct suspect *suspect) {
    json_t *entries = json_array();
    for (size_t i = 0, asked = 0; i < couples->len; i++) {
        const struct couple *couple = &g_array_index(couples, struct couple, i);
        struct suspect found = {.sm = sides[1].survey->limits};
        json_t *facts[2];
        for (int side = 0; side < 2; side++) {
            facts[side] = describe_kernel(couple, side, &found.launch_ns[side]);
            found.codes[side] = add_code(facts[side], couple->kernels[side], sides[side].cubins);
            found.identities[side] = json_interned(couple->kernels[side], "symbol");
        }
        found.entry = json_pack("{s:o*, s:o*}", "before", facts[0], "after", facts[1]);
        bool is_suspect = i == 0 && loss_ns(couple) > 0 && is_slower_per_launch(&found);
        if (is_suspect) {
            found.share = share_of_loss(couples, couple);
            *suspect = found;
        }
        if (found.codes[0] && found.codes[1] &&
            (is_suspect ||
             !g_str_equal(json_text(facts[0], "code"), json_text(facts[1], "code"))) &&
            asked++ < KERNELS_DISASSEMBLED)
            assembly_ask(assembly, found.entry, found.codes);
        json_array_append_new(entries, found.entry);
    }
    return entries;
}

json_t *profile_new(const struct profiled sides[2], bool per_launch, struct assembly *assembly,
                    struct suspect *suspect) {
    g_autoptr(json_t) before = kernels_of(&sides[0], sides[1].result, per_launch);
    g_autoptr(json_t) after = kernels_of(&sides[1], sides[0].result, per_launch);
    if (json_array_size(before) == 0 || json_array_size(after) == 0)
        return NULL;
    g_autoptr(GArray) couples = match_kernels(before, after);
    g_autofree char *digest = case_digest(sides[0].result);
    return json_pack("{s:s, s:O*, s:o}", "stands_for", digest, "sm", sides[1].survey->limits,
                     "kernels", describe_couples(couples, sides, assembly, suspect));
}
