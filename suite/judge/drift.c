/* Tells the machine from the code: the controls are fixed work, so only the machine moves them. */
#include "judge/judge_case.h"

#include <math.h>

/* A control that moves less than `noise` has not moved. The other two weigh its loss and its gain
 * of speed. Real code feels a busy host from half to one and a half times as much as its probe. */
static const struct {
    const char *name, *unit;
    double noise, loss_weight, gain_weight;
} controls[CONTROL_COUNT] = {
    [CONTROL_CLOCK] = {"SM clock", "MHz", 0.005, 1, 1},
    [CONTROL_MEMORY] = {"memory bandwidth", "GB/s", 0.015, 1, 1},
    [CONTROL_HOST] = {"host speed", "MB/s", 0.03, 1.5, 0.5},
};

/* Kernels move between cards by this much, or by twice the control: see tests/cards. */
#define CARD_SPREAD 0.03
#define CARD_WEIGHT 2
#define CARD_MEMORY_NOISE 0.005

static bool tells_cards_apart(const struct judged_case *judged, enum control control) {
    return judged->other_card && control == CONTROL_MEMORY;
}

static double typical(const struct case_result *result, enum control control) {
    g_autofree double *speeds = g_new(double, result->rounds->len);
    for (size_t i = 0; i < result->rounds->len; i++)
        speeds[i] = case_round(result, i)->controls[control];
    return sample_median(speeds, result->rounds->len);
}

/* The speed now over the base's, or 1 if the control is still or was not measured. */
static double ratio_of(double noise, double base, double now) {
    return base > 0 && now > 0 && fabs(now / base - 1) > noise ? now / base : 1;
}

static double speed_ratio(const struct judged_case *judged, enum control control) {
    double noise = tells_cards_apart(judged, control) ? CARD_MEMORY_NOISE : controls[control].noise;
    return ratio_of(noise, typical(judged->base, control), typical(judged->candidate, control));
}

static double slowdown_from(enum control control, double ratio) {
    return fmax(0, controls[control].loss_weight * (1 / ratio - 1));
}

static double scatter_of(const struct case_result *result) {
    g_autofree double *medians = case_round_medians(result);
    return sample_scatter(medians, result->rounds->len);
}

/* Neighbours that share a host's caches and memory escape its probe. What they do to a case from
 * round to round, they can also do from one run to the next. */
static double unseen_neighbours(const struct judged_case *judged) {
    if (typical(judged->candidate, CONTROL_HOST) == 0)
        return 0;
    return fmax(scatter_of(judged->base), scatter_of(judged->candidate));
}

/* How much of the measured bandwidth the case takes; all of it, if it declares no bytes. */
static double memory_share(const struct case_result *result) {
    g_autofree double *medians = case_round_medians(result);
    double gb_s = case_figure(result, "bytes") / sample_median(medians, result->rounds->len);
    return gb_s > 0 ? fmin(1, gb_s / typical(result, CONTROL_MEMORY)) : 1;
}

/* A card whose bandwidth differs is built differently, and can move any kernel either way. One that
 * reads alike still moves chains of launches, and most of all the cases that need the bandwidth. */
static double card_spread(const struct judged_case *judged) {
    if (!judged->other_card || typical(judged->base, CONTROL_MEMORY) == 0 ||
        typical(judged->candidate, CONTROL_MEMORY) == 0)
        return 0;
    double ratio = speed_ratio(judged, CONTROL_MEMORY);
    return ratio == 1 ? CARD_SPREAD * fmax(0.5, memory_share(judged->base))
                      : fmax(CARD_SPREAD, CARD_WEIGHT * fabs(1 / ratio - 1));
}

void drift_weigh(const struct judged_case *judged, struct evidence *evidence) {
    for (int control = 0; control < CONTROL_COUNT; control++) {
        double ratio = speed_ratio(judged, control);
        double gain = controls[control].gain_weight * (ratio - 1);
        if (tells_cards_apart(judged, control) && ratio != 1)
            gain *= memory_share(judged->base); /* in full, it would leave every case in doubt */
        evidence->machine_slowdown =
            fmax(evidence->machine_slowdown, slowdown_from(control, ratio));
        evidence->machine_speedup = fmax(evidence->machine_speedup, gain);
    }
    evidence->machine_slowdown += unseen_neighbours(judged);
    evidence->card_spread = card_spread(judged);
}

double *drift_by_round(const struct judged_case *judged) {
    const struct case_result *candidate = judged->candidate;
    double *slowdowns = g_new(double, candidate->rounds->len);
    double base = typical(judged->base, CONTROL_HOST);
    for (size_t i = 0; i < candidate->rounds->len; i++)
        slowdowns[i] =
            slowdown_from(CONTROL_HOST, ratio_of(controls[CONTROL_HOST].noise, base,
                                                 case_round(candidate, i)->controls[CONTROL_HOST]));
    return slowdowns;
}

char *drift_describe(const struct judged_case *judged) {
    GString *text = g_string_new(NULL);
    for (int control = 0; control < CONTROL_COUNT; control++)
        if (speed_ratio(judged, control) != 1)
            g_string_append_printf(text, "%s%s %.0f -> %.0f %s", text->len ? ", " : "",
                                   controls[control].name, typical(judged->base, control),
                                   typical(judged->candidate, control), controls[control].unit);
    if (unseen_neighbours(judged) > 0)
        g_string_append_printf(text, "%srounds scatter by %.1f%%", text->len ? ", " : "",
                               100 * unseen_neighbours(judged));
    return g_string_free(text, text->len == 0);
}
