#include "trace/rounds.h"

#include "store/launches.h"
#include "trace/shapes.h"

#include <math.h>

/* With less of its time in kernels, the host's part could move a program by the device's margin. */
#define MOSTLY_BUSY 0.8

static int longest_first(const void *left, const void *right) {
    const struct work *one = left, *other = right;
    double ns = one->usage->tally.ns, other_ns = other->usage->tally.ns;
    return ns != other_ns ? (ns < other_ns) - (ns > other_ns) : strcmp(one->name, other->name);
}

GArray *origin_work(const struct origin *origin, const struct extent *extent) {
    GArray *work = g_array_new(FALSE, FALSE, sizeof(struct work));
    GHashTableIter iterator;
    void *symbol, *usage;
    for (g_hash_table_iter_init(&iterator, extent->usages);
         g_hash_table_iter_next(&iterator, &symbol, &usage);)
        if (!work_is_transfer(symbol))
            g_array_append_vals(
                work, &(struct work){g_hash_table_lookup(origin->names, symbol), usage}, 1);
    g_array_sort(work, longest_first);
    return work;
}

static double elapsed_ns(const struct extent *extent) {
    return extent->busy.ns + extent->idle_ns;
}

static json_t *whole_number(double value) {
    return json_integer(llround(MIN(value, (double)G_MAXINT64 / 2)));
}

static guint counts_digest(const struct origin *origin) {
    const struct extent *whole = origin->whole;
    g_autofree char *counts =
        g_strdup_printf("%.0f %.0f %.0f", whole->device.launches / origin->repeats,
                        whole->recurring_waits / origin->repeats, (double)whole->peak_bytes);
    return g_str_hash(counts);
}

struct case_result *round_of_tally(const struct origin *origin, const char *name,
                                   const struct tally *tally) {
    struct case_result *result = case_result_new(name);
    double repeats = origin->repeats;
    struct round *taken = case_add_round(result, &(double){fmax(1, round(tally->ns / repeats))}, 1);
    result->timer_floor_ns = TRACE_TICK_NS;
    taken->values[MEASURE_LAUNCHES] = tally->launches / repeats;
    taken->launch_ns = fmax(1, round(tally->ns / fmax(1, tally->launches)));
    taken->manner[MANNER_WHOLE_NS] = round(elapsed_ns(origin->whole) / repeats);
    taken->manner[MANNER_SHARED_NS] = round(tally->shared_ns / repeats);
    taken->manner[MANNER_OVERLAP_NS] = round((tally->summed_ns - tally->ns) / repeats);
    taken->manner[MANNER_JOINED] = round(tally->joined / repeats);
    taken->manner[MANNER_AMONG] = counts_digest(origin);
    return result;
}

struct case_result *round_of_usage(const struct origin *origin, const char *name,
                                   const struct usage *usage) {
    struct case_result *result = round_of_tally(origin, name, &usage->tally);
    case_round(result, 0)->launch_ns = fmax(1, round(usage_launch_ns(usage)));
    case_round(result, 0)->manner[MANNER_SHAPES] = usage_shapes_digest(usage);
    return result;
}

static void list_kernels(struct round *round, const GArray *work, size_t most, double repeats) {
    json_t *kernels = round->kernel_launches = json_object();
    round->launch_ns = 0;
    round->kernels_ns = json_object();
    for (size_t i = 0; i < MIN(most, work->len); i++) {
        const struct usage *usage = work_at(work, i)->usage;
        const char *name = work_at(work, i)->name;
        json_object_set_new(round->kernels_ns, name, whole_number(usage->tally.ns / repeats));
        json_object_set_new(kernels, name,
                            json_pack("[o, o, I]", whole_number(usage->tally.launches),
                                      whole_number(fmax(1, usage_launch_ns(usage))),
                                      (json_int_t)usage_shapes_digest(usage)));
    }
}

struct case_result *round_of_rest(const struct origin *origin, const GArray *work,
                                  const json_t *members) {
    struct tally sum = {0};
    json_t *names = json_array();
    for (size_t i = 0; i < work->len; i++)
        if (json_object_get(members, work_at(work, i)->name)) {
            tally_add(&sum, &work_at(work, i)->usage->tally);
            json_array_append_new(names, json_string(work_at(work, i)->name));
        }
    struct case_result *result = round_of_tally(origin, "rest", &sum);
    list_kernels(case_round(result, 0), work, work->len, 1);
    result->members = names;
    return result;
}

struct case_result *round_of_extent(const struct origin *origin, const char *name,
                                    const struct extent *extent, size_t most_kernels) {
    g_autoptr(GArray) work = origin_work(origin, extent);
    struct case_result *result = round_of_tally(origin, name, &extent->device);
    double *values = case_round(result, 0)->values, repeats = origin->repeats;
    bool hides_use = origin->recording->remarks.hides_memory_use;
    list_kernels(case_round(result, 0), work, most_kernels, repeats);
    values[MEASURE_ELAPSED] = fmax(1, round(elapsed_ns(extent) / repeats));
    values[MEASURE_WAITS] = extent->recurring_waits / repeats;
    values[MEASURE_ALLOCATIONS] = extent->allocations / repeats;
    values[MEASURE_COPIED] = extent->copied_bytes / repeats;
    /* A hidden pool grows in whichever range first needs it to. */
    values[MEASURE_MEMORY] = hides_use && extent != origin->whole ? NAN : extent->peak_bytes;
    result->memory_is_reserved = hides_use || extent->has_reserve;
    result->host_bounds[MEASURE_ELAPSED] = extent->device.ns < MOSTLY_BUSY * elapsed_ns(extent);
    return result;
}
