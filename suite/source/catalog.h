/* Which cases there are, and which of them a command asks for. */
#ifndef SOURCE_CATALOG_H
#define SOURCE_CATALOG_H

#include "source/request.h"

/* A worker's job of this kind, with the request's device, size and parameters. */
json_t *request_job(const struct request *request, const char *kind);

/* Every case in the request's modules, but peers only if it asks for them:
 * [{"name", "module", "workload", "summary", "flags", "parameters", "declared", "fingerprint",
 * "has_small_size", "libraries"}] */
json_t *catalog_load(const struct request *request, GError **error);

bool catalog_is_known_answer(const json_t *listed);

/* The cases that the filters match. */
json_t *catalog_filter(const json_t *catalog, char **filters, bool known_answers);
/* The same for a request. A filter that matches none, or a parameter that none of them
 * has, is an error. */
json_t *catalog_select(const json_t *catalog, const struct request *request, bool known_answers,
                       GError **error);

/* For struct request: the modules of the chosen cases, or null if that is all of them. */
const char *catalog_needed_modules(const json_t *catalog, const json_t *chosen);

#endif
