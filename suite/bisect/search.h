/* Finds the commit that made a case slower or wrong (docs/method.md). It knows neither git nor
 * processes. */
#ifndef BISECT_SEARCH_H
#define BISECT_SEARCH_H

#include "bisect/commits.h"
#include "bisect/symptom.h"

enum outcome {
    OUTCOME_NO_LOSS,     /* between the ends */
    OUTCOME_UNJUDGED,    /* the ends could not tell */
    OUTCOME_FOUND,       /* in one commit */
    OUTCOME_HIDDEN,      /* among commits that cannot be tested, or in the one after them */
    OUTCOME_SPREAD,      /* over several parts of the range */
    OUTCOME_UNCONFIRMED, /* the ends showed a loss, and no part of the range did */
    OUTCOMES
};
extern const char *const outcome_names[OUTCOMES];

/* How a case compares across a range. */
struct part {
    struct range range;
    const struct judged_case *judged; /* null if its code is the same at both ends */
    size_t commits;
};

struct skipped_commit {
    const char *commit;
    char *reason;
};

/* Another case with a loss between the ends. */
struct other_case {
    const struct judged_case *judged;
    bool is_explained; /* by the commit that was found */
};

struct bisection {
    enum outcome outcome;
    struct part ends;      /* for the case that was followed, or else the worst */
    GArray *parts;         /* struct part: where the loss lies, oldest first */
    GPtrArray *candidates; /* their commits, oldest first */
    const char *merge;     /* the commit that brought them into the main line, or null */
    GArray *skipped;       /* struct skipped_commit */
    GArray *others;        /* struct other_case */
    GPtrArray *duels;      /* these own the judged cases */
};

/* `gate` gives the rules, with the filters, and the clock. It has no sides. */
struct bisection *bisection_run(const struct gate *gate, struct commits commits, struct range range,
                                GError **error);
void bisection_free(struct bisection *bisection);

typedef struct bisection Bisection;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bisection, bisection_free)

#endif
