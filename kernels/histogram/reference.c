#include "histogram.h"

#include <string.h>

struct tally {
    const uint8_t *bytes;
    uint32_t *counts;
    unsigned values_per_bin;
};

static void tally_range(void *data, size_t begin, size_t end) {
    const struct tally *tally = data;
    uint32_t seen[HISTOGRAM_VALUES] = {0};
    for (size_t i = begin; i < end; i++)
        seen[tally->bytes[i]]++;
    for (unsigned value = 0; value < HISTOGRAM_VALUES; value++)
        __atomic_fetch_add(&tally->counts[value / tally->values_per_bin], seen[value],
                           __ATOMIC_RELAXED);
}

void histogram_reference(kg_run *run) {
    size_t bins = kg_count(run, "counts");
    struct tally tally = {kg_data(run, "bytes"), kg_data(run, "counts"), HISTOGRAM_VALUES / bins};
    memset(tally.counts, 0, bins * sizeof *tally.counts);
    kg_parallel_for(run, kg_count(run, "bytes"), tally_range, &tally);
}
