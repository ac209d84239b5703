#include "store/launches.h"

#include "stats/stats.h"

#include <math.h>

bool case_launches_vary(const struct case_result *result) {
    for (size_t i = 1; i < result->rounds->len; i++)
        if (islessgreater(case_round(result, i)->values[MEASURE_LAUNCHES],
                          case_round(result, 0)->values[MEASURE_LAUNCHES]))
            return true;
    return false;
}

bool case_has_launch_times(const struct case_result *result) {
    for (size_t i = 0; i < result->rounds->len; i++)
        if (!case_round(result, i)->launch_ns)
            return false;
    return true;
}

void case_use_launch_times(struct case_result *result) {
    for (size_t i = 0; i < result->rounds->len; i++) {
        struct round *round = case_round(result, i);
        round->values[MEASURE_TIME] = round->samples_ns[0] = round->launch_ns;
        round->sample_count = 1;
    }
}

double case_kernel_ns(const struct case_result *result, const char *kernel) {
    g_autofree double *times = g_new(double, result->rounds->len);
    for (size_t i = 0; i < result->rounds->len; i++)
        times[i] = json_number_value(json_object_get(case_round(result, i)->kernels_ns, kernel));
    return sample_median(times, result->rounds->len);
}

bool kin_agree(const json_t *one, const json_t *other) {
    for (size_t i = 0; i < json_array_size(one); i++)
        if (json_equal(json_array_get(one, i), json_array_get(other, i)))
            return true;
    return false;
}
