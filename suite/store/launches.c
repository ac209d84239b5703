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

char *case_kernel(const struct case_result *result) {
    const char *name = case_own_name(result), *inner = g_strrstr(name, "/" KERNEL_PREFIX);
    name = inner ? inner + 1 : name;
    if (result->role != ROLE_PART || case_has(result, MEASURE_ELAPSED) ||
        !g_str_has_prefix(name, KERNEL_PREFIX))
        return NULL;
    const char *start = name + strlen(KERNEL_PREFIX), *size = g_strrstr(start, SIZE_MARK);
    return size ? g_strndup(start, size - start) : g_strdup(start);
}

bool case_has_member(const struct case_result *result, const char *kernel) {
    for (size_t i = 0; result && i < json_array_size(result->members); i++)
        if (g_strcmp0(json_string_value(json_array_get(result->members, i)), kernel) == 0)
            return true;
    return false;
}

double case_kernel_ns(const struct case_result *result, const char *kernel) {
    g_autofree double *times = g_new(double, result->rounds->len);
    for (size_t i = 0; i < result->rounds->len; i++)
        times[i] = json_number_value(json_object_get(case_round(result, i)->kernels_ns, kernel));
    return sample_median(times, result->rounds->len);
}

double case_manner(const struct case_result *result, enum manner manner) {
    g_autofree double *values = g_new(double, result->rounds->len);
    for (size_t i = 0; i < result->rounds->len; i++)
        values[i] = case_round(result, i)->manner[manner];
    return sample_median(values, result->rounds->len);
}
