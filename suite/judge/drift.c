#include "judge/drift.h"

#include "stats/stats.h"

#include <math.h>

/* Null unless every round has it. */
static double *speeds_of(const struct case_result *result, enum control control) {
    g_autofree double *speeds = g_new(double, result->rounds->len);
    for (size_t i = 0; i < result->rounds->len; i++)
        if (!(speeds[i] = case_round(result, i)->controls[control]))
            return NULL;
    return g_steal_pointer(&speeds);
}

struct movement_of_control drift_of_control(const struct case_result *base,
                                            const struct case_result *candidate,
                                            enum control control) {
    g_autofree double *before = speeds_of(base, control), *after = speeds_of(candidate, control);
    if (!before || !after)
        return (struct movement_of_control){.sure_ratio = 1};
    struct estimate change =
        hodges_lehmann_change(before, base->rounds->len, after, candidate->rounds->len, USUAL_TAIL);
    return (struct movement_of_control){sample_median(before, base->rounds->len),
                                        sample_median(after, candidate->rounds->len),
                                        1 + CLAMP(0, change.low, change.high)};
}

double drift_of(const struct case_result *base, const struct case_result *candidate) {
    double drift = 0;
    for (int control = 0; control < CONTROL_COUNT; control++) {
        double ratio = drift_of_control(base, candidate, control).sure_ratio;
        drift = fmax(drift, fmax(ratio, 1 / ratio) - 1);
    }
    return drift;
}
