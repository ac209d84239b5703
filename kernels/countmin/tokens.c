/* Lists of tokens: split from text, generated, and laid out in buffers. */
#include "countmin.h"

#include <math.h>
#include <string.h>

enum { RANK_SEED = 3, WORD_SEED = 4, LETTERS = 26, LONGEST_WORD = 16, MOST_WORDS = 1 << 24 };

static bool is_space(char byte) {
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

struct countmin_tokens countmin_split(kg_run *run, const char *text, size_t length) {
    uint8_t *packed = kg_alloc(run, length + 1, 1);
    uint32_t *offsets = kg_alloc(run, length / 2 + 2, sizeof *offsets), count = 0, used = 0;
    for (size_t i = 0; i < length; i++) {
        if (is_space(text[i]))
            continue;
        packed[used++] = text[i];
        if (i + 1 == length || is_space(text[i + 1]))
            offsets[++count] = used;
    }
    return (struct countmin_tokens){packed, offsets, count};
}

/* Not kg_open_text: here a # is a token like any other. */
struct countmin_tokens countmin_read(kg_run *run) {
    size_t length = 0, line = 1;
    const char *text = kg_read_file(run, "file", &length);
    if (!text)
        return (struct countmin_tokens){0};
    for (size_t i = 0; i < length; line += text[i++] == '\n')
        if (text[i] == '\0')
            kg_reject(run,
                      "%s: line %zu: a NUL byte, as in UTF-16 or binary data: save it as UTF-8",
                      kg_string(run, "file"), line);
    size_t mark = length >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    struct countmin_tokens tokens = countmin_split(run, text + mark, length - mark);
    if (tokens.count == 0)
        kg_reject(run, "%s has no tokens: give a text with some words", kg_string(run, "file"));
    return tokens;
}

/* As in a language, rarer words are longer. The commonest is "a". */
static uint32_t spell(uint32_t rank, uint8_t *word) {
    uint64_t bits = rank == 1 ? 0 : kg_random(WORD_SEED, rank);
    uint32_t length = 1 + ilogb(rank) / 2 + bits % 3;
    for (uint32_t i = 0; i < length; i++)
        word[i] = 'a' + (bits /= LETTERS) % LETTERS;
    return length;
}

/* Zipf's law with exponent 1: rounding a log-uniform number gives k a chance close to 1/k. */
struct countmin_tokens countmin_generate(kg_run *run, uint32_t count) {
    double log_range = log(2.0 * (double)kg_int(run, "vocabulary", 1, MOST_WORDS) + 1);
    uint8_t *text = kg_alloc(run, count, LONGEST_WORD);
    uint32_t *offsets = kg_alloc(run, count + 1, sizeof *offsets);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t rank = (uint32_t)((exp(kg_uniform(RANK_SEED, i) * log_range) + 1) / 2);
        offsets[i + 1] = offsets[i] + spell(rank, text + offsets[i]);
    }
    return (struct countmin_tokens){text, offsets, count};
}

struct cycle {
    struct countmin_tokens source;
    uint32_t *offsets;
};

static uint64_t cycled_offset(struct countmin_tokens source, uint32_t token) {
    return (uint64_t)(token / source.count) * source.offsets[source.count] +
           source.offsets[token % source.count];
}

static void cycle_offsets(void *data, size_t begin, size_t end) {
    const struct cycle cycle = *(struct cycle *)data;
    for (size_t token = begin; token < end; token++)
        cycle.offsets[token] = cycled_offset(cycle.source, token);
}

void countmin_declare_tokens(kg_run *run, const char *text_name, const char *offsets_name,
                             struct countmin_tokens source, uint32_t count) {
    uint64_t bytes = cycled_offset(source, count);
    if (bytes > INT32_MAX)
        kg_reject(run, "%u tokens take more than 2 GiB: use fewer", count);
    kg_input(run, text_name, KG_U8, bytes + COUNTMIN_TEXT_PADDING);
    kg_input(run, offsets_name, KG_U32, count + 1);
    kg_fill_repeat(run, text_name, source.text,
                   source.offsets[count < source.count ? count : source.count]);
    struct cycle cycle = {source, kg_data(run, offsets_name)};
    kg_parallel_for(run, count + 1, cycle_offsets, &cycle);
}
