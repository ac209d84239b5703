#include "countmin.h"

#include <stdlib.h>
#include <string.h>

void countmin_verify_row_sums(kg_run *run) {
    const struct countmin *countmin = kg_state(run);
    const uint32_t *counter = kg_data(run, "sketches");
    for (int span = 0; span < countmin->span_count; span++)
        for (uint32_t row = 0; row < countmin->shape.depth; row++) {
            uint64_t sum = 0;
            for (uint32_t column = 0; column < countmin->shape.width; column++)
                sum += *counter++;
            kg_expect_near(run, "sum of a row", (double)sum, countmin->spans[span].count, 0);
        }
}

const char countmin_published_text[] = " a foobar\ta\r\nfoobar  a";

/* The hashes are test vectors of the FNV specification. Rates of 1% give 5 rows of 272. */
void countmin_verify_published(kg_run *run) {
    enum { ROWS = 5, COLUMNS = 272 };
    static const struct {
        uint64_t hash;
        uint32_t count;
    } words[] = {{0xAF63DC4C8601EC8C, 3}, {0x85944171F73967E8, 2}};
    const struct countmin_shape *shape = &KG_STATE_OF(struct countmin, run)->shape;
    if (!kg_expect(run, shape->depth == ROWS && shape->width == COLUMNS,
                   "expected %d rows of %d, actual %u of %u", ROWS, COLUMNS, shape->depth,
                   shape->width))
        return;
    const uint32_t(*sketch)[COLUMNS] = kg_data(run, "sketches");
    for (int row = 0; row < ROWS; row++) {
        uint32_t expected[COLUMNS] = {0}; /* the words may share a column */
        for (size_t word = 0; word < KG_COUNT(words); word++) {
            __uint128_t mixed =
                (__uint128_t)words[word].hash * shape->multipliers[row] + shape->addends[row];
            expected[mixed % INT32_MAX % COLUMNS] += words[word].count;
        }
        for (int column = 0; column < COLUMNS; column++)
            kg_expect_near(run, "a counter", sketch[row][column], expected[column], 0);
    }
    kg_expect_near(run, "the frequency of 'a'", *KG_DATA(uint32_t, run, "estimates"), 3, 0);
}

struct occurrence {
    const uint8_t *bytes;
    uint32_t length, estimate;
};

static int compare_spelling(const void *first, const void *second) {
    const struct occurrence *a = first, *b = second;
    if (a->length != b->length)
        return a->length < b->length ? -1 : 1;
    return memcmp(a->bytes, b->bytes, a->length);
}

/* Needs every token to be queried. Sorting them gives the exact counts without any hash. */
static void expect_bounded_estimates(kg_run *run) {
    struct countmin_tokens tokens = countmin_span_tokens(run, 0);
    const uint32_t *estimates = kg_data(run, "estimates");
    struct occurrence *sorted = kg_alloc(run, tokens.count, sizeof *sorted);
    for (uint32_t i = 0; i < tokens.count; i++)
        sorted[i] = (struct occurrence){tokens.text + tokens.offsets[i],
                                        tokens.offsets[i + 1] - tokens.offsets[i], estimates[i]};
    qsort(sorted, tokens.count, sizeof *sorted, compare_spelling);
    double allowed = kg_real(run, "overestimate_rate", 0, 1) * tokens.count;
    uint32_t distinct = 0, excessive = 0;
    for (uint32_t first = 0, end = 0; first < tokens.count; first = end, distinct++) {
        const struct occurrence *word = &sorted[first];
        while (end < tokens.count && compare_spelling(word, &sorted[end]) == 0)
            end++;
        kg_expect(run, word->estimate >= end - first, "'%.*s' occurs %u times, estimated %u",
                  (int)word->length, word->bytes, end - first, word->estimate);
        excessive += word->estimate > end - first + allowed;
    }
    kg_expect(run, excessive <= kg_real(run, "error_rate", 0, 1) * distinct,
              "%u of %u words are overestimated by more than %g", excessive, distinct, allowed);
}

static void expect_halves_to_add_up(kg_run *run) {
    size_t counters = kg_count(run, "sketches") / 3;
    const uint32_t *whole = kg_data(run, "sketches"), *front = whole + counters;
    const uint32_t *back = front + counters;
    for (size_t i = 0; i < counters; i++)
        kg_expect(run, front[i] + back[i] == whole[i], "counter %zu: halves %u and %u, whole %u", i,
                  front[i], back[i], whole[i]);
}

void countmin_verify_guarantees(kg_run *run) {
    countmin_verify_row_sums(run);
    expect_bounded_estimates(run);
    expect_halves_to_add_up(run);
}
