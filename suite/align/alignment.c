#include "align/alignment.h"

#include "store/launches.h"
#include "util/text.h"

#include <math.h>

/* The pause between two plain launches. In a graph, or after an early start, CUPTI puts part of it
 * within the kernel's own time. */
#define PAUSE_NS 1000
/* How far the same launch may move, in every round of a side, for what surrounds it. Among 500 on
 * an H200, kernels moved by up to 300 ns and memsets by 384. */
enum { KERNEL_SHIFT_NS = 400, MEMSET_SHIFT_NS = 800 };
#define LEAST_CHANGE_OF_COMPANY 0.05
#define LEAST_SHARE_ALONE 1e-3
/* A loop of so many launches that less would cost it one does not repeat its count exactly. */
#define LEAST_SLOWDOWN_OF_A_LOOP 0.02

static bool lists_in_every_round(const struct case_result *rest, const char *kernel) {
    for (size_t i = 0; rest && i < rest->rounds->len; i++)
        if (!json_object_get(case_round(rest, i)->kernels_ns, kernel))
            return false;
    return true;
}

/* As keys: the kernels that either side has in its rest, and both launched. */
static json_t *common_members(const struct case_result *base, const struct case_result *candidate) {
    const json_t *lists[] = {base->members, candidate->members};
    json_t *common = json_object();
    for (size_t side = 0; side < G_N_ELEMENTS(lists); side++)
        for (size_t i = 0; i < json_array_size(lists[side]); i++) {
            const char *kernel = json_string_value(json_array_get(lists[side], i));
            if (kernel && lists_in_every_round(base, kernel) &&
                lists_in_every_round(candidate, kernel) &&
                lists_in_every_round(candidate->pair, kernel))
                json_object_set_new(common, kernel, json_true());
        }
    return common;
}

static void sum_members(struct round *round, json_t *members) {
    const json_t *listed = round->kernel_launches;
    json_t *kernels = json_object(), *member;
    const char *kernel;
    double ns = 0, launches = 0;
    json_object_foreach (members, kernel, member) {
        json_object_set(kernels, kernel, json_object_get(round->kernels_ns, kernel));
        ns += json_amount(kernels, kernel);
        launches += json_number_value(json_array_get(json_object_get(listed, kernel), 0));
    }
    json_decref(round->kernels_ns);
    round->kernels_ns = kernels;
    round->values[MEASURE_TIME] = round->samples_ns[0] = fmax(1, ns);
    if (listed)
        round->values[MEASURE_LAUNCHES] = launches;
}

/* The stored base, the candidate and its pair. The last may be null. */
enum { BASE, CANDIDATE, PAIR, SIDES };

static void make_views(struct alignment *alignment, const struct case_result *sides[SIDES],
                       struct case_result *views[SIDES]) {
    for (int side = 0; side < SIDES; side++)
        if (sides[side] && !views[side])
            sides[side] = views[side] = case_view(sides[side]);
    views[CANDIDATE]->pair = views[PAIR];
    alignment->views[0] = views[BASE];
    alignment->views[1] = views[CANDIDATE];
}

/* The other work that ran beside it, on average. */
static double company_of(const struct case_result *result) {
    return case_manner(result, MANNER_SHARED_NS) / case_median(result, MEASURE_TIME);
}

/* At worst, a kernel makes no headway in the share of its time that it newly shares. */
static void allow_for_manner(struct alignment *alignment, const struct case_result *base,
                             const struct case_result *candidate) {
    double shared = (company_of(candidate) - company_of(base)) / fmax(1, company_of(base));
    double launches = fmax(1, case_median(base, MEASURE_LAUNCHES));
    double joined =
        case_manner(candidate, MANNER_JOINED) / fmax(1, case_median(candidate, MEASURE_LAUNCHES)) -
        case_manner(base, MANNER_JOINED) / launches;
    alignment->shares_less = shared < -LEAST_CHANGE_OF_COMPANY;
    alignment->sharing_allowance = 1 / CLAMP(1 - shared, LEAST_SHARE_ALONE, 1) - 1;
    alignment->joining_allowance =
        fabs(joined) * launches * PAUSE_NS / case_median(base, MEASURE_TIME);
}

/* Such a loop ends within a launch of where it did. */
static bool is_cut_short(struct launches before, struct launches after, double tolerance) {
    if (before.count < LEAST_RECURRENCES || after.count == 0 || after.count >= before.count)
        return false;
    double was_ns = before.ns / before.count, is_ns = after.ns / after.count;
    return is_ns > was_ns * (1 + LEAST_SLOWDOWN_OF_A_LOOP + tolerance) &&
           after.ns > before.ns * (1 - tolerance) - is_ns &&
           after.ns < before.ns * (1 + tolerance) + was_ns / 2;
}

/* A kernel's own launches, or in a total those of the kernels that were swapped. */
static void look_for_timed_loop(struct alignment *alignment, const struct case_result *base,
                                const struct case_result *candidate) {
    const struct case_result *sides[] = {base, candidate};
    bool is_kernel = case_has_launch_times(base) && !base->host_bound && !alignment->footing &&
                     case_manner(base, MANNER_SHAPES) == case_manner(candidate, MANNER_SHAPES);
    bool may_have_swapped = base->role == ROLE_TOTAL && case_launches_vary(base);
    for (size_t i = 0; (is_kernel || may_have_swapped) && i < G_N_ELEMENTS(sides); i++)
        alignment->loop[i] = is_kernel ? (struct launches){case_median(sides[i], MEASURE_LAUNCHES),
                                                           case_median(sides[i], MEASURE_TIME)}
                                       : counts_unmatched(sides[i], sides[!i]);
    alignment->is_cut_short = is_cut_short(alignment->loop[0], alignment->loop[1],
                                           is_kernel ? 0 : LEAST_SLOWDOWN_OF_A_LOOP);
}

