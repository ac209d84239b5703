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
    double least, most, median, mean;
};

static void read_column(struct column *column, const struct case_result *side, const char *kernel,
                        enum fact fact) {
    column->count = MIN(side->rounds->len, RESULTS_MOST_ROUNDS);
    column->least = INFINITY;
    column->most = -INFINITY;
    column->mean = 0;
    for (size_t i = 0; i < column->count; i++) {
        column->values[i] = fact_of(case_round(side, i), kernel, fact);
        column->least = fmin(column->least, column->values[i]);
        column->most = fmax(column->most, column->values[i]);
        column->mean += column->values[i] / (double)column->count;
    }
    column->median = sample_median(column->values, column->count);
}

static double median_of(const struct case_result *side, const char *kernel, enum fact fact) {
    struct column column;
    read_column(&column, side, kernel, fact);
    return column.median;
}

static double mean_of(const struct case_result *side, const char *kernel, enum fact fact) {
    struct column column;
    read_column(&column, side, kernel, fact);
    return column.mean;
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
        return before->least == 0 ||
               median_of(candidate, kernel, WHOLE_NS) - median_of(base, kernel, WHOLE_NS) >=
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
    if ((before->least == before->most && after->least == after->most) || before->most == 0 ||
        after->most == 0 || (!lists_all && (before->least == 0 || after->least == 0)) ||
        has_other_work(base, candidate, kernel, before, after))
        return;
    json_object_set_new(counts, kernel,
                        json_pack("[f, f]", mean_of(base, kernel, WEIGHT), before->mean));
}

/* As keys. */
static json_t *kernels_of(const struct case_result *side) {
    json_t *kernels = json_object();
    for (size_t i = 0; i < side->rounds->len; i++)
        json_object_update(kernels, case_round(side, i)->kernels_ns);
    return kernels;
}

json_t *counts_settle(const struct case_result *base, const struct case_result *candidate) {
    json_t *counts = json_object(), *value;
    const char *kernel;
    if (!case_launches_vary(base) && !case_launches_vary(candidate))
        return counts;
    g_autoptr(json_t) kernels = kernels_of(base);
    if (case_has_launch_times(base) && case_has_launch_times(candidate))
        settle(counts, base, candidate, OWN_KERNEL);
    json_object_foreach (kernels, kernel, value)
        settle(counts, base, candidate, kernel);
    return counts;
}

struct launches counts_unmatched(const struct case_result *side, const struct case_result *other) {
    g_autoptr(json_t) own = kernels_of(side), others = kernels_of(other);
    struct launches sum = {0};
    struct column launches;
    const char *kernel;
    json_t *value;
    json_object_foreach (own, kernel, value) {
        read_column(&launches, side, kernel, LAUNCHES);
        if (!json_object_get(others, kernel) && launches.least != launches.most) {
            sum.count += launches.mean;
            sum.ns += mean_of(side, kernel, NS);
        }
    }
    return sum;
}

static bool varies(const struct case_result *result, enum measure measure) {
    for (size_t i = 1; i < result->rounds->len; i++)
        if (islessgreater(case_round(result, i)->values[measure],
                          case_round(result, 0)->values[measure]))
            return true;
    return false;
}

/* In a round that lacks the kernel, its usual time stands in. */
static double launch_ns_in(const struct case_result *side, size_t index, const char *kernel) {
    double own_ns = fact_of(case_round(side, index), kernel, LAUNCH_NS);
    double weight = own_ns > 0 ? 0 : mean_of(side, kernel, WEIGHT);
    return weight > 0 ? mean_of(side, kernel, NS) / weight : own_ns;
}

/* Gaps go with the work, and so do waits if they vary at all. */
static void apply_to_round(struct case_result *view, size_t index, json_t *counts,
                           bool waits_vary) {
    struct round *round = case_round(view, index);
    double *values = round->values, ns = values[MEASURE_TIME], launches = 0, settled = 0;
    const char *kernel;
    json_t *count;
    json_object_foreach (counts, kernel, count) {
        ns += json_number_value(json_array_get(count, 0)) * launch_ns_in(view, index, kernel) -
              fact_of(round, kernel, NS);
        launches += fact_of(round, kernel, LAUNCHES);
        settled += json_number_value(json_array_get(count, 1));
    }
    ns = fmax(1, ns);
    values[MEASURE_ELAPSED] *= ns / values[MEASURE_TIME];
    if (waits_vary && launches > 0)
        values[MEASURE_WAITS] *= settled / launches;
    values[MEASURE_TIME] = round->samples_ns[0] = ns;
}

void counts_apply(struct case_result *view, json_t *counts) {
    bool waits_vary = varies(view, MEASURE_WAITS);
    for (size_t i = 0; i < view->rounds->len; i++)
        apply_to_round(view, i, counts, waits_vary);
}
