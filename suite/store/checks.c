#include "store/checks.h"

#include "util/text.h"

static const char *const check_names[CHECKS] = {"small", "memcheck", "racecheck"};
static const char *const outcome_words[CHECK_OUTCOMES] = {
    [CHECK_PASSED] = "passed", "failed", "inherited", "incomplete"};

void checks_warn(struct checks *checks, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    const char *warning = g_intern_string(valid);
    ARRAY_FOREACH (const char *, earlier, checks->warnings)
        if (*earlier == warning)
            return;
    if (!checks->warnings)
        checks->warnings = ARRAY_NEW(const char *);
    g_array_append_val(checks->warnings, warning);
}

struct checks checks_from_json(const json_t *outcomes, const json_t *warnings) {
    struct checks checks = {.warnings = interned_from_json(warnings)};
    for (enum check check = 0; check < CHECKS; check++)
        for (enum check_outcome outcome = CHECK_PASSED; outcome < CHECK_OUTCOMES; outcome++)
            if (g_strcmp0(json_text(outcomes, check_names[check]), outcome_words[outcome]) == 0)
                checks.outcomes[check] = outcome;
    return checks;
}

json_t *checks_outcomes_to_json(const struct checks *checks) {
    json_t *object = json_object();
    for (enum check check = 0; check < CHECKS; check++)
        if (checks->outcomes[check] != CHECK_NOT_DUE)
            json_object_set_new(object, check_names[check],
                                json_string(outcome_words[checks->outcomes[check]]));
    return object;
}
