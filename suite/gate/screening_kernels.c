/* Sanitizes a traced program's changed kernels. One run covers many, since it may take long to
 * start. A kernel's variants are one subject, so that a fault in their source is one finding. */
#include "gate/screening.h"

#include "gate/screening_changes.h"
#include "gate/screening_subject.h"
#include "sanitize/kernels.h"
#include "sanitize/visits.h"
#include "source/probes.h"
#include "util/progress.h"
#include "util/text.h"

/* Of `sanitize_budget`. The rest is for the program's start, and for estimates that are low. */
#define SHARE_OF_A_RUN (1.0 / 3)

struct kernel {
    struct subject subject;
    const struct kernel_use *first;
    bool has_passed[TOOLS];  /* in any test */
    char *complaints[TOOLS]; /* of the first that it did not pass in */
    bool was_cached;
    GPtrArray *guilty_runs; /* with a finding, or with a test that racecheck made fail */
};

struct run {
    struct probe probe;
    GPtrArray *uses;
    /* In a run of the base. */
    struct kernel *for_kernel;
    const struct run *repeats;
};

struct inquiry {
    const struct gate *gate;
    const struct source *source;
    GPtrArray *kernels, *runs;
    GHashTable *by_function;
};

static void kernel_free(void *data) {
    struct kernel *kernel = data;
    subject_clear(&kernel->subject);
    for (int tool = 0; tool < TOOLS; tool++)
        g_free(kernel->complaints[tool]);
    g_ptr_array_unref(kernel->guilty_runs);
    g_free(kernel);
}

static void run_free(void *data) {
    struct run *run = data;
    probe_clear(&run->probe);
    g_ptr_array_unref(run->uses);
    g_free(run);
}

static struct kernel *kernel_of(const struct inquiry *inquiry, const struct kernel_use *use) {
    g_autofree char *function = kernel_function(use->symbol);
    struct kernel *kernel = g_hash_table_lookup(inquiry->by_function, function);
    if (kernel)
        return kernel;
    g_ptr_array_add(inquiry->kernels, kernel = g_new0(struct kernel, 1));
    g_hash_table_insert(inquiry->by_function, g_steal_pointer(&function), kernel);
    subject_init(&kernel->subject, inquiry->source, changes_whole_case(inquiry->gate, use));
    kernel->subject.is_unchanged = !inquiry->gate->candidate->results->self_check;
    kernel->first = use;
    kernel->guilty_runs = g_ptr_array_new();
    return kernel;
}

/* It has the other's source, tool, launches and allocator, and no uses yet. */
static struct run *add_run(const struct inquiry *inquiry, const struct probe *like) {
    struct run run = {{like->source, json_array(), like->tool,
                       .filters = g_ptr_array_new_with_free_func(g_free), like->skip, like->count,
                       like->allocator},
                      .uses = g_ptr_array_new()};
    g_ptr_array_add(inquiry->runs, g_memdup2(&run, sizeof run));
    return inquiry->runs->pdata[inquiry->runs->len - 1];
}

/* Takes the filter. A test's uses are neighbours. */
static void add_target(struct probe *probe, const char *test, char *filter) {
    const json_t *last = json_array_get(probe->cases, json_array_size(probe->cases) - 1);
    if (g_strcmp0(json_text(last, "name"), test) != 0)
        json_array_append_new(probe->cases, json_pack("{s:s}", "name", test));
    if (g_ptr_array_find_with_equal_func(probe->filters, filter, g_str_equal, NULL))
        g_free(filter);
    else
        g_ptr_array_add(probe->filters, filter);
}

static void add_use(struct run *run, struct kernel_use *use) {
    g_ptr_array_add(run->uses, use);
    add_target(&run->probe, use->within, kernel_filter(use->symbol));
}

