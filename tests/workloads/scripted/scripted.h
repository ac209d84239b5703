#ifndef SCRIPTED_H
#define SCRIPTED_H

#include <kernelgate.h>

struct scripted {
    uint32_t steps, launches;
};

/* A chain that cannot be shortened, so the time follows the number of steps. */
KG_INLINE uint32_t scripted_chain(uint32_t value, uint32_t steps) {
    for (uint32_t step = 0; step < steps; step++)
        value = (value ^ value >> 15) * 0x2C1B3C6DU + 1;
    return value;
}

KG_GPU_HOOK(scripted_launch);

#endif
