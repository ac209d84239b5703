#include "explain/causes.h"

#include "explain/kernel_change.h"
#include "util/text.h"

#include <math.h>

enum { MOST_KERNELS_NAMED = 5 };
/* A profile is one process a side. Unchanged kernels differ by less than this between two. */
#define NOISE_SHARE 0.01
#define NOISE_NS_A_LAUNCH 32
/* Beside the largest loss, a smaller shift of an unchanged kernel is not worth a line. */
#define LEAST_SHARE_OF_LOSS 0.1

static double loss_ns(const struct kernel_change *change) {
    return json_amount(change->after, "ns") - json_amount(change->before, "ns");
}

static bool has_moved(const struct kernel_change *change) {
    return fabs(loss_ns(change)) >
           fmax(NOISE_SHARE * json_amount(change->before, "ns"),
                NOISE_NS_A_LAUNCH * json_amount(change->before, "launches"));
}

static const char *name_of(const struct kernel_change *change) {
    return json_text(change->after ? change->after : change->before, "name");
}

/* Those that changed or moved, in the profile's order: the largest loss first. */
static GArray *notable_changes(const json_t *profile) {
    GArray *changes = g_array_new(FALSE, FALSE, sizeof(struct kernel_change));
    double largest_ns = 0;
    size_t index;
    json_t *entry;
    json_array_foreach (json_object_get(profile, "kernels"), index, entry) {
        struct kernel_change change = {json_object_get(entry, "before"),
                                       json_object_get(entry, "after"),
                                       json_object_get(profile, "sm"), json_text(entry, "diff")};
        bool counts =
            has_moved(&change) && fabs(loss_ns(&change)) >= LEAST_SHARE_OF_LOSS * largest_ns;
        if (!name_of(&change) || !(counts || kernel_has_changed(&change)))
            continue;
        largest_ns = fmax(largest_ns, loss_ns(&change));
        g_array_append_val(changes, change);
    }
    return changes;
}

/* Copies and memsets have no registers. */
static char *describe_time(const struct kernel_change *change) {
    g_autofree char *before = text_duration(json_amount(change->before, "ns"));
    g_autofree char *after = text_duration(json_amount(change->after, "ns"));
    const char *kind =
        json_amount(change->after ? change->after : change->before, "registers") ? "kernel " : "";
    double launches = json_amount(change->after, "launches");
    if (!change->before)
        return g_strdup_printf("%s%s is new: %.9g added launch%s, %s", kind, name_of(change),
                               launches, launches == 1 ? "" : "es", after);
    if (!change->after)
        return g_strdup_printf("%s%s is gone: it took %s", kind, name_of(change), before);
    return g_strdup_printf("%s%s: %s -> %s", kind, name_of(change), before, after);
}

static void add_detail(GPtrArray *clues, const struct kernel_change *change, char *detail) {
    if (detail)
        g_ptr_array_add(clues, g_strconcat(name_of(change), ": ", detail, NULL));
    g_free(detail);
}

static void add_kernel(GPtrArray *clues, const struct kernel_change *change) {
    g_autofree char *time = describe_time(change);
    bool is_couple = change->before && change->after;
    g_autofree char *cause =
        is_couple && loss_ns(change) > 0 ? kernel_likeliest_cause(change) : NULL;
    g_ptr_array_add(clues, g_strconcat(time, cause ? ", " : NULL, cause, NULL));
    if (!is_couple)
        return;
    add_detail(clues, change, kernel_describe_launch(change));
    add_detail(clues, change, kernel_describe_code(change));
}

static const json_t *profile_of(const struct judged_case *judged) {
    const struct case_result *result = case_unviewed(judged->candidate);
    g_autofree char *digest = result->opaque.profile ? case_digest(judged->base) : NULL;
    return digest && g_strcmp0(digest, json_text(result->opaque.profile, "stands_for")) == 0
               ? result->opaque.profile
               : NULL;
}

bool causes_add_clues(struct judged_case *judged) {
    const json_t *profile = profile_of(judged);
    if (!profile)
        return false;
    g_autoptr(GArray) changes = notable_changes(profile);
    if (changes->len == 0 || loss_ns(&g_array_index(changes, struct kernel_change, 0)) <= 0)
        g_ptr_array_add(
            judged->clues,
            g_strdup("no kernel was slower in one more traced run of each side: look at "
                     "the host, the gaps between launches, or the machine"));
    for (size_t i = 0; i < MIN(changes->len, MOST_KERNELS_NAMED); i++)
        add_kernel(judged->clues, &g_array_index(changes, struct kernel_change, i));
    if (changes->len > MOST_KERNELS_NAMED)
        g_ptr_array_add(judged->clues,
                        g_strdup_printf("and %u more, in the case's `profile` in the results",
                                        changes->len - MOST_KERNELS_NAMED));
    return changes->len;
}
