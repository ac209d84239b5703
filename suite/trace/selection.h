/* Which kernels are cases within which tests. A suite may have more such pairs than can be stored
 * and judged, so each kernel gets as many of its tests as leave room for the other kernels'. */
#ifndef TRACE_SELECTION_H
#define TRACE_SELECTION_H

#include "trace/cases.h"

enum { MOST_CASES_WITHIN_TESTS = 4096 };

/* `scopes` has the scope of each test. Sets the layout's `chosen`. Returns the number of tests that
 * a kernel is limited to, or 0 if all fit. */
size_t selection_make(struct layout *layout, const struct recording *recording, json_t *scopes);

#endif
