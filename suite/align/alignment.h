/* Two sides of a program may differ in how often and in what company they launch a kernel. This
 * makes their rounds comparable, before anything is judged (docs/method.md). */
#ifndef ALIGN_ALIGNMENT_H
#define ALIGN_ALIGNMENT_H

#include "align/counts.h"

enum footing {
    FOOTING_AS_MEASURED,
    FOOTING_PER_LAUNCH,  /* a kernel whose launches differ from run to run */
    FOOTING_SAME_COUNTS, /* a group with such kernels, as if each round had the base's launches */
};

struct alignment {
    struct case_result *views[2]; /* owned: the base and the candidate, or null if they serve */
    enum footing footing;
    /* How far its time may rise for nothing but the manner of its launches. */
    double sharing_allowance, joining_allowance, moving_allowance;
    double floor_ns;  /* and for nothing but what surrounds them */
    bool shares_less; /* so a gain is not its own */
    struct launches loop[2];
    bool
        is_cut_short; /* those are fewer and each slower, as in a loop that runs for a fixed time */
    bool is_empty;    /* the two have no kernel in common */
};

/* Either may be null. */
struct alignment alignment_of(const struct case_result *base, const struct case_result *candidate);
void alignment_clear(struct alignment *alignment);

/* For one of the times. A whole answers for its parts, and so its own elapsed time has none. */
double alignment_allowance(const struct alignment *alignment, const struct case_result *result,
                           enum measure measure);
/* For one of the counts. A program's waits are those that recur, and so must a rise in them. */
double alignment_floor(const struct case_result *result, enum measure measure);

#endif
