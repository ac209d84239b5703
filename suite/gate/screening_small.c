#include "gate/screening.h"

static void keep(void *results, struct case_result *result, G_GNUC_UNUSED const char *disturbance) {
    results_put(results, result);
}

static struct results *check_on(const struct side *side, const json_t *cases) {
    struct results *small = results_new();
    for (size_t i = 0; i < side->sources->len; i++) {
        const struct source *source = side->sources->pdata[i];
        g_autoptr(json_t) share = side_share_of(side, source, cases);
        if (source->kind->check_small)
            source->kind->check_small(source, share, (struct sink){keep, small});
    }
    return small;
}

static struct results *check_candidate(const struct side *side) {
    g_autoptr(json_t) passed = json_array();
    for (size_t i = 0; i < side->results->cases->len; i++)
        if (results_case(side->results, i)->status == CASE_OK)
            json_array_append(passed, side_listed(side, results_case(side->results, i)->name));
    return check_on(side, passed);
}

static void record(const struct gate *gate, const struct case_result *small) {
    struct case_result *result = results_find(gate->candidate->results, small->name);
    const char *message = small->message ? small->message : "";
    if (small->status == CASE_OK) {
        result->checks.outcomes[CHECK_SMALL] = CHECK_PASSED;
    } else if (small->status == CASE_SKIPPED) {
        result->checks.outcomes[CHECK_SMALL] = CHECK_INCOMPLETE;
        checks_warn(&result->checks, "not checked at the small size: %s", message);
    } else {
        result->checks.outcomes[CHECK_SMALL] = CHECK_FAILED;
        case_fail(result, small->wrong_output, "at the small size (--small): %s", message);
    }
}

void screen_small(const struct gate *gate) {
    g_autoptr(Results) small = check_candidate(gate->candidate);
    for (size_t i = 0; i < small->cases->len; i++)
        record(gate, results_case(small, i));
}

static const char *name_in_base(const struct gate *gate, const char *name) {
    const struct case_result *base =
        comparison_find_base(gate_base(gate), gate->candidate->results, gate->rules, name);
    return base ? base->name : name;
}

void screen_small_for_losses(const struct gate *gate) {
    g_autoptr(Results) small = check_candidate(gate->candidate);
    g_autoptr(json_t) suspects = json_array();
    for (size_t i = 0; i < small->cases->len; i++)
        if (results_case(small, i)->status == CASE_FAILED)
            json_array_append(
                suspects,
                side_listed(gate->base_side, name_in_base(gate, results_case(small, i)->name)));
    g_autoptr(Results) before = check_on(gate->base_side, suspects);
    for (size_t i = 0; i < small->cases->len; i++) {
        const struct case_result *base =
            results_find(before, name_in_base(gate, results_case(small, i)->name));
        if (!base || base->status != CASE_FAILED)
            record(gate, results_case(small, i));
    }
}
