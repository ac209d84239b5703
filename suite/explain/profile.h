/* From two surveys to a case's `profile` (docs/reference.md): each kernel beside its counterpart.
 */
#ifndef EXPLAIN_PROFILE_H
#define EXPLAIN_PROFILE_H

#include "explain/suspect.h"
#include "trace/survey.h"

struct profiled {
    const struct case_result *result;
    const struct survey *survey;
    const struct cubins *cubins;
};

/* The base, then the candidate. Null if either was not traced. The instructions are filled in when
 * `assembly` is made. `suspect` gets what the surveys know of it. */
json_t *profile_new(const struct profiled sides[2], bool per_launch, struct assembly *assembly,
                    struct suspect *suspect);

#endif
