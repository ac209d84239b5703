#include "gate/screening.h"

#include "sanitize/defects.h"
#include "source/probes.h"
#include "util/progress.h"
#include "util/text.h"

struct subject {
    struct case_result *result;
    const struct case_result *base; /* null for a new case */
    struct probe probes[TOOLS];
    struct probe base_probes[TOOLS]; /* only those that are needed have a source */
    char *without_base;              /* why the base's code could not be had, or null */
};

static void subject_free(void *data) {
    struct subject *subject = data;
    for (int tool = 0; tool < TOOLS; tool++) {
        sanitizer_log_clear(&subject->probes[tool].log);
        sanitizer_log_clear(&subject->base_probes[tool].log);
    }
    g_free(subject->without_base);
    g_free(subject);
}

static bool has_same_code(const struct case_result *result, const struct case_result *base) {
    return base && base->provenance.fingerprint &&
           g_strcmp0(base->provenance.fingerprint, result->provenance.fingerprint) == 0;
}

static const char *obstacle_to(const struct gate *gate, const char *name) {
    const struct source *source = side_source(gate->candidate, name);
    if (!source || !source->kind->check_small)
        return "it is for workload modules, and this case is of a command";
    return machine_is_cpu(&source->results->machine) ? "it needs a GPU, and this run is on the CPU"
                                                     : NULL;
}

/* In a self-check no code has changed, and no base can excuse a finding. */
static GPtrArray *choose_subjects(const struct gate *gate) {
    const struct results *results = gate->candidate->results;
    GPtrArray *subjects = g_ptr_array_new_with_free_func(subject_free);
    for (size_t i = 0; i < results->cases->len; i++) {
        struct case_result *result = results_case(results, i);
        const struct case_result *base =
            comparison_find_base(gate_base(gate), results, gate->rules, result->name);
        enum sanitizing scope = settings_for_case(gate->rules->settings, result->name).sanitize;
        if (result->status == CASE_SKIPPED || scope == SANITIZE_NONE ||
            (scope == SANITIZE_CHANGED && has_same_code(result, base)))
            continue;
        const char *obstacle = obstacle_to(gate, result->name);
        if (obstacle && gate->rules->settings->sanitize_is_an_option) {
            checks_warn(&result->checks, "compute-sanitizer did not run: %s", obstacle);
            result->checks.outcomes[CHECK_MEMORY] = CHECK_INCOMPLETE;
            result->checks.outcomes[CHECK_RACES] = CHECK_INCOMPLETE;
        }
        if (obstacle)
            continue;
        struct subject subject = {.result = result, .base = results->self_check ? NULL : base};
        g_ptr_array_add(subjects, g_memdup2(&subject, sizeof subject));
    }
    return subjects;
}

static struct probe *aim(struct probe *probe, const struct side *side, const char *name,
                         enum sanitizer_tool tool) {
    *probe = (struct probe){side_source(side, name), side_listed(side, name), .tool = tool};
    return probe;
}

static void probe_candidate(const struct gate *gate, const GPtrArray *subjects) {
    g_autoptr(GPtrArray) probes = g_ptr_array_new();
    for (size_t i = 0; i < subjects->len; i++) {
        struct subject *subject = subjects->pdata[i];
        for (enum sanitizer_tool tool = 0; tool < TOOLS; tool++) {
            g_ptr_array_add(
                probes, aim(&subject->probes[tool], gate->candidate, subject->result->name, tool));
            subject->probes[tool].is_known_wrong = subject->result->status == CASE_FAILED;
        }
    }
    progress("Sanitizing %u case%s", subjects->len, plural(subjects->len));
    probes_run(probes);
}

static const struct side *find_base(const struct gate *gate, struct subject *subject) {
    g_autoptr(GError) obstacle = NULL;
    const struct side *side = gate->base_side ? gate->base_side
                                              : gate->finder.find(gate->finder.data, subject->base,
                                                                  subject->result, &obstacle);
    if (side && side_listed(side, subject->base->name))
        return side;
    subject->without_base = g_strdup(obstacle ? obstacle->message : "no module of it has the case");
    return NULL;
}

