/* What the checks that follow a case's rounds leave in its result. */
#ifndef STORE_CHECKS_H
#define STORE_CHECKS_H

#include "util/array.h"
#include "util/error.h"

enum check { CHECK_SMALL, CHECK_MEMORY, CHECK_RACES, CHECKS };

enum check_outcome {
    CHECK_NOT_DUE,
    CHECK_PASSED,
    CHECK_FAILED,
    CHECK_INHERITED, /* it found only what the base has too */
    CHECK_INCOMPLETE,
    CHECK_OUTCOMES
};

struct checks {
    enum check_outcome outcomes[CHECKS];
    GArray *warnings; /* interned sentences on what one found, or could not do; they fail nothing */
};

G_GNUC_PRINTF(2, 3) void checks_warn(struct checks *checks, const char *format, ...);

struct checks checks_from_json(const json_t *outcomes, const json_t *warnings);
json_t *checks_outcomes_to_json(const struct checks *checks);

#endif
