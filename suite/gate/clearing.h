/* A suite's first run shows which tests a change cannot have touched: those whose fingerprints,
 * which hold their exact facts, are the base's. They need no more rounds. */
#ifndef GATE_CLEARING_H
#define GATE_CLEARING_H

#include "gate/gate.h"

bool clearing_has_facts(const struct side *side, const char *name);

/* Whether the case is of such a test, and nothing in its rounds so far says otherwise. */
bool clearing_clears(const struct gate *gate, const struct judged_case *judged);

/* Lets the baseline's code, if it has to be run, leave out the tests that are cleared. */
void clearing_spare_base(const struct gate *gate, const struct comparison *draft);

#endif
