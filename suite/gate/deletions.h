/* A test that was deleted is an edit to the gate. One that is still there must run. */
#ifndef GATE_DELETIONS_H
#define GATE_DELETIONS_H

#include "gate/gate.h"

/* Notes in the candidate's results which of the cases that it misses its author deleted. One
 * that lives on under a name that this run leaves out is left out too. */
bool deletions_find(const struct gate *gate, GError **error);

#endif
