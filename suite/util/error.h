/* Modules fill a GError; the command prints it once and exits with EXIT_UNJUDGED. */
#ifndef UTIL_ERROR_H
#define UTIL_ERROR_H

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>

enum exit_status { EXIT_PASSED, EXIT_SLOWER, EXIT_UNJUDGED, EXIT_FAILED };

/* They rank 3, 1, 2: doubt about one case never hides a verdict on another. */
static inline enum exit_status exit_status_worse(enum exit_status one, enum exit_status other) {
    static const int ranks[] = {[EXIT_UNJUDGED] = 1, [EXIT_SLOWER] = 2, [EXIT_FAILED] = 3};
    return ranks[other] > ranks[one] ? other : one;
}

G_GNUC_PRINTF(2, 3) void error_set(GError **error, const char *format, ...);

/* Sets the error and yields false, for `return FAIL(error, ...)`. */
#define FAIL(error, ...) (error_set(error, __VA_ARGS__), false)

/* A remark on stderr. */
G_GNUC_PRINTF(1, 2) void notice(const char *format, ...);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

#endif
