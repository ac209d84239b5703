#include "explain/profiling.h"

#include "counters/ncu.h"
#include "util/progress.h"
#include "util/text.h"
#include "util/timesheet.h"

/* ncu runs a launch about twenty times, and some of those are slowed by counting. */
enum { MOST_KERNELS = 8, MOST_LAUNCHES = 16, MOST_MS = 50 };

struct profiling {
    GArray *runs; /* struct ncu_run */
    int kernels, left_out;
    double ms;
};

static void run_clear(void *data) {
    struct ncu_run *run = data;
    json_decref(run->cases);
    json_decref(run->symbols);
    array_release(run->launches);
}

struct profiling *profiling_new(void) {
    struct profiling *profiling = g_new0(struct profiling, 1);
    profiling->runs = ARRAY_NEW(struct ncu_run);
    g_array_set_clear_func(profiling->runs, run_clear);
    return profiling;
}

void profiling_free(struct profiling *profiling) {
    g_array_unref(profiling->runs);
    g_free(profiling);
}

static struct ncu_run *run_of(const struct profiling *profiling, const struct source *source) {
    ARRAY_FOREACH (struct ncu_run, run, profiling->runs)
        if (run->source == source)
            return run;
    return NULL;
}

static void ask_side(struct profiling *profiling, const struct whereabouts *side,
                     const char *identity) {
    if (!run_of(profiling, side->source))
        g_array_append_val(profiling->runs, ((struct ncu_run){side->source, json_array(),
                                                              .symbols = json_object()}));
    struct ncu_run *run = run_of(profiling, side->source);
    json_array_append(run->cases, side->listed);
    if (!json_object_get(run->symbols, identity))
        run->launch_count =
            MIN(run->launch_count + survey_count_shapes(side->survey, identity), MOST_LAUNCHES);
    json_object_set_new(run->symbols, identity, json_true());
}

bool profiling_ask(struct profiling *profiling, const struct suspect *suspect,
                   const struct whereabouts sides[2]) {
    double ms = suspect->launch_ns[1] / 1e6;
    if (profiling->kernels == MOST_KERNELS || profiling->ms + ms > MOST_MS) {
        profiling->left_out++;
        return false;
    }
    profiling->kernels++;
    profiling->ms += ms;
    for (int side = 0; side < 2; side++)
        ask_side(profiling, &sides[side], suspect->identities[side]);
    return true;
}

void profiling_run(struct profiling *profiling) {
    TIMESHEET("reading the counters");
    g_autoptr(GError) trouble = NULL;
    if (profiling->kernels &&
        !ncu_profile((void *)profiling->runs->data, profiling->runs->len, &trouble))
        notice("the causes are not measured: %s", trouble->message);
    else if (profiling->left_out)
        notice("the cause is not measured for %d kernel%s: a run profiles at most %d, whose "
               "launches take %d ms together",
               profiling->left_out, plural(profiling->left_out), MOST_KERNELS, MOST_MS);
}

const GArray *profiling_launches(const struct profiling *profiling, const struct source *source) {
    const struct ncu_run *run = run_of(profiling, source);
    return run ? run->launches : NULL;
}