/* Only where the candidate has a finding, so that a clean run never builds the base for this. */
static void probe_base(const struct gate *gate, const GPtrArray *subjects) {
    g_autoptr(GPtrArray) probes = g_ptr_array_new();
    for (size_t i = 0; i < subjects->len; i++) {
        struct subject *subject = subjects->pdata[i];
        if (!subject->base || has_same_code(subject->result, subject->base))
            continue;
        for (enum sanitizer_tool tool = 0; tool < TOOLS; tool++) {
            const struct side *side =
                subject->probes[tool].log.defects->len && !subject->without_base
                    ? find_base(gate, subject)
                    : NULL;
            if (side)
                g_ptr_array_add(probes,
                                aim(&subject->base_probes[tool], side, subject->base->name, tool));
        }
    }
    if (probes->len == 0)
        return;
    progress("Sanitizing the base, to see which findings are new");
    probes_run(probes);
}

static bool is_inherited(const struct subject *subject, enum sanitizer_tool tool,
                         const struct defect *defect) {
    const struct probe *base = &subject->base_probes[tool];
    return has_same_code(subject->result, subject->base) ||
           (base->source && defect_is_in_base(defect, &subject->probes[tool].log, &base->log));
}

static void fail_for(const struct subject *subject, enum sanitizer_tool tool,
                     const GPtrArray *defects) {
    const char *doubt =
        subject->without_base ? subject->without_base : subject->base_probes[tool].log.doubt;
    g_autofree char *found = defects_describe(defects);
    case_fail(subject->result, true, "compute-sanitizer's %s: %s%s%s", sanitizer_tool_names[tool],
              found, doubt ? ". Whether the base has this too is not known: " : "",
              doubt ? doubt : "");
}

static enum check_outcome judge_tool(const struct subject *subject, enum sanitizer_tool tool) {
    const struct sanitizer_log *log = &subject->probes[tool].log;
    g_autoptr(GPtrArray) fresh = g_ptr_array_new(), inherited = g_ptr_array_new();
    for (size_t i = 0; i < log->defects->len; i++) {
        const struct defect *defect = sanitizer_log_defect(log, i);
        g_ptr_array_add(is_inherited(subject, tool, defect) ? inherited : fresh, (void *)defect);
    }
    if (inherited->len) {
        g_autofree char *found = defects_describe(inherited);
        checks_warn(
            &subject->result->checks, "compute-sanitizer's %s finds this in the base too: %s%s",
            sanitizer_tool_names[tool], found, log->doubt ? ". It did not check all the rest" : "");
    }
    if (fresh->len)
        fail_for(subject, tool, fresh);
    return fresh->len       ? CHECK_FAILED
           : inherited->len ? CHECK_INHERITED
           : log->doubt     ? CHECK_INCOMPLETE
                            : CHECK_PASSED;
}

/* A fault that memcheck has found also stops racecheck, which is no news. */
static void judge(const struct subject *subject) {
    const char *doubts[TOOLS] = {0};
    bool is_found_out = false;
    for (enum sanitizer_tool tool = 0; tool < TOOLS; tool++) {
        enum check_outcome outcome = judge_tool(subject, tool);
        subject->result->checks.outcomes[tool == TOOL_MEMCHECK ? CHECK_MEMORY : CHECK_RACES] =
            outcome;
        doubts[tool] = outcome == CHECK_INCOMPLETE ? subject->probes[tool].log.doubt : NULL;
        is_found_out |= outcome == CHECK_FAILED;
    }
    if (doubts[0] && g_strcmp0(doubts[0], doubts[1]) == 0) {
        checks_warn(&subject->result->checks, "compute-sanitizer did not run: %s", doubts[0]);
        return;
    }
    for (int tool = 0; !is_found_out && tool < TOOLS; tool++)
        if (doubts[tool])
            checks_warn(&subject->result->checks, "compute-sanitizer's %s did not run: %s",
                        sanitizer_tool_names[tool], doubts[tool]);
}

void screen_with_sanitizers(const struct gate *gate) {
    g_autoptr(GPtrArray) subjects = choose_subjects(gate);
    if (subjects->len == 0)
        return;
    probe_candidate(gate, subjects);
    probe_base(gate, subjects);
    for (size_t i = 0; i < subjects->len; i++)
        judge(subjects->pdata[i]);
}
