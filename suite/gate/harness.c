#include "gate/harness.h"

#include "store/launches.h"

/* No harness explains why the baseline's own code is far from its stored times. */
static bool lost_to_its_partner(const struct gate *gate, const struct judged_case *judged) {
    const struct judged_measure *lead = judged->lead;
    if (judged->status == EXIT_PASSED || judged->standing != STANDING_COMPARABLE ||
        !lead->ruling.is_by_pair)
        return false;
    struct case_settings settings = settings_for_case(gate->rules->settings, judged->name);
    double wide_margin = case_is_host_bound(judged->entry, lead->measure)
                             ? settings.host_wide_margin
                             : settings.wide_margin;
    return lead->ruling.row != ROW_FAR_FROM_STORED ||
           case_median(lead->base, lead->measure) <=
               case_median(judged->entry, lead->measure) * (1 + wide_margin);
}

static double launch_ns(const struct case_result *result) {
    g_autoptr(CaseResult) view = case_view(result);
    case_use_launch_times(view);
    return case_median(view, MEASURE_TIME);
}

static bool has_slower_launches(const struct judged_case *judged) {
    const struct judged_measure *time = &judged->measures[MEASURE_TIME];
    return case_has_launch_times(time->base) && case_has_launch_times(judged->candidate) &&
           launch_ns(judged->candidate) > launch_ns(time->base) * (1 + time->ruling.limit);
}

struct retrial {
    const struct judged_case *judged;
    struct entrant *entrant;
    struct harnessed harnessed;
};

/* A harness can hold kernels too. One whose code changed answers to the true base. */
static GHashTable *find_held(const struct gate *gate, const GArray *retrials) {
    GHashTable *held = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < retrials->len; i++) {
        const struct retrial *retrial = &g_array_index(retrials, struct retrial, i);
        const struct entrant *entrant = retrial->entrant;
        if (!has_slower_launches(retrial->judged) ||
            !gate->harness.changes_kernel(side_source(entrant->partner, entrant->partner_name),
                                          entrant->partner_name,
                                          side_source(gate->candidate, entrant->name),
                                          entrant->name, retrial->harnessed.files))
            continue;
        for (const struct case_result *result =
                 results_find(gate->candidate->results, entrant->name);
             result && g_hash_table_add(held, result->name) && result->parent;)
            result = results_find(gate->candidate->results, result->parent);
    }
    return held;
}

static GArray *find_retrials(const struct schedule *schedule, const struct comparison *draft) {
    const struct gate *gate = schedule->gate;
    GArray *retrials = g_array_new(FALSE, FALSE, sizeof(struct retrial));
    for (size_t i = 0; gate->harness.find && i < draft->cases->len; i++) {
        struct retrial retrial = {comparison_case(draft, i),
                                  .entrant =
                                      schedule_entrant(schedule, comparison_case(draft, i)->name)};
        if (!retrial.entrant || !retrial.entrant->partner ||
            !lost_to_its_partner(gate, retrial.judged))
            continue;
        retrial.harnessed = gate->harness.find(
            gate->harness.data, side_source(gate->candidate, retrial.entrant->name),
            side_source(retrial.entrant->partner, retrial.entrant->partner_name));
        if (retrial.harnessed.side && side_listed(retrial.harnessed.side, retrial.entrant->name))
            g_array_append_val(retrials, retrial);
    }
    return retrials;
}

static char *name_files(const GPtrArray *files) {
    enum { MOST_NAMED = 3 };
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < MIN(files->len, MOST_NAMED); i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "", (char *)files->pdata[i]);
    if (files->len > MOST_NAMED)
        g_string_append_printf(text, " and %u more", files->len - MOST_NAMED);
    return g_string_free(text, FALSE);
}

GPtrArray *harness_pair_again(struct schedule *schedule) {
    const struct gate *gate = schedule->gate;
    g_autoptr(Comparison) draft =
        comparison_draft(gate_base(gate), gate->candidate->results, gate->rules);
    g_autoptr(GArray) retrials = find_retrials(schedule, draft);
    g_autoptr(GHashTable) held = find_held(gate, retrials);
    GPtrArray *names = g_ptr_array_new();
    for (size_t i = 0; i < retrials->len; i++) {
        const struct retrial *retrial = &g_array_index(retrials, struct retrial, i);
        struct entrant *entrant = retrial->entrant;
        if (g_hash_table_contains(held, entrant->name))
            continue;
        results_find(gate->candidate->results, entrant->name)->harness =
            name_files(retrial->harnessed.files);
        side_restart(gate->candidate, entrant->name);
        side_want(entrant->partner, entrant->partner_name, 0);
        entrant->rounds_seen = 0;
        schedule_partner(schedule, entrant, retrial->harnessed.side, entrant->name);
        g_ptr_array_add(names, (char *)entrant->name);
    }
    return names;
}