static void plan_runs(const struct inquiry *inquiry, const GArray *uses, enum sanitizer_tool tool) {
    g_autoptr(GArray) visits =
        visits_plan(uses, tool, SHARE_OF_A_RUN * inquiry->gate->rules->settings->sanitize_budget_s);
    ARRAY_FOREACH (struct visit, visit, visits) {
        struct run *run = add_run(
            inquiry,
            &(struct probe){inquiry->source, .tool = tool, .skip = visit->skip, visit->count,
                            tool == TOOL_MEMCHECK ? ALLOCATOR_UNCACHED : ALLOCATOR_USUAL});
        for (size_t i = 0; i < visit->uses->len; i++)
            add_use(run, visit->uses->pdata[i]);
    }
}

static GPtrArray *kernels_in(const struct inquiry *inquiry, const struct run *run) {
    GPtrArray *kernels = g_ptr_array_new();
    for (size_t i = 0; i < run->uses->len; i++)
        if (!g_ptr_array_find(kernels, kernel_of(inquiry, run->uses->pdata[i]), NULL))
            g_ptr_array_add(kernels, kernel_of(inquiry, run->uses->pdata[i]));
    return kernels;
}

/* Null if it could be any of them, as for a race in a function that they call. */
static struct kernel *find_guilty(const struct inquiry *inquiry, GPtrArray *kernels,
                                  const struct defect *defect) {
    struct kernel *named = g_hash_table_lookup(inquiry->by_function, defect->function);
    return kernels->len == 1                        ? kernels->pdata[0]
           : g_ptr_array_find(kernels, named, NULL) ? named
                                                    : NULL;
}

static bool has_failed(const struct run *run, const struct kernel_use *use) {
    g_autofree char *complaint = probe_complaint(&run->probe, use->within);
    return complaint;
}

/* A fault ends its test, so the first that failed is where it shows. */
static void convict(const struct inquiry *inquiry, struct kernel *kernel, struct run *run,
                    const struct defect *defect) {
    const struct kernel_use *shown = NULL;
    for (size_t i = 0; !kernel->subject.culprit && i < run->uses->len; i++) {
        const struct kernel_use *use = run->uses->pdata[i];
        if (kernel_of(inquiry, use) == kernel &&
            (!shown || (has_failed(run, use) && !has_failed(run, shown))))
            shown = use;
    }
    if (shown)
        kernel->subject.culprit = changes_kernel_case(inquiry->gate, shown);
    sanitizer_log_add(&kernel->subject.logs[run->probe.tool], defect);
    if (!g_ptr_array_find(kernel->guilty_runs, run, NULL))
        g_ptr_array_add(kernel->guilty_runs, run);
}

static void run_apart(const struct inquiry *inquiry, const struct run *run,
                      const GPtrArray *kernels) {
    for (size_t index = 0; index < kernels->len; index++) {
        struct run *own = add_run(inquiry, &run->probe);
        for (size_t i = 0; i < run->uses->len; i++)
            if (kernel_of(inquiry, run->uses->pdata[i]) == kernels->pdata[index])
                add_use(own, run->uses->pdata[i]);
    }
}

static void record_use(struct kernel *kernel, struct run *run, const struct kernel_use *use) {
    const struct probe *probe = &run->probe;
    struct sanitizer_log *log = &kernel->subject.logs[probe->tool];
    g_autofree char *complaint = probe_complaint(probe, use->within);
    bool was_reached = json_object_get(probe->outcomes, use->within);
    if (!log->doubt && (probe->log.doubt || (!was_reached && !probe->log.defects->len)))
        log->doubt = g_strdup(probe->log.doubt ? probe->log.doubt : complaint);
    kernel->has_passed[probe->tool] |= !complaint;
    kernel->was_cached |=
        !complaint && probe->tool == TOOL_MEMCHECK && probe->allocator == ALLOCATOR_USUAL;
    if (complaint && !kernel->complaints[probe->tool] && probe->tool == TOOL_RACECHECK &&
        !log->doubt && !probe->log.defects->len)
        g_ptr_array_add(kernel->guilty_runs, run);
    if (!kernel->complaints[probe->tool])
        kernel->complaints[probe->tool] = g_steal_pointer(&complaint);
}

