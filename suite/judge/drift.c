/* Tells the machine from the code: the controls are fixed work, so only the machine moves them. */
#include "judge/judge_case.h"

#include <math.h>

/* A control that moves less than `noise` has not moved. A case can move `reach` times as much:
 * a busy sibling thread or a shared cache costs real code more than it costs the host's probe. */
static const struct {
    const char *name, *unit;
    double noise, reach;
} controls[CONTROL_COUNT] = {
    [CONTROL_CLOCK] = {"SM clock", "MHz", 0.005, 1},
    [CONTROL_MEMORY] = {"memory bandwidth", "GB/s", 0.015, 1},
    [CONTROL_HOST] = {"host speed", "M steps/s", 0.03, 1.5},
};

static double typical(const struct case_result *result, enum control control) {
    g_autofree double *speeds = g_new(double, result->rounds->len);
    for (size_t i = 0; i < result->rounds->len; i++)
        speeds[i] = case_round(result, i)->controls[control];
    return sample_median(speeds, result->rounds->len);
}

/* The candidate's speed over the base's, or 1 if the control is still or was not measured. */
static double speed_ratio(const struct judged_case *judged, enum control control) {
    double base = typical(judged->base, control), now = typical(judged->candidate, control);
    return base > 0 && now > 0 && fabs(now / base - 1) > controls[control].noise ? now / base : 1;
}

void drift_weigh(const struct judged_case *judged, struct evidence *evidence) {
    for (int control = 0; control < CONTROL_COUNT; control++) {
        double ratio = speed_ratio(judged, control), reach = controls[control].reach;
        evidence->machine_slowdown = fmax(evidence->machine_slowdown, reach * (1 / ratio - 1));
        evidence->machine_speedup = fmax(evidence->machine_speedup, reach * (ratio - 1));
    }
}

char *drift_describe(const struct judged_case *judged) {
    GString *text = g_string_new(NULL);
    for (int control = 0; control < CONTROL_COUNT; control++)
        if (speed_ratio(judged, control) != 1)
            g_string_append_printf(text, "%s%s %.0f -> %.0f %s", text->len ? ", " : "",
                                   controls[control].name, typical(judged->base, control),
                                   typical(judged->candidate, control), controls[control].unit);
    return g_string_free(text, text->len == 0);
}
