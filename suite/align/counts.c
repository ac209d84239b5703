#include "align/counts.h"

#include "stats/stats.h"
#include "store/launches.h"
#include "util/text.h"

#include <math.h>

/* Only the choice of what to compare hangs on this, and no verdict. */
#define SHIFT_LEVEL 0.01

enum fact { LAUNCHES, LAUNCH_NS, SHAPES, NS, WEIGHT, WHOLE_NS };

/* 0 if the round lacks the kernel. Its weight is its time in launches of its mean shape. */
static double fact_of(const struct round *round, const char *kernel, enum fact fact) {
    const json_t *listed = json_object_get(round->kernel_launches, kernel);
    double own[] = {round->values[MEASURE_LAUNCHES], round->launch_ns, round->manner[MANNER_SHAPES],
                    round->values[MEASURE_TIME]};
    double facts[] = {json_number_value(json_array_get(listed, LAUNCHES)),
                      json_number_value(json_array_get(listed, LAUNCH_NS)),
                      json_number_value(json_array_get(listed, SHAPES)),
                      json_amount(round->kernels_ns, kernel),
                      0,
                      round->manner[MANNER_WHOLE_NS]};
    if (!*kernel)
        memcpy(facts, own, sizeof own);
    facts[WEIGHT] = facts[LAUNCH_NS] > 0 ? facts[NS] / facts[LAUNCH_NS] : 0;
    return facts[fact];
}

struct column {
    double values[RESULTS_MOST_ROUNDS];
    size_t count;
    double least, most, median;
};

static void read_column(struct column *column, const struct case_result *side, const char *kernel,
                        enum fact fact) {
    column->count = MIN(side->rounds->len, RESULTS_MOST_ROUNDS);
    column->least = INFINITY;
    column->most = -INFINITY;
    for (size_t i = 0; i < column->count; i++) {
        column->values[i] = fact_of(case_round(side, i), kernel, fact);
        column->least = fmin(column->least, column->values[i]);
        column->most = fmax(column->most, column->values[i]);
    }
    column->median = sample_median(column->values, column->count);
}

static double median_of(const struct case_result *side, const char *kernel, enum fact fact) {
    struct column column;
    read_column(&column, side, kernel, fact);
    return column.median;
}

static bool is_surely_above(const struct column *one, const struct column *other) {
    return one->least > other->most ||
           (one->median > other->median &&
            mann_whitney(other->values, other->count, one->values, one->count).p_two_sided <
                SHIFT_LEVEL);
}

/* A loop that runs for a fixed time makes more launches when it gets faster, and takes no longer.
 * Fewer launches of other shapes are the same work in larger pieces. */
static bool has_other_work(const struct case_result *base, const struct case_result *candidate,
                           const char *kernel, const struct column *before,
                           const struct column *after) {
    double added_ns = (after->median - before->median) * median_of(candidate, kernel, NS) /
                      fmax(1, after->median);
    if (is_surely_above(after, before))
        return median_of(candidate, kernel, WHOLE_NS) - median_of(base, kernel, WHOLE_NS) >=
               added_ns / 2;
    return is_surely_above(before, after) &&
           median_of(base, kernel, SHAPES) != median_of(candidate, kernel, SHAPES);
}

/* Only a total and a rest list all their kernels. Elsewhere one that is not listed may have run. */
static void settle(json_t *counts, const struct case_result *base,
                   const struct case_result *candidate, const char *kernel) {
    struct column columns[2], *before = &columns[0], *after = &columns[1];
    read_column(before, base, kernel, LAUNCHES);
    read_column(after, candidate, kernel, LAUNCHES);
    bool lists_all = base->role == ROLE_TOTAL || base->role == ROLE_REST;
    bool comes_and_goes = before->least == 0 || after->least == 0;
    if ((before->least == before->most && after->least == after->most) ||
        (comes_and_goes && !lists_all) || (after->most == 0 && before->least > 0) ||
        has_other_work(base, candidate, kernel, before, after))
        return;
    double weight = comes_and_goes ? 0 : median_of(base, kernel, WEIGHT);
    json_object_set_new(counts, kernel,
                        json_pack("[f, f]", weight, comes_and_goes ? 0 : before->median));
}

json_t *counts_settle(const struct case_result *base, const struct case_result *candidate) {
    const struct case_result *sides[] = {base, candidate};
    g_autoptr(json_t) kernels = json_object();
    json_t *counts = json_object(), *value;
    const char *kernel;
    if (!case_launches_vary(base) && !case_launches_vary(candidate))
        return counts;
    if (case_has_launch_times(base) && case_has_launch_times(candidate))
        settle(counts, base, candidate, OWN_KERNEL);
    for (size_t side = 0; side < G_N_ELEMENTS(sides); side++)
        for (size_t i = 0; i < sides[side]->rounds->len; i++)
            json_object_update(kernels, case_round(sides[side], i)->kernels_ns);
    json_object_foreach (kernels, kernel, value)
        settle(counts, base, candidate, kernel);
    return counts;
}

static bool varies(const struct case_result *result, enum measure measure) {
    for (size_t i = 1; i < result->rounds->len; i++)
        if (islessgreater(case_round(result, i)->values[measure],
                          case_round(result, 0)->values[measure]))
            return true;
    return false;
}

/* Gaps go with the work, and so do waits if they vary at all. */
static void apply_to_round(struct round *round, json_t *counts, bool waits_vary) {
    double *values = round->values, ns = values[MEASURE_TIME], launches = 0, settled = 0;
    const char *kernel;
    json_t *count;
    json_object_foreach (counts, kernel, count) {
        ns += json_number_value(json_array_get(count, 0)) * fact_of(round, kernel, LAUNCH_NS) -
              fact_of(round, kernel, NS);
        launches += fact_of(round, kernel, LAUNCHES);
        settled += json_number_value(json_array_get(count, 1));
    }
    ns = fmax(1, ns);
    values[MEASURE_ELAPSED] *= ns / values[MEASURE_TIME];
    if (waits_vary && launches > 0 && settled > 0)
        values[MEASURE_WAITS] *= settled / launches;
    values[MEASURE_TIME] = round->samples_ns[0] = ns;
}

void counts_apply(struct case_result *view, json_t *counts) {
    bool waits_vary = varies(view, MEASURE_WAITS);
    for (size_t i = 0; i < view->rounds->len; i++)
        apply_to_round(case_round(view, i), counts, waits_vary);
}
