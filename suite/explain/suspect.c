#include "explain/suspect.h"

#include "explain/blame.h"
#include "explain/lines.h"
#include "trace/symbols.h"
#include "util/files.h"
#include "util/progress.h"
#include "util/text.h"

#include <math.h>

/* The profiled launch is the first of its shape, and its arguments need not be the slow ones. */
#define LEAST_OF_THE_LOSS (1 / 3.0)
/* Below this share of every unit's peak, a kernel waits more than it works. */
#define LEAST_BOUNDING_SHARE 0.6

static bool is_size(const json_t *size, const double numbers[3]) {
    for (size_t i = 0; i < 3; i++)
        if (json_number_value(json_array_get(size, i)) != numbers[i])
            return false;
    return true;
}

/* An autotuner's variants of a kernel can differ in their registers alone. */
static const struct counted_launch *find_launch(const struct suspect *suspect, int side) {
    const json_t *facts = json_object_get(suspect->entry, side ? "after" : "before");
    ARRAY_FOREACH (struct counted_launch, launch, suspect->launches[side]) {
        g_autofree char *identity = symbol_identity(launch->symbol);
        if (g_str_equal(identity, suspect->identities[side]) &&
            is_size(json_object_get(facts, "grid"), launch->grid) &&
            is_size(json_object_get(facts, "block"), launch->block) &&
            (json_amount(facts, "registers") == launch->registers ||
             (suspect->codes[side] && suspect->codes[side]->registers == launch->registers)))
            return launch;
    }
    return NULL;
}

static json_t *describe_bound(const struct counted_launch *launch) {
    if (!launch->busiest)
        return NULL;
    return launch->busiest_share < LEAST_BOUNDING_SHARE
               ? json_pack("{s:s}", "by", "latency")
               : json_pack("{s:s, s:f}", "by", launch->busiest, "share", launch->busiest_share);
}

static json_t *describe_counters(const struct counted_launch *const launches[2],
                                 const struct diagnosis *diagnosis) {
    json_t *causes = json_array();
    ARRAY_FOREACH (struct measured_cause, cause, diagnosis->causes)
        json_array_append_new(causes, json_pack("{s:s, s:s, s:f, s:f, s:f}", "name", cause->name,
                                                "counted", cause->counted, "before",
                                                round(cause->before), "after", round(cause->after),
                                                "share", round(100 * cause->share) / 100));
    return json_pack("{s:o, s:{s:s, s:f, s:f}, s:o*, s:o*}", "causes", causes, "stall", "waiting",
                     stall_kinds[diagnosis->stall].words, "before_ns",
                     round(diagnosis->stall_ns[0]), "after_ns", round(diagnosis->stall_ns[1]),
                     "bound_before", describe_bound(launches[0]), "bound_after",
                     describe_bound(launches[1]));
}

static bool has_line_table(const GArray *listing) {
    return g_array_index(listing, struct listed_instruction, 0).frames;
}

/* A guess at the lines would only contradict a measured cause. */
static GArray *find_lines(const struct suspect *suspect, const GArray *const listings[2],
                          const struct counted_launch *const launches[2], const GArray *causes) {
    g_autofree char *scratch = file_make_scratch(NULL);
    if (!scratch)
        return NULL;
    struct line_map *map = line_map_new(suspect->roots, scratch);
    struct kernel_change change = kernel_change_of(suspect->entry, suspect->sm);
    GArray *lines = causes ? blame_by_counters(map, listings, launches, causes)
                           : blame_by_code(map, listings, &change);
    line_map_free(map);
    file_remove_tree(scratch);
    return lines;
}

bool suspect_examine(const struct suspect *suspect, const struct assembly *assembly,
                     const struct comparison *comparison, const struct judged_case *judged) {
    const struct counted_launch *const launches[] = {find_launch(suspect, 0),
                                                     find_launch(suspect, 1)};
    const GArray *const listings[] = {assembly_listing(assembly, suspect->codes[0]),
                                      assembly_listing(assembly, suspect->codes[1])};
    struct kernel_change change = kernel_change_of(suspect->entry, suspect->sm);
    g_autoptr(GArray) causes = NULL;
    if (launches[0] && launches[1] &&
        launches[1]->ns - launches[0]->ns >=
            LEAST_OF_THE_LOSS * (suspect->launch_ns[1] - suspect->launch_ns[0])) {
        struct diagnosis diagnosis = diagnose(launches);
        json_object_set_new(suspect->entry, "counters", describe_counters(launches, &diagnosis));
        causes = diagnosis.causes;
    } else if (launches[0] && launches[1]) {
        notice("%s: its cause is not measured: its kernel's first launch, which is the one "
               "profiled, does not show the loss",
               judged->name);
    } else if (suspect->launches[0] && suspect->launches[1]) {
        notice("%s: its cause is not measured: ncu gave no launch of its kernel in that shape",
               judged->name);
    }
    if (!listings[0] || !listings[1])
        return false;
    if (!has_line_table(listings[1]))
        return kernel_differs_in(&change, "code");
    g_autoptr(GArray) lines = find_lines(suspect, listings, launches, causes);
    ARRAY_FOREACH (struct source_line, line, lines) {
        line->within = json_text(change.after, "name");
        line->share *= suspect->share;
        lines_keep(comparison, judged, suspect->roots[1], *line);
    }
    return false;
}
