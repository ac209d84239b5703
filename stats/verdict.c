#include "stats/verdict.h"

#include "stats/memory.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

/* A round is far above the base when it exceeds all of it by three margins, and by 5% at least. */
#define FAR_MARGINS 3
#define LEAST_FAR 0.05
/* One such round in this many is a glitch. A slowdown that strikes 30% of processes shows so
 * seldom in 2% of runs. */
enum { ROUNDS_FOR_ONE_GLITCH = 16, MOST_ROUNDS_ADVISED = 1000 };

double verdict_level(size_t family, int looks) {
    return ldexp(FAMILY_LEVEL, -looks) / (double)family;
}

static bool can_reach(size_t base_count, size_t candidate_count, double level) {
    return mann_whitney_least_p(base_count, candidate_count) <= level * (1 + 1e-9);
}

size_t verdict_rounds_needed(size_t base_count, size_t family, int looks) {
    for (size_t rounds = 1; rounds <= MOST_ROUNDS_ADVISED; rounds++)
        if (can_reach(base_count ? base_count : rounds, rounds, verdict_level(family, looks)))
            return rounds;
    return 0;
}

static size_t count_outliers(const struct evidence *evidence) {
    double limit = gsl_stats_max(evidence->base, 1, evidence->base_count) *
                   (1 + fmax(FAR_MARGINS * evidence->margin, LEAST_FAR));
    size_t count = 0;
    for (size_t i = 0; i < evidence->candidate_count; i++)
        count += evidence->candidate[i] > limit * (1 + evidence->round_slowdowns[i]);
    return count;
}

/* Rounds that took no part in raising the alarm must show at least half the margin. */
static bool is_confirmed(const struct evidence *evidence) {
    size_t first = evidence->confirm_from;
    if (evidence->looks == 0)
        return true;
    if (first == 0 || first + CONFIRMING_ROUNDS > evidence->candidate_count)
        return false;
    return sample_median(evidence->candidate + first, evidence->candidate_count - first) >
           sample_median(evidence->base, evidence->base_count) * (1 + evidence->margin / 2);
}

static enum doubt doubt_slower(const struct evidence *evidence, struct estimate change) {
    double allowance = fmax(evidence->machine_slowdown, evidence->card_spread);
    if (allowance > 0 && (1 + change.low) / (1 + allowance) - 1 <= evidence->margin)
        return DOUBT_MACHINE;
    return is_confirmed(evidence) ? DOUBT_NONE : DOUBT_UNCONFIRMED;
}

static enum doubt doubt_above_margin(const struct evidence *evidence,
                                     const struct finding *finding) {
    struct estimate change = finding->change;
    if (!finding->could_be_slower)
        return DOUBT_FEW_ROUNDS;
    bool is_close = change.high - change.low < evidence->margin / 2;
    return is_close && change.value <= evidence->margin ? DOUBT_BORDERLINE : DOUBT_NOISE;
}

static enum doubt doubt_same(const struct evidence *evidence, const struct finding *finding) {
    if (!finding->change.confident)
        return DOUBT_FEW_ROUNDS;
    if (finding->outliers > evidence->candidate_count / ROUNDS_FOR_ONE_GLITCH)
        return DOUBT_OUTLIERS;
    if (finding->change.high >= evidence->margin)
        return doubt_above_margin(evidence, finding);
    /* Cards of one model differ by a clock step, so a speed-up within the margin is let pass. */
    if (evidence->machine_speedup > evidence->margin &&
        (1 + finding->change.high) * (1 + evidence->machine_speedup) - 1 >= evidence->margin)
        return DOUBT_MACHINE;
    return DOUBT_NONE;
}

static void decide(const struct evidence *evidence, struct finding *finding, double p_slower,
                   double p_faster) {
    struct estimate change = finding->change;
    if (change.value > evidence->margin && p_slower <= FAMILY_LEVEL) {
        finding->verdict = VERDICT_SLOWER;
        finding->doubt = doubt_slower(evidence, change);
    } else {
        double allowance = fmax(evidence->machine_speedup, evidence->card_spread);
        bool is_faster =
            p_faster <= FAMILY_LEVEL && (1 + change.value) * (1 + allowance) < 1 - evidence->margin;
        finding->verdict = is_faster ? VERDICT_FASTER : VERDICT_SAME;
        finding->doubt = doubt_same(evidence, finding);
    }
    if (finding->doubt)
        finding->verdict = VERDICT_UNRESOLVED;
}

void verdicts_draw(const struct evidence *evidence, struct finding *findings, size_t count) {
    double *p_slower = zeroed(count, sizeof *p_slower), *p_faster = zeroed(count, sizeof *p_faster);
    for (size_t i = 0; i < count; i++) {
        const struct evidence *one = &evidence[i];
        struct rank_test test =
            mann_whitney(one->base, one->base_count, one->candidate, one->candidate_count);
        p_slower[i] = ldexp(test.p_greater, one->looks);
        p_faster[i] = ldexp(test.p_less, one->looks);
        findings[i] =
            (struct finding){.change = hodges_lehmann_change(one->base, one->base_count,
                                                             one->candidate, one->candidate_count),
                             .p_value = test.p_two_sided,
                             .could_be_slower = can_reach(one->base_count, one->candidate_count,
                                                          verdict_level(count, one->looks)),
                             .outliers = count_outliers(one)};
    }
    holm_adjust(p_slower, count);
    holm_adjust(p_faster, count);
    for (size_t i = 0; i < count; i++) {
        const struct evidence *one = &evidence[i];
        decide(one, &findings[i], p_slower[i], p_faster[i]);
        if (findings[i].doubt == DOUBT_NOISE)
            findings[i].least_visible =
                fmax(one->margin,
                     least_visible_change(one->base, one->base_count, one->candidate,
                                          one->candidate_count, verdict_level(count, one->looks)));
    }
    free(p_slower);
    free(p_faster);
}
