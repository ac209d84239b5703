/* A bisection in words and in JSON (docs/reference.md). */
#ifndef BISECT_ANSWER_H
#define BISECT_ANSWER_H

#include "bisect/search.h"

struct answer {
    const struct bisection *found;
    const char *root;         /* of the repository that has the subjects, or null */
    const char *rerun_prefix; /* a bisect command line that lacks only a case's name and the ends */
};

void answer_render_text(const struct answer *answer, GString *output);
json_t *answer_to_json(const struct answer *answer);
/* The same keys, for a search that ended in an error. */
json_t *answer_of_error(const char *message);

#endif
