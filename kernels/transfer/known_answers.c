/* Word i of the source holds i, so every copied word and every checksum has a closed form. */
#include "transfer.h"

static const uint32_t guard = 0x600DF00D;

static void declare_on_host(kg_run *run, const char *name, enum kg_role role, size_t count) {
    enum kg_memory host = kg_choice(run, "host", "pinned|pageable") ? KG_PAGEABLE : KG_PINNED;
    kg_declare(run,
               (struct kg_buffer){
                   .name = name, .role = role, .type = KG_U32, .count = count, .memory = host});
}

void transfer_resizing_setup(kg_run *run) {
    declare_on_host(run, "source", KG_INPUT, TRANSFER_ROW);
    declare_on_host(run, "copy", KG_INOUT, TRANSFER_STEPS * TRANSFER_ROW);
    declare_on_host(run, "allocations", KG_OUTPUT, TRANSFER_STEPS);
    kg_output(run, "checksums", KG_U64, TRANSFER_STEPS, 0, 0);
    uint32_t *source = kg_data(run, "source");
    for (uint32_t i = 0; i < TRANSFER_ROW; i++)
        source[i] = i;
    kg_fill_repeat(run, "copy", &guard, sizeof guard);
}

static void verify_row(kg_run *run, size_t step) {
    const uint32_t *row = KG_DATA(uint32_t, run, "copy") + step * TRANSFER_ROW;
    for (size_t i = 0; i < TRANSFER_ROW; i++) {
        bool sent = i >= TRANSFER_GUARD && i - TRANSFER_GUARD < transfer_step_words[step];
        uint32_t expected = sent ? step + i - TRANSFER_GUARD : guard;
        kg_expect(run, row[i] == expected, "step %zu, word %zu: expected %u, actual %u", step, i,
                  expected, row[i]);
    }
}

void transfer_resizing_verify(kg_run *run) {
    static const uint32_t expected_allocations[TRANSFER_STEPS] = {1, 1, 2, 2, 3, 4};
    const uint32_t *allocations = kg_data(run, "allocations");
    const uint64_t *checksums = kg_data(run, "checksums");
    for (size_t step = 0; step < TRANSFER_STEPS; step++) {
        double n = transfer_step_words[step];
        kg_expect_near(run, "checksum on the device", checksums[step],
                       (n - 1) * n * (n + 1) / 3 + step * n * (n + 1) / 2, 0);
        kg_expect_near(run, "allocations", allocations[step], expected_allocations[step], 0);
        verify_row(run, step);
    }
}