static bool wants_other_allocator(const struct run *run) {
    bool has_failure = false;
    for (size_t i = 0; i < run->uses->len; i++)
        has_failure |= has_failed(run, run->uses->pdata[i]);
    return has_failure && json_object_size(run->probe.outcomes) && !run->probe.log.defects->len &&
           run->probe.allocator != ALLOCATOR_USUAL;
}

/* A faulty access ends the process's use of the GPU, and many findings fill the log. Then the other
 * kernels get another run. */
static void take_outcome(const struct inquiry *inquiry, struct run *run) {
    const struct probe *probe = &run->probe;
    g_autoptr(GPtrArray) kernels = kernels_in(inquiry, run);
    ARRAY_FOREACH (struct defect, defect, probe->log.defects)
        if (!find_guilty(inquiry, kernels, defect)) {
            run_apart(inquiry, run, kernels);
            return;
        }
    ARRAY_FOREACH (struct defect, defect, probe->log.defects)
        convict(inquiry, find_guilty(inquiry, kernels, defect), run, defect);
    bool is_spoilt = probe->log.defects->len && (probe->tool == TOOL_MEMCHECK || probe->log.doubt);
    bool tries_other = wants_other_allocator(run);
    struct run *again = NULL;
    for (size_t i = 0; i < run->uses->len; i++) {
        struct kernel_use *use = run->uses->pdata[i];
        struct kernel *kernel = kernel_of(inquiry, use);
        if ((is_spoilt && !g_ptr_array_find(kernel->guilty_runs, run, NULL)) ||
            (tries_other && (probe->log.doubt || has_failed(run, use))))
            add_use(again = again ? again : add_run(inquiry, probe), use);
        else
            record_use(kernel, run, use);
    }
    if (again)
        again->probe.allocator += tries_other;
}

/* Returns the index after the last that it ran. */
static size_t run_from(const struct inquiry *inquiry, size_t first) {
    g_autoptr(GPtrArray) probes = g_ptr_array_new();
    for (size_t i = first; i < inquiry->runs->len; i++)
        g_ptr_array_add(probes, &((struct run *)inquiry->runs->pdata[i])->probe);
    probes_run(probes);
    return inquiry->runs->len;
}

static bool has_variant_of(const struct source *source, const struct kernel_use *use) {
    g_autofree char *function = kernel_function(use->symbol);
    ARRAY_FOREACH (struct kernel_use, other, source->kernel_uses) {
        g_autofree char *its = kernel_function(other->symbol);
        if (g_str_equal(its, function))
            return true;
    }
    return false;
}

/* The same tests, which may have had other names. Tuning changes a template's arguments. */
static void plan_base_runs(const struct inquiry *inquiry, struct kernel *kernel) {
    const struct gate *gate = inquiry->gate;
    g_autoptr(GError) obstacle = NULL;
    struct former former = changes_find_former(gate, inquiry->source, kernel->first, &obstacle);
    kernel->subject.without_base = obstacle ? g_strdup(obstacle->message) : NULL;
    if (!former.source || !has_variant_of(former.source, kernel->first))
        return;
    for (size_t index = 0; index < kernel->guilty_runs->len; index++) {
        const struct run *guilty = kernel->guilty_runs->pdata[index];
        struct run *run = add_run(inquiry, &guilty->probe);
        run->probe.source = former.source;
        run->for_kernel = kernel;
        run->repeats = guilty;
        for (size_t i = 0; i < guilty->uses->len; i++) {
            const struct kernel_use *use = guilty->uses->pdata[i];
            const struct case_result *base = comparison_find_base(
                gate_base(gate), gate->candidate->results, gate->rules, use->within);
            if (kernel_of(inquiry, use) == kernel)
                add_target(&run->probe, base && !former.has_our_tests ? base->name : use->within,
                           kernel_filter_for_variants(use->symbol));
        }
    }
}

