#include "gate/schedule.h"

#include "source/observing.h"
#include "util/progress.h"
#include "util/timesheet.h"

#include <math.h>

static double real_now_s(G_GNUC_UNUSED void *data) {
    return (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}

static void really_rest(G_GNUC_UNUSED void *data, double seconds) {
    TIMESHEET("waiting between extra rounds");
    g_usleep((gulong)(seconds * G_USEC_PER_SEC));
}

static void charge_owed(struct schedule *schedule, double seconds) {
    seconds = fmin(seconds, schedule->chargeable_s);
    schedule->chargeable_s -= seconds;
    schedule->spent_s += seconds;
}

struct schedule *schedule_new(const struct gate *gate) {
    struct schedule schedule = {
        gate, g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free), g_ptr_array_new(),
        .random = gate->random ? g_rand_new_with_seed(g_rand_int(gate->random)) : g_rand_new()};
    double opening_s = 0;
    for (size_t i = 0; i < gate->candidate->sources->len; i++) {
        const struct source *source = gate->candidate->sources->pdata[i];
        opening_s += source->opening_s;
        if (source->measures_all)
            schedule.chargeable_s = gate->rules->settings->budget_s;
    }
    charge_owed(&schedule, opening_s);
    g_ptr_array_add(schedule.sides, gate->candidate);
    if (gate->base_side)
        g_ptr_array_add(schedule.sides, gate->base_side);
    for (size_t i = 0; i < gate->candidate->tracks->len; i++) {
        struct entrant entrant = {.name = side_case_name(gate->candidate, i)};
        g_hash_table_insert(schedule.entrants, (char *)entrant.name,
                            g_memdup2(&entrant, sizeof entrant));
    }
    return g_memdup2(&schedule, sizeof schedule);
}

void schedule_free(struct schedule *schedule) {
    g_hash_table_unref(schedule->entrants);
    g_ptr_array_unref(schedule->sides);
    g_rand_free(schedule->random);
    g_free(schedule);
}

struct entrant *schedule_entrant(const struct schedule *schedule, const char *name) {
    return g_hash_table_lookup(schedule->entrants, name);
}

void schedule_partner(struct schedule *schedule, struct entrant *entrant, struct side *partner,
                      const char *partner_name) {
    observing_match(side_source(schedule->gate->candidate, entrant->name),
                    side_source(partner, partner_name));
    entrant->partner = partner;
    entrant->partner_name = partner_name;
    if (!g_ptr_array_find(schedule->sides, partner, NULL))
        g_ptr_array_add(schedule->sides, partner);
}

void schedule_want(struct schedule *schedule, struct entrant *entrant, int rounds,
                   double allowance_s) {
    entrant->allowance_s = allowance_s;
    side_want(schedule->gate->candidate, entrant->name, rounds);
    if (entrant->partner)
        side_want(entrant->partner, entrant->partner_name, rounds);
}

static bool is_wanting(const struct schedule *schedule, const struct entrant *entrant) {
    return side_wants(schedule->gate->candidate, entrant->name) ||
           (entrant->partner && side_wants(entrant->partner, entrant->partner_name));
}

/* Both sides rest if one does. The rounds that this costs them are made up outside the budget. */
static void rest_alike(struct schedule *schedule, struct entrant *entrant) {
    struct side *candidate = schedule->gate->candidate, *partner = entrant->partner;
    if (!side_rests(candidate, entrant->name) &&
        !(partner && side_rests(partner, entrant->partner_name)))
        return;
    side_rest(candidate, entrant->name);
    if (partner)
        side_rest(partner, entrant->partner_name);
    if (!entrant->rests)
        entrant->allowance_s = INFINITY;
    entrant->rests = true;
}

/* Drops what the budget no longer covers. Returns the largest allowance of a case that still wants
 * a round, or 0 if none does. */
static double trim_wants(struct schedule *schedule) {
    GHashTableIter iterator;
    void *data;
    double largest_s = 0;
    g_hash_table_iter_init(&iterator, schedule->entrants);
    while (g_hash_table_iter_next(&iterator, NULL, &data)) {
        struct entrant *entrant = data;
        rest_alike(schedule, entrant);
        if (schedule->spent_s >= entrant->allowance_s)
            schedule_want(schedule, entrant, 0, 0);
        else if (is_wanting(schedule, entrant))
            largest_s = fmax(largest_s, entrant->allowance_s);
    }
    return largest_s;
}

/* In random order, so that no side always follows another. */
static bool measure_pass(struct schedule *schedule, GError **error) {
    guint count = schedule->sides->len, first = g_rand_int_range(schedule->random, 0, (int)count);
    size_t rounds_left = 0;
    for (guint i = 0; i < count; i++)
        rounds_left += side_rounds_wanted(schedule->sides->pdata[i]);
    progress_expect(rounds_left);
    for (guint i = 0; i < count; i++) {
        guint turn = (first + i) % count;
        if (!side_measure_round(schedule->sides->pdata[turn], turn ? " of the base" : "", error))
            return false;
    }
    return true;
}

bool schedule_measure(struct schedule *schedule, double spacing_s, GError **error) {
    struct gate_clock clock = schedule->gate->clock;
    if (!clock.now_s)
        clock = (struct gate_clock){real_now_s, really_rest, NULL};
    for (double allowance_s; (allowance_s = trim_wants(schedule)) > 0;) {
        double start_s = clock.now_s(clock.data);
        if (!measure_pass(schedule, error))
            return false;
        clock.rest(clock.data, fmax(0, start_s + spacing_s - clock.now_s(clock.data)));
        if (isfinite(allowance_s))
            schedule->spent_s += clock.now_s(clock.data) - start_s;
        else
            charge_owed(schedule, clock.now_s(clock.data) - start_s);
    }
    return true;
}
