/* Text files of numbers: a recording has a line a sample and a column a channel. */
#include "fir.h"

#include <math.h>
#include <string.h>

#define LARGEST_NUMBER 1e15 /* so that no FP32 sum of products overflows */

static void append_line(kg_run *run, kg_text *text, struct fir_table *table, const char *what,
                        size_t most) {
    for (const char *word; (word = kg_line_word(run, text));) {
        double value = kg_parse_real(run, text, word, what);
        if (fabs(value) > LARGEST_NUMBER)
            kg_reject_line(run, text, "%s %g is beyond %g; rescale the file", what, value,
                           LARGEST_NUMBER);
        if (table->count == most)
            kg_reject_line(run, text, "more than %zu numbers; shorten the file", most);
        if ((table->count & (table->count - 1)) == 0) {
            double *larger = kg_alloc(run, 2 * table->count + 1, sizeof *larger);
            if (table->values)
                memcpy(larger, table->values, table->count * sizeof *larger);
            table->values = larger;
        }
        table->values[table->count++] = value;
        table->peak = fmax(table->peak, fabs(value));
    }
}

struct fir_table fir_read_signal(kg_run *run) {
    struct fir_table table = {0};
    kg_text *text = kg_open_text(run, "file");
    if (!text)
        return table;
    while (kg_next_line(run, text)) {
        size_t before = table.count;
        append_line(run, text, &table, "sample", FIR_MOST_VALUES);
        if (before == 0)
            table.columns = table.count;
        if (table.columns > FIR_MOST_CHANNELS)
            kg_reject_line(run, text, "more than %d channels; write a column for each channel",
                           FIR_MOST_CHANNELS);
        if (table.count - before != table.columns)
            kg_reject_line(run, text, "expected %zu channels as on the first line, found %zu",
                           table.columns, table.count - before);
    }
    if (table.count == 0)
        kg_reject_line(run, text, "no samples; write a line a sample, with a number a channel");
    return table;
}

struct fir_table fir_read_taps(kg_run *run) {
    struct fir_table table = {0};
    kg_text *text = kg_open_text(run, "coefficients");
    if (!text)
        return table;
    while (kg_next_line(run, text))
        append_line(run, text, &table, "coefficient", FIR_MOST_TAPS);
    if (table.count == 0)
        kg_reject_line(run, text, "no coefficients; list them, the newest sample's first");
    return table;
}
