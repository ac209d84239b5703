/* Decides which rounds to take next, and from which side, until no ruling calls for more. */
#ifndef GATE_GATE_H
#define GATE_GATE_H

#include "gate/side.h"
#include "judge/comparison.h"

/* A case that would fail the run in doubt may use the budget this many times over. */
enum { OVERTIME_BUDGETS = 3 };
/* At first, and at each later look. */
enum { FEWEST_ROUNDS = 3 };

struct gate_clock {
    double (*now_s)(void *data);
    void (*rest)(void *data, double seconds);
    void *data;
};

/* Gives the side that holds a stored case's code, and keeps owning it. Null, with the reason in the
 * error, if that code cannot be had. */
struct code_finder {
    struct side *(*find)(void *data, const struct case_result *stored,
                         const struct case_result *candidate, GError **error);
    void *data;
    const char *(*find_commit)(void *data, const struct case_result *stored); /* may be null */
};

/* The base's code under the candidate's harness, and the files of that which differ. */
struct harnessed {
    struct side *side; /* null if the harness is the base's, or cannot run there */
    const GPtrArray *files;
};

/* For gate/harness.h. It keeps owning what it finds. */
struct harness_finder {
    struct harnessed (*find)(void *data, const struct source *candidate, const struct source *base);
    void *data;
};

struct gate {
    struct side *candidate;
    struct side *base_side;        /* measured in alternation with the candidate throughout, */
    const struct results *stored;  /* or else these results, */
    struct code_finder finder;     /* and their code where they do not serve */
    struct harness_finder harness; /* may be zero */
    const struct rules *rules;
    int first_rounds;        /* 0 for the fewest that could give a verdict */
    struct gate_clock clock; /* zero for the real one */
    GRand *random;           /* orders the sides; null for a seed from the system */
};

/* Leaves out each case whose fingerprint is the base's. Call it before gate_run. */
bool gate_leave_out_unchanged(const struct gate *gate, GError **error);

/* Measures. The two sides' results then hold all that a comparison needs. */
bool gate_run(const struct gate *gate, GError **error);

static inline const struct results *gate_base(const struct gate *gate) {
    return gate->base_side ? gate->base_side->results : gate->stored;
}

/* Of a case of the base, or null. After a squash it is not the one that was recorded. */
static inline const char *gate_commit_of(const struct gate *gate, const struct case_result *entry) {
    return gate->finder.find_commit ? gate->finder.find_commit(gate->finder.data, entry)
                                    : entry->provenance.commit;
}

#endif
