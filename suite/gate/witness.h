/* An edit to tests changes their fingerprints, and pairing them all takes minutes. One run of the
 * new harness on the base's code shows which of them still run nothing but that code. */
#ifndef GATE_WITNESS_H
#define GATE_WITNESS_H

#include "gate/schedule.h"

/* After the first round. Such a test that also does the base's work counts as having the base's
 * fingerprint. One that does other work is cleared, with that run as its partner. Returns whether
 * there was any. */
bool witness_hear(struct schedule *schedule, const struct comparison *draft);

#endif
