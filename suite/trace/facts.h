/* What one run of a test shows exactly, as opposed to its times. */
#ifndef TRACE_FACTS_H
#define TRACE_FACTS_H

#include "trace/suite.h"

/* By test, where the adapter told its code: that "code", and a digest of its "work": each kernel's
 * machine code, shapes and launches, and its copies, waits and memory. */
json_t *facts_of_tests(const struct suite *suite, const struct layout *layout,
                       const struct recording *recording);

#endif
