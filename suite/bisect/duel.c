#include "bisect/duel.h"

#include "explain/account.h"
#include "gate/screening.h"

static double now_s(const struct gate *gate) {
    return gate->clock.now_s ? gate->clock.now_s(gate->clock.data)
                             : (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}

/* Half as many again as the open cases have had, or 0 once that is all they may have. */
static int next_rounds(const struct gate *gate, const struct comparison *draft) {
    int had = gate->first_rounds, most = 0;
    for (size_t i = 0; i < draft->cases->len; i++) {
        const struct judged_case *judged = comparison_case(draft, i);
        if (!judged->compared)
            continue;
        had = MAX(had, (int)judged->candidate->rounds->len);
        most = MAX(most, settings_for_case(gate->rules->settings, judged->name).max_rounds);
    }
    most = MIN(DUEL_PATIENCE * most, MOST_ROUNDS);
    return had < most ? MIN(most, had + MAX(FEWEST_ROUNDS, had / 2)) : 0;
}

/* Each run of the gate is one more look, so its intervals hold over all of them. */
static bool go_on_until_settled(struct gate *gate, struct question question, double allowance_s,
                                GError **error) {
    for (double start_s = now_s(gate);;) {
        g_autoptr(Comparison) draft =
            comparison_draft(gate_base(gate), gate->candidate->results, gate->rules);
        if (question.is_settled(draft, question.data) || now_s(gate) - start_s >= allowance_s ||
            !(gate->first_rounds = next_rounds(gate, draft)))
            return true;
        if (!gate_run(gate, error))
            return false;
    }
}

static struct results *share_results(const struct results *results) {
    struct results *shared = results_new_like(results);
    for (size_t i = 0; i < results->cases->len; i++)
        results_put(shared, case_result_share(results_case(results, i)));
    return shared;
}

static bool start_over(struct side *side, const GPtrArray *names, GError **error) {
    side_start_over(side, names);
    return side_check(side, error);
}

struct duel *duel_run(struct gate gate, struct question question, GError **error) {
    struct settings settings = *gate.rules->settings;
    struct rules rules = *gate.rules;
    double allowance_s = DUEL_PATIENCE * settings.budget_s;
    rules.settings = &settings;
    rules.mode = MODE_PAIRED;
    rules.filters = NULL; /* the question has chosen */
    gate.rules = &rules;
    gate.first_rounds = gate.first_rounds ? gate.first_rounds : question.first_rounds;
    if (question.first_rounds) /* the gate would add rounds for its own question */
        settings.budget_s = 0;
    if (!start_over(gate.base_side, question.names, error) ||
        !start_over(gate.candidate, question.names, error) || !gate_run(&gate, error))
        return NULL;
    if (question.checks_small)
        screen_small_for_losses(&gate);
    settings.budget_s = 0;
    if (!go_on_until_settled(&gate, question, allowance_s, error))
        return NULL;
    struct duel duel = {share_results(gate_base(&gate)), share_results(gate.candidate->results),
                        NULL};
    duel.comparison = comparison_new(duel.base, duel.candidate, &rules);
    return g_memdup2(&duel, sizeof duel);
}

void duel_free(struct duel *duel) {
    comparison_free(duel->comparison);
    results_free(duel->base);
    results_free(duel->candidate);
    g_free(duel);
}
