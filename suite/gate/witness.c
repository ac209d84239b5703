#include "gate/witness.h"

#include "gate/clearing.h"
#include "gate/harness.h"
#include "source/harness.h"
#include "store/launches.h"
#include "trace/suite.h"

/* One program's. */
struct hearing {
    const struct gate *gate;
    const struct source *source, *base;
    struct harnessed harnessed;
    GPtrArray *changed; /* struct judged_case: the tests whose fingerprints are not the base's */
    json_t *kernels;    /* by name: whether the harness changes its code */
};

static const char *test_of(const struct gate *gate, const char *name) {
    return suite_test_of(side_listed(gate->candidate, name));
}

static bool is_open_test(const struct hearing *hearing, const struct judged_case *judged) {
    const struct side *candidate = hearing->gate->candidate;
    return clearing_has_facts(candidate, judged->name) &&
           side_source(candidate, judged->name) == hearing->source &&
           case_has(judged->candidate, MEASURE_TIME) && !judged->is_identical &&
           (judged->standing == STANDING_COMPARABLE || judged->standing == STANDING_NEW);
}

/* It costs a build and a run. Beside other edits it may clear nothing, so there it is made only for
 * a new test, which needs it anyway. */
static bool find_witness(struct hearing *hearing) {
    const struct gate *gate = hearing->gate;
    const struct judged_case *known = NULL;
    bool has_new_test = false;
    for (size_t i = 0; i < hearing->changed->len; i++) {
        const struct judged_case *judged = hearing->changed->pdata[i];
        known = known || !judged->compared ? known : judged;
        has_new_test |= harness_is_new_test(judged);
    }
    const char *commit = known ? gate_commit_of(gate, known->entry) : NULL;
    g_autoptr(GPtrArray) edits = commit ? harness_edits(&hearing->source->request, commit) : NULL;
    if (!edits || edits->len == 0 ||
        (!has_new_test && harness_may_hide_edit(&hearing->source->request, commit)))
        return false;
    const struct side *side = gate->base_side ? gate->base_side
                                              : gate->finder.find(gate->finder.data, known->entry,
                                                                  known->candidate, NULL);
    hearing->base = side ? side_source(side, known->entry->name) : NULL;
    if (hearing->base)
        hearing->harnessed = gate->harness.find(gate->harness.data, hearing->source, hearing->base);
    return hearing->harnessed.side;
}

static bool is_changed_by_harness(struct hearing *hearing, const char *kernel) {
    if (!json_object_get(hearing->kernels, kernel))
        json_object_set_new(hearing->kernels, kernel,
                            json_boolean(harness_changes_kernel(hearing->base, hearing->source,
                                                                kernel, hearing->harnessed.files)));
    return json_is_true(json_object_get(hearing->kernels, kernel));
}

/* Such a kernel came along with the harness, and answers to the true base. */
static bool runs_changed_kernel(struct hearing *hearing, const struct case_result *result) {
    g_autofree char *own = case_kernel(result);
    const char *kernel;
    json_t *figures;
    json_object_foreach (case_round(result, 0)->kernel_launches, kernel, figures)
        if (is_changed_by_harness(hearing, kernel))
            return true;
    return own && is_changed_by_harness(hearing, own);
}

static bool does_bases_work(const struct judged_case *judged) {
    return judged->compared &&
           fingerprints_have_same_work(judged->entry->provenance.fingerprint,
                                       judged->candidate->provenance.fingerprint);
}

/* A test's cases go together, so it takes only one to keep them all back. */
static json_t *find_unproven(struct hearing *hearing) {
    json_t *tests = json_object();
    for (size_t i = 0; i < hearing->changed->len; i++) {
        const struct judged_case *judged = hearing->changed->pdata[i];
        if (g_strcmp0(side_fingerprint(hearing->harnessed.side, judged->name),
                      judged->candidate->provenance.fingerprint) != 0 ||
            runs_changed_kernel(hearing, judged->candidate))
            json_object_set_new(tests, test_of(hearing->gate, judged->name), json_true());
    }
    return tests;
}

/* A comparison leaves out the kernels that only one side has. */
static void adopt_other_parts(struct schedule *schedule, const struct hearing *hearing,
                              const json_t *tests) {
    const struct side *candidate = hearing->gate->candidate;
    for (size_t i = 0; i < candidate->tracks->len; i++) {
        const char *name = side_case_name(candidate, i);
        const struct case_result *result = results_find(candidate->results, name);
        if (json_object_get(tests, test_of(hearing->gate, name)) &&
            case_has(result, MEASURE_TIME) && !result->harness &&
            side_listed(hearing->harnessed.side, name))
            harness_adopt(schedule, schedule_entrant(schedule, name), NULL, hearing->harnessed);
    }
}

static bool clear_proven(struct schedule *schedule, struct hearing *hearing) {
    g_autoptr(json_t) unproven = find_unproven(hearing), adopted = json_object();
    bool has_any = false;
    for (size_t i = 0; i < hearing->changed->len; i++) {
        const struct judged_case *judged = hearing->changed->pdata[i];
        const char *test = test_of(hearing->gate, judged->name);
        if (json_object_get(unproven, test))
            continue;
        has_any = true;
        if (does_bases_work(judged)) {
            results_find(hearing->gate->candidate->results, judged->name)->as_good_as =
                g_strdup(judged->entry->provenance.fingerprint);
        } else {
            harness_adopt(schedule, schedule_entrant(schedule, judged->name), judged->entry,
                          hearing->harnessed);
            json_object_set_new(adopted, test, json_true());
        }
    }
    adopt_other_parts(schedule, hearing, adopted);
    return has_any;
}

bool witness_hear(struct schedule *schedule, const struct comparison *draft) {
    const struct gate *gate = schedule->gate;
    bool has_any = false;
    for (size_t i = 0; gate->harness.find && i < gate->candidate->sources->len; i++) {
        g_autoptr(GPtrArray) changed = g_ptr_array_new();
        g_autoptr(json_t) kernels = json_object();
        struct hearing hearing = {gate, gate->candidate->sources->pdata[i], .changed = changed,
                                  .kernels = kernels};
        for (size_t j = 0; j < draft->cases->len; j++)
            if (is_open_test(&hearing, comparison_case(draft, j)))
                g_ptr_array_add(changed, comparison_case(draft, j));
        if (draft->mode != MODE_SELF_CHECK && !draft->any_device && find_witness(&hearing))
            has_any |= clear_proven(schedule, &hearing);
    }
    return has_any;
}
