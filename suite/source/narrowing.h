/* Keeps a suite's first run to the tests that its side needs (struct narrowing). */
#ifndef SOURCE_NARROWING_H
#define SOURCE_NARROWING_H

#include "source/source.h"
#include "trace/suite.h"

/* Before the run that writes in that folder. */
bool narrowing_ask(const struct request *request, const char *folder, GError **error);

/* After it: notes the tests of other shards, and sets the source's `share`. */
void narrowing_take(struct source *source, const struct suite *suite);

#endif
