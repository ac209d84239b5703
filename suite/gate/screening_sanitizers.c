#include "gate/screening.h"

#include "gate/screening_subject.h"
#include "source/probes.h"
#include "util/progress.h"
#include "util/text.h"

struct module_case {
    struct subject subject;
    const struct case_result *base; /* null for a new case */
    struct probe probes[TOOLS];
    struct probe base_probes[TOOLS]; /* only those that are needed have a source */
};

static void module_case_clear(void *data) {
    struct module_case *one = data;
    for (int tool = 0; tool < TOOLS; tool++) {
        probe_clear(&one->probes[tool]);
        probe_clear(&one->base_probes[tool]);
    }
    subject_clear(&one->subject);
}

static const char *obstacle_to(const struct source *source) {
    if (!source || !source->kind->run_wrapped)
        return "it is for modules and traced programs, and this case is of neither";
    return machine_is_cpu(&source->results->machine) ? "it needs a GPU, and this run is on the CPU"
                                                     : NULL;
}

/* In a self-check no code has changed, and no base can excuse a finding. */
static GArray *choose_cases(const struct gate *gate) {
    const struct results *results = gate->candidate->results;
    GArray *cases = ARRAY_NEW(struct module_case);
    g_array_set_clear_func(cases, module_case_clear);
    for (size_t i = 0; i < results->cases->len; i++) {
        struct case_result *result = results_case(results, i);
        const struct source *source = side_source(gate->candidate, result->name);
        if (result->role == ROLE_ENDING || (source && source->kernel_uses))
            continue;
        const struct case_result *base =
            comparison_find_base(gate_base(gate), results, gate->rules, result->name);
        enum sanitizing scope = settings_for_case(gate->rules->settings, result->name).sanitize;
        if (result->status == CASE_SKIPPED || scope == SANITIZE_NONE ||
            (scope == SANITIZE_CHANGED && has_same_fingerprint(result, base)))
            continue;
        const char *obstacle = obstacle_to(source);
        if (obstacle && gate->rules->settings->sanitize_is_an_option) {
            checks_warn(&result->checks, "compute-sanitizer did not run: %s", obstacle);
            result->checks.outcomes[CHECK_MEMORY] = CHECK_INCOMPLETE;
            result->checks.outcomes[CHECK_RACES] = CHECK_INCOMPLETE;
        }
        if (obstacle)
            continue;
        struct module_case one = {.base = results->self_check ? NULL : base};
        subject_init(&one.subject, source, result);
        one.subject.is_unchanged = has_same_fingerprint(result, one.base);
        g_array_append_val(cases, one);
    }
    return cases;
}

static struct probe *aim(struct probe *probe, const struct side *side, const char *name,
                         enum sanitizer_tool tool) {
    *probe = (struct probe){side_source(side, name), json_pack("[O]", side_listed(side, name)),
                            .tool = tool};
    return probe;
}

/* A build may have kept the tool from ending in time. And an output that has since proved wrong
 * without it is no finding of its own. */
static bool still_serves(const struct probe *early, bool is_known_wrong) {
    return !early->log.doubt &&
           (early->is_known_wrong == is_known_wrong || !early->log.defects->len);
}

static void probe_candidate(const struct head_start *ahead, const GArray *cases) {
    g_autoptr(GPtrArray) probes = g_ptr_array_new();
    size_t count = 0;
    ARRAY_FOREACH (struct module_case, one, cases) {
        const char *name = one->subject.result->name;
        struct probe *early = g_hash_table_lookup(ahead->probes, name);
        bool is_known_wrong = one->subject.result->status == CASE_FAILED;
        size_t before = probes->len;
        for (enum sanitizer_tool tool = 0; tool < TOOLS; tool++) {
            if (early && still_serves(&early[tool], is_known_wrong)) {
                one->probes[tool] = early[tool];
                early[tool] = (struct probe){0};
            } else {
                g_ptr_array_add(probes,
                                aim(&one->probes[tool], ahead->gate->candidate, name, tool));
                one->probes[tool].is_known_wrong = is_known_wrong;
            }
        }
        count += probes->len > before;
    }
    if (count == 0)
        return;
    progress("Sanitizing %zu case%s", count, plural(count));
    probes_run_pooled(probes);
}

static void probes_free(void *probes) {
    for (int tool = 0; tool < TOOLS; tool++)
        probe_clear(&((struct probe *)probes)[tool]);
    g_free(probes);
}

/* There is one chance, and none once the last round is over. */
static bool take_chance(struct head_start *ahead) {
    if (ahead->probes)
        return false;
    ahead->probes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, probes_free);
    return true;
}

void screen_ahead(void *data) {
    struct head_start *ahead = data;
    if (!take_chance(ahead))
        return;
    g_autoptr(GArray) cases = choose_cases(ahead->gate);
    probe_candidate(ahead, cases);
    ARRAY_FOREACH (struct module_case, one, cases) {
        g_hash_table_insert(ahead->probes, g_strdup(one->subject.result->name),
                            g_memdup2(one->probes, sizeof one->probes));
        memset(one->probes, 0, sizeof one->probes);
    }
}

void head_start_clear(struct head_start *ahead) {
    g_clear_pointer(&ahead->probes, g_hash_table_unref);
}

static const struct side *find_base(const struct gate *gate, struct module_case *one) {
    g_autoptr(GError) obstacle = NULL;
    const struct side *side = gate->base_side ? gate->base_side
                                              : gate->finder.find(gate->finder.data, one->base,
                                                                  one->subject.result, &obstacle);
    if (side && side_listed(side, one->base->name))
        return side;
    one->subject.without_base =
        g_strdup(obstacle ? obstacle->message : "no module of it has the case");
    return NULL;
}

/* Only where the candidate has a finding, so that a clean run never builds the base for this. */
static void probe_base(const struct gate *gate, const GArray *cases) {
    g_autoptr(GPtrArray) probes = g_ptr_array_new();
    ARRAY_FOREACH (struct module_case, one, cases) {
        if (!one->base || one->subject.is_unchanged)
            continue;
        for (enum sanitizer_tool tool = 0; tool < TOOLS; tool++) {
            const struct side *side =
                one->probes[tool].log.defects->len && !one->subject.without_base
                    ? find_base(gate, one)
                    : NULL;
            if (side)
                g_ptr_array_add(probes, aim(&one->base_probes[tool], side, one->base->name, tool));
        }
    }
    if (probes->len == 0)
        return;
    progress(SANITIZING_THE_BASE);
    probes_run(probes);
}

static void screen_modules(struct head_start *ahead) {
    take_chance(ahead);
    g_autoptr(GArray) cases = choose_cases(ahead->gate);
    probe_candidate(ahead, cases);
    probe_base(ahead->gate, cases);
    ARRAY_FOREACH (struct module_case, one, cases) {
        for (int tool = 0; tool < TOOLS; tool++) {
            subject_log_take(&one->subject.logs[tool], &one->probes[tool].log);
            subject_log_take(&one->subject.base_logs[tool], &one->base_probes[tool].log);
        }
        subject_judge(&one->subject);
    }
}

void screen_with_sanitizers(struct head_start *ahead) {
    const struct gate *gate = ahead->gate;
    screen_modules(ahead);
    for (size_t i = 0; i < gate->candidate->sources->len; i++)
        screen_kernels(gate, gate->candidate->sources->pdata[i]);
}
