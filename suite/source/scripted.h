/* Rounds read from a script, on a clock of its own, so that the whole gate runs without a device
 * and without waiting. A side of a script is
 *
 *   {"machine", "timer_floor_ns", "tick_ns", "sm_clock_mhz", "cases": [CASE]}
 *
 * and a case is {"name", "bound", "fingerprint", "medians_ns", ...}. Its rounds follow the medians,
 * and start again at their end. Optional keys change that:
 *
 * - "measures": further measures by name, each a list like the medians
 * - "recorded": start anywhere, and move on with every side's passes, as noise does
 * - "scale": multiply the times
 * - "slow_share", "slow_factor": multiply this share of them, at random
 * - "status", "wrong_output": give no times
 * - "disturbed": give that reason with each round */
#ifndef SOURCE_SCRIPTED_H
#define SOURCE_SCRIPTED_H

#include "source/source.h"

/* What the sides of one run share. */
struct stage {
    GRand *random;
    double now_s, process_s, case_s; /* a pass takes one process's time, and each case's */
    guint32 start;                   /* for "recorded" cases */
    size_t passes;
};

struct script {
    const json_t *side;
    struct stage *stage;
    size_t slow_rounds; /* how many "slow_share" has struck */
};

#endif