/* A tool upsets the threads' usual order, and so can bring out a race that it does not see. */
static void take_base_outcome(const struct run *run) {
    struct subject *subject = &run->for_kernel->subject;
    struct sanitizer_log *log = &subject->logs[run->probe.tool];
    g_autofree char *complaint = probe_any_complaint(&run->probe);
    subject_log_take(&subject->base_logs[run->probe.tool], &run->probe.log);
    if (run->repeats->probe.log.defects->len || complaint || run->probe.log.doubt)
        return;
    g_autofree char *text = g_strdup_printf(
        "%s. It passes without the tool, and the base with it, so look for a race in %s",
        run->for_kernel->complaints[TOOL_RACECHECK], run->for_kernel->first->name);
    sanitizer_log_add(log, &(struct defect){text, "wrong output", "unknown\n", "", ""});
}

/* Only where the candidate has a finding, so that a clean run never builds the base for this. */
static void probe_base(const struct inquiry *inquiry) {
    size_t first = inquiry->runs->len;
    for (size_t i = 0; i < inquiry->kernels->len; i++) {
        struct kernel *kernel = inquiry->kernels->pdata[i];
        if (kernel->guilty_runs->len && !kernel->subject.is_unchanged)
            plan_base_runs(inquiry, kernel);
    }
    if (first == inquiry->runs->len)
        return;
    progress(SANITIZING_THE_BASE);
    for (size_t end = run_from(inquiry, first); first < end; first++)
        take_base_outcome(inquiry->runs->pdata[first]);
}

/* A test may fail under a tool for its own reasons, such as a limit on its time. */
static void judge(struct kernel *kernel) {
    struct checks *checks = &kernel->subject.result->checks;
    for (int tool = 0; tool < TOOLS; tool++) {
        struct sanitizer_log *log = &kernel->subject.logs[tool];
        if (log->doubt || log->defects->len || !kernel->complaints[tool])
            continue;
        if (kernel->has_passed[tool])
            checks_warn(checks, "compute-sanitizer's %s checked %s in other tests only: %s",
                        sanitizer_tool_names[tool], kernel->first->name, kernel->complaints[tool]);
        else
            log->doubt = g_strdup(kernel->complaints[tool]);
    }
    if (kernel->was_cached)
        checks_warn(checks, "compute-sanitizer's memcheck could run only with PyTorch's caching "
                            "allocator, within whose blocks it sees no overrun");
    subject_judge(&kernel->subject);
}

void screen_kernels(const struct gate *gate, const struct source *source) {
    g_autoptr(GHashTable) changed = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) uses = source->kernel_uses ? changes_find(gate, source, changed) : NULL;
    if (array_count(uses) == 0)
        return;
    g_autoptr(GPtrArray) kernels = g_ptr_array_new_with_free_func(kernel_free),
                         runs = g_ptr_array_new_with_free_func(run_free);
    g_autoptr(GHashTable) by_function =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct inquiry inquiry = {gate, source, kernels, runs, by_function};
    ARRAY_FOREACH (struct kernel_use, use, uses)
        kernel_of(&inquiry, use)->subject.is_unchanged &=
            !g_hash_table_contains(changed, use->symbol);
    progress("Sanitizing %u kernel%s", kernels->len, plural(kernels->len));
    for (enum sanitizer_tool tool = 0; tool < TOOLS; tool++)
        plan_runs(&inquiry, uses, tool);
    for (size_t next = 0; next < runs->len;)
        for (size_t end = run_from(&inquiry, next); next < end; next++)
            take_outcome(&inquiry, runs->pdata[next]);
    probe_base(&inquiry);
    for (size_t i = 0; i < kernels->len; i++)
        judge(kernels->pdata[i]);
}
