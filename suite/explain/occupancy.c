/* Theoretical occupancy, by the rules of the toolkit's cuda_occupancy.h for Volta and later.
 * It assumes that all shared memory is available, and that there are no clusters. */
#include "explain/kernel_change.h"

#include "util/text.h"

#include <math.h>

enum { WARP = 32, SM_PARTITIONS = 4, REGISTER_UNIT = 256 };

double kernel_size(const json_t *kernel, const char *key) {
    double product = 1;
    for (size_t i = 0; i < 3; i++)
        product *= json_number_value(json_array_get(json_object_get(kernel, key), i));
    return product;
}

static double round_up(double amount, double unit) {
    return ceil(amount / unit) * unit;
}

static double blocks_by_registers(const json_t *kernel, const json_t *sm, double warps) {
    double of_a_warp = round_up(json_amount(kernel, "registers") * WARP, REGISTER_UNIT);
    return floor(floor(json_amount(sm, "registers") / SM_PARTITIONS / of_a_warp) * SM_PARTITIONS /
                 warps);
}

/* Ampere halved the unit, and began to reserve some for each block. */
static double blocks_by_shared_memory(const json_t *kernel, const json_t *sm) {
    double reserved = json_amount(sm, "reserved_bytes");
    double bytes = round_up(json_amount(kernel, "shared_bytes") + reserved, reserved ? 128 : 256);
    return bytes > 0 ? floor(json_amount(sm, "shared_bytes") / bytes) : INFINITY;
}

struct occupancy kernel_occupancy(const json_t *kernel, const json_t *sm) {
    double warps = ceil(kernel_size(kernel, "block") / WARP),
           room = json_amount(sm, "threads") / WARP;
    if (warps <= 0 || room <= 0 || json_amount(kernel, "registers") <= 0)
        return (struct occupancy){0, ""};
    const struct {
        double blocks;
        const char *name;
    } limits[] = {{floor(room / warps), "block size"},
                  {json_amount(sm, "blocks"), "blocks per SM"},
                  {blocks_by_registers(kernel, sm, warps), "registers"},
                  {blocks_by_shared_memory(kernel, sm), "shared memory"}};
    size_t least = 0;
    for (size_t i = 1; i < G_N_ELEMENTS(limits); i++)
        least = limits[i].blocks < limits[least].blocks ? i : least;
    return (struct occupancy){limits[least].blocks * warps / room, limits[least].name};
}
