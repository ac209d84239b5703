/* Counts tokens in a count-min sketch (Cormode and Muthukrishnan), then estimates frequencies. */
#include "countmin.h"

#include <math.h>
#include <string.h>

/* A generated text repeats after PERIOD tokens, which keeps set-up short. */
enum { HASH_SEED = 5, PERIOD = 131071, MOST_TOKENS = 1 << 28 };

static struct countmin_shape chosen_shape(kg_run *run) {
    struct countmin_shape shape = {
        .width = (uint32_t)ceil(M_E / kg_real(run, "overestimate_rate", 1e-6, 1)),
        .depth = (uint32_t)ceil(-log(kg_real(run, "error_rate", 1e-6, 0.99))),
    };
    for (uint32_t row = 0; row < shape.depth; row++) {
        shape.multipliers[row] = 1 + kg_random(HASH_SEED, 2 * row) % (COUNTMIN_PRIME - 1);
        shape.addends[row] = kg_random(HASH_SEED, 2 * row + 1) % COUNTMIN_PRIME;
    }
    return shape;
}

static void declare_queries(kg_run *run, struct countmin_tokens source) {
    uint32_t count = kg_int(run, "queries", 0, MOST_TOKENS);
    if (count == 0) {
        const char *query = kg_string(run, "query");
        source = countmin_split(run, query, strlen(query));
        count = source.count;
        if (count != 1)
            kg_reject(run, "query '%s' has %u tokens: give exactly one", query, count);
    }
    countmin_declare_tokens(run, "query_text", "query_offsets", source, count);
    kg_output(run, "estimates", KG_U32, count, 0, 0);
}

static void declare_problem(kg_run *run, struct countmin_tokens source, uint32_t count) {
    struct countmin *countmin = kg_state(run);
    *countmin = (struct countmin){
        .shape = chosen_shape(run),
        .spans = {{0, count}, {0, count / 2}, {count / 2, count - count / 2}},
        .span_count = kg_int(run, "halves", 0, 1) ? 3 : 1,
    };
    countmin_declare_tokens(run, "text", "offsets", source, count);
    kg_output(run, "sketches", KG_U32, countmin->span_count * countmin_counters(&countmin->shape),
              0, 0);
    declare_queries(run, source);
    kg_rate(run, count, "tokens");
    kg_demand(run, (double)kg_count(run, "text") + (double)count * sizeof(uint32_t), 0);
}

static void setup(kg_run *run) {
    struct countmin_tokens source = countmin_read(run);
    uint32_t count = source.count;
    if (count == 0) {
        count = kg_int(run, "tokens", 1, MOST_TOKENS);
        source = countmin_generate(run, count < PERIOD ? count : PERIOD);
    }
    declare_problem(run, source, count);
}

static void setup_published(kg_run *run) {
    struct countmin_tokens source =
        countmin_split(run, countmin_published_text, strlen(countmin_published_text));
    declare_problem(run, source, source.count);
}

static void verify(kg_run *run) {
    countmin_verify_row_sums(run);
    if (kg_int(run, "queries", 0, MOST_TOKENS) == 0)
        kg_metric(run, *KG_DATA(uint32_t, run, "estimates"), "of the query");
}

static const struct kg_param params[] = {
    {"tokens", "8M", "tokens to generate", false},
    {"vocabulary", "100000", "words that the tokens are drawn from", false},
    {"file", "", "count the tokens of this text file instead", false},
    {"overestimate_rate", "0.01", "tolerated overestimate, as a fraction of all tokens", false},
    {"error_rate", "0.01", "chance that an estimate exceeds that", false},
    {"query", "a", "the token whose frequency is estimated", false},
    {"queries", "0", "estimate this many of the text's own tokens instead", false},
    {"halves", "0", "1 to sketch each half of the text as well", false},
};

#define SHARED .launch = countmin_shared_launch, .prepare = countmin_shared_prepare
#define GLOBAL .launch = countmin_global_launch
#define KNOWN(hook) .verify = (hook), .flags = KG_KNOWN_ANSWER
#define EVERY_TOKEN "tokens=10007 queries=10007 halves=1"

static const struct kg_case cases[] = {
    {"shared_tables", "", SHARED},
    {"global_atomics", "tokens=1M", GLOBAL},
    {"wide_sketch", "tokens=1M overestimate_rate=1e-5", GLOBAL},
    {"bulk_queries", "tokens=1M queries=2M", SHARED, .cpu_size = "tokens=4K queries=12K",
     .small_size = "tokens=1009 queries=3001"},
    {"published_hashes", "", SHARED, .setup = setup_published, KNOWN(countmin_verify_published)},
    {"shared_guarantees", EVERY_TOKEN, SHARED, KNOWN(countmin_verify_guarantees)},
    {"wide_guarantees", EVERY_TOKEN " overestimate_rate=1e-4", GLOBAL,
     KNOWN(countmin_verify_guarantees)},
};

static const struct kg_workload countmin = {
    .name = "countmin",
    .summary = "Token counting and frequency queries with a count-min sketch",
    .setup = setup,
    .reference = countmin_reference,
    .verify = verify,
    KG_CASES(cases),
    KG_PARAMS(params),
    .cpu_size = "tokens=16K",
    .small_size = "tokens=5003 vocabulary=16M", /* which has words beyond EAGER_BYTES */
    .state_size = sizeof(struct countmin),
};
KG_MODULE(&countmin);