static void settle_counts(struct alignment *alignment, const struct case_result *sides[SIDES],
                          struct case_result *views[SIDES], int reference) {
    g_autoptr(json_t) counts = counts_settle(sides[reference], sides[CANDIDATE]);
    if (json_object_size(counts) == 0)
        return;
    make_views(alignment, sides, views);
    bool is_kernel = json_object_get(counts, OWN_KERNEL);
    alignment->footing = is_kernel ? FOOTING_PER_LAUNCH : FOOTING_SAME_COUNTS;
    for (int side = 0; side < SIDES; side++)
        if (views[side] && !is_kernel)
            counts_apply(views[side], counts);
        else if (views[side] && case_has_launch_times(views[side]))
            case_use_launch_times(views[side]);
}

static const char *code_of(const struct case_result *kernel) {
    const GArray *built = kernel->build.kernels;
    return array_count(built) == 1 ? g_array_index(built, struct built_kernel, 0).code : NULL;
}

static bool has_same_shapes(const struct case_result *base, const struct case_result *candidate) {
    return case_manner(base, MANNER_SHAPES) == case_manner(candidate, MANNER_SHAPES) &&
           g_strcmp0(g_strrstr(base->name, SIZE_MARK), g_strrstr(candidate->name, SIZE_MARK)) == 0;
}

static bool has_edited_member(const struct case_result *base, const struct case_result *candidate) {
    ARRAY_FOREACH (struct built_kernel, after, candidate->build.kernels) {
        const struct built_kernel *before = build_kernel(&base->build, after->name);
        if (before && (!before->code || before->code != after->code))
            return true;
    }
    return false;
}

/* Launches move both ways, so their sum does by the root of their number. But once the program
 * around them has another pace or other buffers, each turn of its loop repeats the same move. An
 * edited kernel gets nothing, and so still answers within a group that does. */
static void allow_for_surroundings(struct alignment *alignment, const struct case_result *base,
                                   const struct case_result *candidate) {
    g_autofree char *kernel = case_kernel(candidate);
    bool has_no_code = kernel && !kernel_has_code(kernel);
    bool has_same_code = has_no_code || (code_of(base) && code_of(base) == code_of(candidate));
    if (kernel && !(has_same_code && has_same_shapes(base, candidate)))
        return;
    double launches = fmax(1, case_median(base, MEASURE_LAUNCHES));
    bool is_per_launch = alignment->footing == FOOTING_PER_LAUNCH;
    double each_ns =
        (has_no_code ? MEMSET_SHIFT_NS : KERNEL_SHIFT_NS) / (is_per_launch ? launches : 1);
    bool move_together =
        case_manner(base, MANNER_AMONG) != case_manner(candidate, MANNER_AMONG) &&
        (is_per_launch || case_median(candidate, MEASURE_LAUNCHES) == launches) &&
        (kernel || (base->role == ROLE_REST && !has_edited_member(base, candidate)));
    alignment->floor_ns = each_ns * sqrt(launches);
    if (move_together)
        alignment->moving_allowance =
            (each_ns * launches - alignment->floor_ns) / case_median(base, MEASURE_TIME);
}

struct alignment alignment_of(const struct case_result *base, const struct case_result *candidate) {
    struct alignment alignment = {0};
    if (!case_has(base, MEASURE_LAUNCHES) || !case_has(candidate, MEASURE_LAUNCHES))
        return alignment;
    const struct case_result *sides[SIDES] = {base, candidate, candidate->pair};
    struct case_result *views[SIDES] = {0};
    int reference = case_has(candidate->pair, MEASURE_LAUNCHES) ? PAIR : BASE;
    g_autoptr(json_t) members = base->role == ROLE_REST ? common_members(base, candidate) : NULL;
    alignment.is_empty = members && json_object_size(members) == 0;
    allow_for_manner(&alignment, sides[reference], candidate);
    if (json_object_size(members))
        make_views(&alignment, sides, views);
    for (int side = 0; members && side < SIDES; side++)
        for (size_t i = 0; views[side] && i < views[side]->rounds->len; i++)
            sum_members(case_round(views[side], i), members);
    settle_counts(&alignment, sides, views, reference);
    look_for_timed_loop(&alignment, sides[reference], sides[CANDIDATE]);
    allow_for_surroundings(&alignment, sides[reference], sides[CANDIDATE]);
    return alignment;
}

void alignment_clear(struct alignment *alignment) {
    case_result_free(alignment->views[0]);
    case_result_free(alignment->views[1]);
}

double alignment_allowance(const struct alignment *alignment, const struct case_result *result,
                           enum measure measure) {
    if (measure == MEASURE_ELAPSED)
        return result->parent ? alignment->sharing_allowance : 0;
    return (1 + alignment->sharing_allowance) * (1 + alignment->joining_allowance) *
               (1 + alignment->moving_allowance) -
           1;
}

double alignment_floor(const struct case_result *result, enum measure measure) {
    double floor = measure_kinds[measure].floor;
    return measure == MEASURE_WAITS && result->role != ROLE_OWN ? floor + LEAST_RECURRENCES - 1
                                                                : floor;
}
