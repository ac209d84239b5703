#include "gate/harness.h"

#include "gate/clearing.h"
#include "source/harness.h"
#include "stats/stats.h"
#include "store/launches.h"
#include "util/text.h"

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

/* Of one of the kernels that it lists, or for null of the kernel that it is. 0 if a round lacks it.
 */
static double launch_ns(const struct case_result *result, const char *kernel) {
    g_autofree double *times = g_new(double, result->rounds->len);
    for (size_t i = 0; i < result->rounds->len; i++) {
        const struct round *round = case_round(result, i);
        times[i] = kernel ? json_number_value(
                                json_array_get(json_object_get(round->kernel_launches, kernel), 1))
                          : round->launch_ns;
        if (!times[i])
            return 0;
    }
    return sample_median(times, result->rounds->len);
}

struct retrial {
    const struct judged_case *judged; /* null for a new test, and what is within it */
    struct entrant *entrant;
    struct harnessed harnessed;
};

static bool has_lost_by_its_code(const struct gate *gate, const struct retrial *retrial,
                                 const char *listed) {
    const struct entrant *entrant = retrial->entrant;
    double before =
        launch_ns(results_find(entrant->partner->results, entrant->partner_name), listed);
    double after = launch_ns(results_find(gate->candidate->results, entrant->name), listed);
    double margin = retrial->judged->measures[MEASURE_TIME].ruling.limit;
    g_autofree char *kernel = listed ? g_strdup(listed) : case_kernel(retrial->judged->candidate);
    if (!kernel || !before || after <= before * (1 + margin) + TRACE_TICK_NS)
        return false;
    return harness_changes_kernel(side_source(entrant->partner, entrant->partner_name),
                                  side_source(gate->candidate, entrant->name), kernel,
                                  retrial->harnessed.files);
}

/* A harness can hold kernels too. One whose code changed answers to the true base. */
static bool is_held(const struct gate *gate, const struct retrial *retrial) {
    const struct case_result *result =
        results_find(gate->candidate->results, retrial->entrant->name);
    const char *kernel;
    json_t *figures;
    json_object_foreach (case_round(result, 0)->kernel_launches, kernel, figures)
        if (has_lost_by_its_code(gate, retrial, kernel))
            return true;
    return has_lost_by_its_code(gate, retrial, NULL);
}

/* The base's source for a program that has a new test, or null. Any test that it ran finds it. */
static const struct source *find_base_source(const struct gate *gate,
                                             const struct case_result *test) {
    const struct results *base = gate_base(gate);
    for (size_t i = 0; i < base->cases->len; i++) {
        const struct case_result *entry = results_case(base, i);
        if (entry->role != ROLE_OWN || !case_has(entry, MEASURE_ELAPSED) ||
            g_strcmp0(entry->provenance.program, test->provenance.program) != 0)
            continue;
        const struct side *side = gate->base_side
                                      ? gate->base_side
                                      : gate->finder.find(gate->finder.data, entry, test, NULL);
        if (side)
            return side_source(side, entry->name);
    }
    return NULL;
}

bool harness_is_new_test(const struct judged_case *judged) {
    return judged->standing == STANDING_NEW && judged->candidate->role == ROLE_OWN &&
           case_has(judged->candidate, MEASURE_ELAPSED);
}

/* Or a new name would excuse any loss. The cases within a new test go with it. */
static void add_new_tests(GArray *retrials, const struct schedule *schedule,
                          const struct comparison *draft) {
    const struct gate *gate = schedule->gate;
    g_autoptr(GHashTable) tests = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) bases = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < draft->cases->len; i++)
        if (harness_is_new_test(comparison_case(draft, i)))
            g_hash_table_add(tests, (char *)comparison_case(draft, i)->name);
    for (size_t i = 0; g_hash_table_size(tests) && i < gate->candidate->tracks->len; i++) {
        const char *name = side_case_name(gate->candidate, i);
        const char *test = json_text(side_listed(gate->candidate, name), "test");
        const struct case_result *result = results_find(gate->candidate->results, name);
        struct source *source = side_source(gate->candidate, name);
        if (!g_hash_table_contains(tests, test ? test : name) || !case_has(result, MEASURE_TIME))
            continue;
        if (!g_hash_table_contains(bases, source))
            g_hash_table_insert(bases, source, (void *)find_base_source(gate, result));
        const struct source *base = g_hash_table_lookup(bases, source);
        struct retrial retrial = {.entrant = schedule_entrant(schedule, name)};
        if (base)
            retrial.harnessed = gate->harness.find(gate->harness.data, source, base);
        if (retrial.harnessed.side && side_listed(retrial.harnessed.side, name))
            g_array_append_val(retrials, retrial);
    }
}

