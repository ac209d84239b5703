/* Has every process of a source observed, and acts on the record after each round. */
#ifndef SOURCE_OBSERVING_H
#define SOURCE_OBSERVING_H

#include "source/source.h"

/* Before the source opens. */
bool observing_start(struct source *source, GError **error);
void observing_stop(struct source *source);

/* Fails if the record shows that another revision did not run its own code. Unless it is
 * `complete`, it may have stopped before it came to that. */
bool observing_audit(struct source *source, bool complete, GError **error);

/* Whether the candidate's command, which failed, did what an observed process cannot do. */
bool observing_was_in_the_way(const struct source *source);

/* The processes that it starts from now on are stopped also where they only look for a file. */
void observing_see_looks(struct source *source);
/* From now on it is stopped at all the calls that the other is, so that both pay alike. */
void observing_match(struct source *source, const struct source *other);

#endif
