/* The checks that run while nothing is timed (docs/writing-workloads.md). After a gate's last round
 * they write into the candidate's results, which then hold the verdict by themselves. */
#ifndef GATE_SCREENING_H
#define GATE_SCREENING_H

#include "gate/gate.h"

/* Fails each case that has passed so far, and does not at its small size. */
void screen_small(const struct gate *gate);
/* The same, but for the cases that the base's side does not pass there either. */
void screen_small_for_losses(const struct gate *gate);

/* The runs of compute-sanitizer that were made before the last round. Set only `gate`. */
struct head_start {
    const struct gate *gate;
    GHashTable *probes; /* for each case's name, one for each tool; null before its chance */
};

/* Takes a struct head_start, and runs the modules' changed cases. It judges nothing, and may be
 * called on another thread while the gate waits. */
void screen_ahead(void *data);
void head_start_clear(struct head_start *ahead);

/* Fails each case in which compute-sanitizer finds what it does not in the base. */
void screen_with_sanitizers(struct head_start *ahead);
/* The part of that for one source's changed kernels, if it is a traced program. */
void screen_kernels(const struct gate *gate, const struct source *source);

#endif
