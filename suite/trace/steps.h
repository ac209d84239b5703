/* Finds the steps of a program that does not mark them: they run from one launch of a kernel to its
 * next, for the rarest kernel that recurs throughout both sides. */
#ifndef TRACE_STEPS_H
#define TRACE_STEPS_H

#include "store/step.h"
#include "trace/events.h"

struct stepper {
    const char *folder, *range; /* of a trace; and the case's, which is empty for the whole */
    /* May be null: an interned name for the place of a call, by the index of its stack, or null. */
    const char *(*name_place)(void *data, size_t stack);
    void *data;
};

/* Takes the same percentile of each side's steps: the median, or the lowest above it that shows
 * half of a step's share of `rise_ns`. Where nothing recurs, a step is all of the range. */
bool steps_choose(const struct stepper sides[2], double rise_ns, struct step steps[2]);

#endif
