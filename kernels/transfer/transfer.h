#ifndef TRANSFER_H
#define TRANSFER_H

#include <kernelgate.h>

/* Buffers: "source" must arrive in "copy". In duplex, "resident" must also arrive in "fetched". */
struct transfer {
    void *device; /* the buffer object: its memory, its size, and how often it has allocated */
    size_t bytes;
    uint32_t allocations;
    void *second_stream, *forked, *joined;
};

/* The resizing test. Step k sends transfer_step_words[k] words, from word k of "source" into row k
 * of "copy", after a guard; it notes the device's checksum and the allocations so far. */
enum { TRANSFER_STEPS = 6, TRANSFER_GUARD = 8, TRANSFER_ROW = 4099 + 2 * TRANSFER_GUARD };
static const size_t transfer_step_words[TRANSFER_STEPS] = {1000, 1000, 4099, 4099, 17, 1000};

KG_EXTERN_C kg_hook transfer_reference;
KG_EXTERN_C kg_hook transfer_duplex_reference;
KG_EXTERN_C kg_hook transfer_resizing_reference;
KG_EXTERN_C kg_hook transfer_resizing_setup;
KG_EXTERN_C kg_hook transfer_resizing_verify;

KG_GPU_HOOK(transfer_buffer_prepare);
KG_GPU_HOOK(transfer_buffer_reset);
KG_GPU_HOOK(transfer_round_trip_launch);
KG_GPU_HOOK(transfer_reallocating_launch);
KG_GPU_HOOK(transfer_resizing_launch);
KG_GPU_HOOK(transfer_duplex_prepare);
KG_GPU_HOOK(transfer_duplex_launch);
KG_GPU_HOOK(transfer_device_launch);
KG_GPU_HOOK(transfer_bare_launch);

#endif
