/* A text file: the counts of cores, rank and dimension, then every entry of a and then of b. */
#include "tensortrain.h"

#include <math.h>

enum { MOST_ENTRIES = 1 << 25 };

#define LARGEST_ENTRY 1e6 /* so that no product overflows */

static int read_count(kg_run *run, kg_text *text, const char *what, int low, int high) {
    return kg_parse_int(run, text, kg_next_word(run, text), what, low, high);
}

const double *tensortrain_read(kg_run *run, struct train *t) {
    kg_text *text = kg_open_text(run, "file");
    if (!text)
        return NULL;
    t->cores = read_count(run, text, "the number of cores", 2, TRAIN_MOST_CORES);
    t->rank = read_count(run, text, "the rank", 1, TRAIN_MOST_RANK);
    t->dimension = read_count(run, text, "the dimension", 1, TRAIN_MOST_DIMENSION);
    size_t count = 2 * train_core_size(t) * t->cores;
    if (count > MOST_ENTRIES)
        kg_reject_line(run, text, "%zu entries are too many; a file holds at most %d", count,
                       MOST_ENTRIES);
    double *entries = kg_alloc(run, count, sizeof *entries);
    for (size_t i = 0; i < count; i++) {
        entries[i] = kg_parse_real(run, text, kg_next_word(run, text), "an entry of a core");
        if (fabs(entries[i]) > LARGEST_ENTRY)
            kg_reject_line(run, text, "entry %g is beyond %g; rescale its core", entries[i],
                           LARGEST_ENTRY);
    }
    if (kg_next_word(run, text))
        kg_reject_line(run, text, "more than the %zu entries that the counts announce", count);
    return entries;
}
