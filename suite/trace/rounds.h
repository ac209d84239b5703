/* A case with one round, from one part of a recording. */
#ifndef TRACE_ROUNDS_H
#define TRACE_ROUNDS_H

#include "store/results.h"
#include "trace/recording.h"

/* What a round is made from. */
struct origin {
    const struct recording *recording;
    GHashTable *names;          /* of the kernels, by symbol */
    const struct extent *whole; /* the program or the test */
    double repeats;             /* how often that ran what its cases stand for */
};

struct work {
    const char *name;
    const struct usage *usage;
};
/* struct work, longest first, without the copies to and from the host. */
GArray *origin_work(const struct origin *origin, const struct extent *extent);

static inline const struct work *work_at(const GArray *work, size_t index) {
    return &g_array_index(work, struct work, index);
}

struct case_result *round_of_usage(const struct origin *origin, const char *name,
                                   const struct usage *usage);
struct case_result *round_of_tally(const struct origin *origin, const char *name,
                                   const struct tally *tally);
/* Its time is that of the members, but it lists all the work, to be summed again over others. */
struct case_result *round_of_rest(const struct origin *origin, const GArray *work,
                                  const json_t *members);
/* With every measure, and its longest kernels. Its waits are those that recur. */
struct case_result *round_of_extent(const struct origin *origin, const char *name,
                                    const struct extent *extent, size_t most_kernels);

#endif
