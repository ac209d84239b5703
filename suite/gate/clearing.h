/* The first round shows which cases a change cannot have touched: those whose fingerprints are the
 * base's. A test's holds its exact facts. They need no more rounds. */
#ifndef GATE_CLEARING_H
#define GATE_CLEARING_H

#include "gate/gate.h"

bool clearing_has_facts(const struct side *side, const char *name);

/* Whether it is such a case, and nothing in its rounds so far says otherwise. */
bool clearing_clears(const struct gate *gate, const struct judged_case *judged);

/* Lets the baseline's code, if it has to be run, leave out the tests that are cleared. */
void clearing_spare_base(const struct gate *gate, const struct comparison *draft);

#endif
