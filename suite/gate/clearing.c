#include "gate/clearing.h"

#include "store/identity.h"
#include "trace/suite.h"

bool clearing_has_facts(const struct side *side, const char *name) {
    return json_object_get(side_listed(side, name), "has_facts");
}

/* One round cannot show that a count is exact, and so has the host's margin. A time that is off by
 * chance would stand in the report and the history. A self-check is there to show the noise. */
bool clearing_clears(const struct gate *gate, const struct judged_case *judged) {
    bool has_risen = false;
    for (enum measure measure = 0; measure < MEASURES; measure++) {
        const struct judged_measure *weighed = &judged->measures[measure];
        if (weighed->is_judged && weighed->ruling.row != ROW_SAME_CODE)
            return false;
        has_risen |= measure_is_judged_count(measure) ? weighed->ruling.finding.measured.value > 0
                                                      : weighed->ruling.has_risen;
    }
    return clearing_has_facts(gate->candidate, judged->name) ||
           (!has_risen && !gate->candidate->results->self_check);
}

/* A library's first use costs memory and waits, so a test's compare only among the same tests. */
static bool needs_counts_of_base(const struct judged_case *judged) {
    for (enum measure measure = 0; measure < MEASURES; measure++)
        if (measure_is_judged_count(measure) && case_has(judged->candidate, measure) &&
            (!case_has(judged->entry, measure) ||
             case_median(judged->candidate, measure) > case_median(judged->entry, measure)))
            return true;
    return false;
}

static bool needs_base(const struct gate *gate, const struct judged_case *judged) {
    return !clearing_clears(gate, judged) ||
           settings_for_case(gate->rules->settings, judged->name).sanitize == SANITIZE_ALL;
}

void clearing_spare_base(const struct gate *gate, const struct comparison *draft) {
    const struct source *first = gate->candidate->sources->pdata[0];
    json_t *cleared = first->request.narrowing ? first->request.narrowing->cleared : NULL;
    g_autoptr(json_t) open = json_object();
    json_object_clear(cleared);
    for (size_t i = 0; cleared && !gate->base_side && i < draft->cases->len; i++) {
        const struct judged_case *judged = comparison_case(draft, i);
        const json_t *listed = side_listed(gate->candidate, judged->name);
        if (!listed || !side_source(gate->candidate, judged->name)->opens_cold)
            continue;
        const char *test = suite_test_of(listed), *values = identity_test_values(judged->candidate);
        if (needs_counts_of_base(judged)) {
            json_object_clear(cleared);
            return;
        }
        if (needs_base(gate, judged))
            json_object_set_new(open, test, json_true());
        if (json_object_get(open, test))
            json_object_del(cleared, test);
        else
            json_object_set_new(cleared, test, values ? json_string(values) : json_true());
    }
}
