/* Which cases a search measures, and under which names. The arrays borrow the names. */
#ifndef BISECT_SUSPECTS_H
#define BISECT_SUSPECTS_H

#include "config/rules.h"
#include "gate/side.h"

/* The cases that the filters match, less those whose code is the same at both ends. Fails if a
 * filter matches none. */
GPtrArray *suspects_choose(const struct rules *rules, const struct side *good,
                           const struct side *bad, GError **error);

/* Adds a case of the bad end, and the names that it is declared to have had. */
void suspects_add(GPtrArray *names, const struct rules *rules, const struct side *bad,
                  const char *name);

/* Whether both sides have a fingerprint for the first of these names that they know, and the same.
 */
bool suspects_same_code(const GPtrArray *names, const struct side *one, const struct side *other);

#endif
