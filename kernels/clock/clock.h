#ifndef CLOCK_H
#define CLOCK_H

#include <kernelgate.h>

/* One row of the buffer "spins". Readings count from the spin's start. */
struct clock_spin {
    uint64_t cycles;      /* the first reading that reached the request */
    uint64_t short_of_it; /* the reading before that */
    uint64_t nanoseconds; /* the same span by an independent timer */
    uint64_t steps, sum;  /* of the arithmetic done while waiting */
    uint64_t seal;
};

/* The buffer "gaps": cycles between two reads of the counter, over many pairs. */
struct clock_gaps {
    uint64_t pairs, least, most, total;
    uint64_t seal;
};

struct clock_request {
    uint64_t cycles, pairs;
    size_t spins;
    bool doubling; /* every second spin is twice as long */
};

enum { CLOCK_FIRST_A = 6, CLOCK_FIRST_B = 4 };

/* No reference can predict a reading, so each record ends with a hash of the rest. */
KG_INLINE uint64_t clock_seal(const void *record, size_t bytes) {
    uint64_t seal = 0;
    for (size_t i = 0; i + 1 < bytes / sizeof seal; i++)
        seal = kg_random(seal, ((const uint64_t *)record)[i]);
    return seal;
}

KG_EXTERN_C kg_hook clock_spin_on_host;
KG_EXTERN_C kg_hook clock_gaps_on_host;
KG_EXTERN_C kg_hook clock_spin_verify;
KG_EXTERN_C kg_hook clock_doubling_verify;
KG_EXTERN_C kg_hook clock_gaps_verify;

KG_GPU_HOOK(clock_spin_launch);
KG_GPU_HOOK(clock_per_sm_prepare);
KG_GPU_HOOK(clock_per_sm_launch);
KG_GPU_HOOK(clock_gaps_launch);

#endif
