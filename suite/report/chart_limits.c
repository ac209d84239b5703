/* The data of the charts that hold cases against the device's limits: shares, and speed-ups. */
#include "report/chart_data.h"
#include "report/figures.h"
#include "report/machines.h"
#include "util/text.h"

#include <math.h>

/* Below this share, a limit says little of what a faster one would bring. */
#define LEAST_BINDING_SHARE 0.4

/* A case's rate at whichever of the device's limits it is nearest to. */
struct share {
    const char *name;
    enum limit limit;
    double rate, fraction;
};

static struct share share_of(const struct case_result *result, const struct results *run) {
    struct share nearest = {.name = result->name};
    for (int limit = 0; limit < LIMIT_COUNT; limit++) {
        double rate = work_amount(result->figures, limit_kinds[limit].figure) /
                      case_median(result, MEASURE_TIME) * 1e9;
        double fraction = run->peaks[limit] ? rate / run->peaks[limit] : 0;
        if (fraction > nearest.fraction && isfinite(100 * fraction))
            nearest = (struct share){result->name, limit, rate, fraction};
    }
    return nearest;
}

static int largest_first(const void *left, const void *right) {
    const struct share *one = left, *other = right;
    return (one->fraction < other->fraction) - (one->fraction > other->fraction);
}

static GArray *gather_shares(const struct contents *contents) {
    GArray *shares = g_array_new(FALSE, FALSE, sizeof(struct share));
    for (size_t i = 0; i < contents->row_count; i++) {
        const struct case_result *result = contents->rows[i].judged->candidate;
        if (!case_has(result, MEASURE_TIME))
            continue;
        struct share share = share_of(result, contents->comparison->candidate);
        if (share.fraction > 0)
            g_array_append_val(shares, share);
    }
    g_array_sort(shares, largest_first);
    return shares;
}

/* Returns how many were measured. */
static size_t write_peaks(GString *data, const struct results *run) {
    struct data_table *table = data_table_new("limits", "LimitName Peak");
    size_t measured = 0;
    for (int limit = 0; limit < LIMIT_COUNT; limit++) {
        double peak = run->peaks[limit];
        data_add_text(table, limit_kinds[limit].label, LONGEST_LABEL);
        data_take_text(table, peak ? text_scaled(peak, limit_kinds[limit].unit) : NULL,
                       LONGEST_LABEL);
        measured += peak != 0;
    }
    data_table_finish(table, data);
    return measured;
}

const char *limits_data(GString *data, const struct contents *contents,
                        G_GNUC_UNUSED const struct row *row) {
    const struct results *run = contents->comparison->candidate;
    if (!write_peaks(data, run))
        return "These results hold no measured limits of the device; runs on a GPU do.";
    g_autoptr(GArray) shares = gather_shares(contents);
    if (!shares->len)
        return "No case that ran declares its bytes or its arithmetic with kg_demand.";
    data_text(data, "device", run->machine.field[MACHINE_DEVICE]);
    data_number(data, "total", shares->len);
    struct data_table *table = data_table_new("rows", "Name Width Share Limit Rate");
    for (size_t i = 0; i < MIN(shares->len, MOST_CHARTED_CASES); i++) {
        struct share share = g_array_index(shares, struct share, i);
        data_add_name(table, share.name);
        data_add_number(table, 100 * share.fraction);
        data_add_integer(table, share.limit + 1);
        data_take_text(table, text_scaled(share.rate, limit_kinds[share.limit].unit),
                       LONGEST_LABEL);
    }
    data_table_finish(table, data);
    return NULL;
}

struct speedup {
    const char *name, *verdict;
    enum tone tone;
    double factor, limit_ratio;
};

static void add_speedup(struct data_table *table, struct speedup speedup) {
    data_add_name(table, speedup.name);
    data_add_text(table, speedup.verdict, LONGEST_LABEL);
    data_add_integer(table, speedup.tone);
    data_add_number(table, speedup.factor);
    data_take_text(table, figures_factor(speedup.factor), LONGEST_LABEL);
    data_add_number(table, speedup.limit_ratio);
}

static struct speedup speedup_of(const struct comparison *comparison,
                                 const struct judged_case *judged) {
    struct share share = share_of(judged->candidate, comparison->candidate);
    bool is_bound = share.fraction >= LEAST_BINDING_SHARE;
    return (struct speedup){judged->name, verdict_names[judged->verdict], figures_tone(judged),
                            1 / (1 + judged->measures[MEASURE_TIME].change.value),
                            is_bound ? machines_limit_ratio(comparison, share.limit) : NAN};
}

static int losses_then_greatest_gains(const void *left, const void *right) {
    const struct speedup *one = left, *other = right;
    if ((one->tone == TONE_BAD) != (other->tone == TONE_BAD))
        return one->tone == TONE_BAD ? -1 : 1;
    return (one->factor < other->factor) - (one->factor > other->factor);
}

static GArray *gather_speedups(const struct comparison *comparison, size_t *total) {
    GArray *speedups = g_array_new(FALSE, FALSE, sizeof(struct speedup));
    for (size_t i = 0; i < comparison->cases->len; i++) {
        const struct judged_case *judged = comparison_case(comparison, i);
        if (judged->compared && ++*total <= MOST_CHARTED_CASES) {
            struct speedup speedup = speedup_of(comparison, judged);
            g_array_append_val(speedups, speedup);
        }
    }
    g_array_sort(speedups, losses_then_greatest_gains);
    return speedups;
}

/* The limits are the first rows. */
const char *speedups_data(GString *data, const struct contents *contents,
                          G_GNUC_UNUSED const struct row *row) {
    const struct comparison *comparison = contents->comparison;
    size_t total = 0, limits = 0;
    g_autoptr(GArray) speedups = gather_speedups(comparison, &total);
    if (!total)
        return "No case has times on both sides.";
    struct data_table *table =
        data_table_new("rows", "Name Width Verdict Tone Speedup Factor LimitRatio");
    for (int limit = 0; limit < LIMIT_COUNT; limit++) {
        double ratio = machines_limit_ratio(comparison, limit);
        limits += !isnan(ratio);
        if (!isnan(ratio))
            add_speedup(
                table, (struct speedup){limit_kinds[limit].label, "limit", TONE_PLAIN, ratio, NAN});
    }
    for (size_t i = 0; i < speedups->len; i++)
        add_speedup(table, g_array_index(speedups, struct speedup, i));
    data_table_finish(table, data);
    data_text(data, "old_device", comparison->base->machine.field[MACHINE_DEVICE]);
    data_text(data, "device", comparison->candidate->machine.field[MACHINE_DEVICE]);
    data_number(data, "limit_rows", limits);
    data_number(data, "total", total + limits);
    return NULL;
}