/* A test that asks for less would hide that the code under it has become slower. */
static bool is_doubtful_gain(const struct gate *gate, const struct judged_case *judged,
                             json_t *known) {
    const char *commit =
        judged->verdict == VERDICT_FASTER ? gate_commit_of(gate, judged->entry) : NULL;
    if (!commit)
        return false;
    const struct request *request = &side_source(gate->candidate, judged->name)->request;
    g_autofree char *key = g_strconcat(commit, " ", request->program->name, NULL);
    if (!json_object_get(known, key))
        json_object_set_new(known, key, json_boolean(harness_may_hide_edit(request, commit)));
    return json_is_true(json_object_get(known, key));
}

static const struct source *base_source_of(const struct gate *gate, const struct retrial *retrial) {
    const struct entrant *entrant = retrial->entrant;
    const struct judged_case *judged = retrial->judged;
    if (entrant->partner)
        return side_source(entrant->partner, entrant->partner_name);
    const struct side *side =
        gate->finder.find(gate->finder.data, judged->entry, judged->candidate, NULL);
    return side ? side_source(side, judged->entry->name) : NULL;
}

static GArray *find_retrials(const struct schedule *schedule, const struct comparison *draft) {
    const struct gate *gate = schedule->gate;
    GArray *retrials = g_array_new(FALSE, FALSE, sizeof(struct retrial));
    g_autoptr(json_t) known = json_object();
    for (size_t i = 0; gate->harness.find && i < draft->cases->len; i++) {
        struct retrial retrial = {comparison_case(draft, i),
                                  .entrant =
                                      schedule_entrant(schedule, comparison_case(draft, i)->name)};
        bool is_due = retrial.entrant && !retrial.judged->is_harnessed &&
                      ((retrial.entrant->partner && lost_to_its_partner(gate, retrial.judged)) ||
                       is_doubtful_gain(gate, retrial.judged, known));
        const struct source *base = is_due ? base_source_of(gate, &retrial) : NULL;
        if (!base)
            continue;
        retrial.harnessed = gate->harness.find(
            gate->harness.data, side_source(gate->candidate, retrial.entrant->name), base);
        if (retrial.harnessed.side && side_listed(retrial.harnessed.side, retrial.entrant->name))
            g_array_append_val(retrials, retrial);
    }
    if (gate->harness.find && draft->mode != MODE_SELF_CHECK)
        add_new_tests(retrials, schedule, draft);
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

void harness_adopt(struct schedule *schedule, struct entrant *entrant,
                   const struct case_result *entry, struct harnessed harnessed) {
    const struct side *candidate = schedule->gate->candidate;
    struct case_result *result = results_find(candidate->results, entrant->name);
    result->harness = name_files(harnessed.files);
    if (entry && entrant->partner)
        side_want(entrant->partner, entrant->partner_name, 0);
    else if (entry)
        result->pair_stands_for = case_digest(entry);
    entrant->is_cleared = clearing_has_facts(candidate, entrant->name) &&
                          g_strcmp0(side_fingerprint(candidate, entrant->name),
                                    side_fingerprint(harnessed.side, entrant->name)) == 0;
    schedule_partner(schedule, entrant, harnessed.side, entrant->name);
}

GPtrArray *harness_pair_again(struct schedule *schedule) {
    const struct gate *gate = schedule->gate;
    g_autoptr(Comparison) draft =
        comparison_draft(gate_base(gate), gate->candidate->results, gate->rules);
    g_autoptr(GArray) retrials = find_retrials(schedule, draft);
    GPtrArray *names = g_ptr_array_new();
    ARRAY_FOREACH (struct retrial, retrial, retrials) {
        struct entrant *entrant = retrial->entrant;
        if (retrial->judged && entrant->partner && is_held(gate, retrial))
            continue;
        side_restart(gate->candidate, entrant->name);
        entrant->rounds_seen = 0;
        harness_adopt(schedule, entrant, retrial->judged ? retrial->judged->entry : NULL,
                      retrial->harnessed);
        g_ptr_array_add(names, (char *)entrant->name);
    }
    return names;
}
