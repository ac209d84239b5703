/* The checks that follow a gate's last round, so that they disturb no timing
 * (docs/writing-workloads.md). They write into the candidate's results, which then hold the verdict
 * by themselves. */
#ifndef GATE_SCREENING_H
#define GATE_SCREENING_H

#include "gate/gate.h"

/* Fails each case that has passed so far, and does not at its small size. */
void screen_small(const struct gate *gate);
/* The same, but for the cases that the base's side does not pass there either. */
void screen_small_for_losses(const struct gate *gate);

/* Fails each case in which compute-sanitizer finds what it does not in the base. */
void screen_with_sanitizers(const struct gate *gate);
/* The part of that for one source's changed kernels, if it is a traced program. */
void screen_kernels(const struct gate *gate, const struct source *source);

#endif
