#include "transfer.h"

#include <string.h>

void transfer_reference(kg_run *run) {
    memcpy(kg_data(run, "copy"), kg_data(run, "source"), kg_count(run, "source"));
}

void transfer_duplex_reference(kg_run *run) {
    transfer_reference(run);
    memcpy(kg_data(run, "fetched"), kg_data(run, "resident"), kg_count(run, "resident"));
}

void transfer_resizing_reference(kg_run *run) {
    const uint32_t *source = kg_data(run, "source");
    uint32_t *copy = kg_data(run, "copy"), *allocations = kg_data(run, "allocations");
    uint64_t *checksums = kg_data(run, "checksums");
    uint32_t resizes = 0;
    for (size_t step = 0; step < TRANSFER_STEPS; step++) {
        size_t words = transfer_step_words[step];
        resizes += step == 0 || words != transfer_step_words[step - 1];
        allocations[step] = resizes;
        checksums[step] = 0;
        for (size_t i = 0; i < words; i++) {
            checksums[step] += (i + 1) * source[step + i];
            copy[step * TRANSFER_ROW + TRANSFER_GUARD + i] = source[step + i];
        }
    }
}
