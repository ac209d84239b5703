/* From a recording to cases with one round each (docs/reference.md). */
#ifndef TRACE_CASES_H
#define TRACE_CASES_H

#include "config/program.h"
#include "store/results.h"
#include "trace/cubins.h"
#include "trace/recording.h"

/* What a program's first round decides for all its rounds. */
struct layout {
    GHashTable *names;     /* of its kernels, by symbol */
    json_t *ranges;        /* those that are cases, as keys */
    json_t *rest;          /* the names of the kernels that are too small to judge alone */
    json_t *chosen;        /* by test, as keys: the kernels that are cases within it */
    GArray *uses;          /* see trace/uses.h */
    json_t *first_uses;    /* by test: where its own start among those */
    char **patterns;       /* the `kernels` setting, or null */
    struct cubins *cubins; /* those that it loaded, until its cases are made */
    json_t *codes; /* by kernel: the "digest" of its machine code, and whether it "is_mangled" */
};

void layout_clear(struct layout *layout);

/* `setting` has commas between its patterns, and may be null. */
void layout_narrow(struct layout *layout, const char *setting);
bool layout_wants(const struct layout *layout, const char *kernel);
/* Fails if one of its patterns matches no kernel of that command so far. */
bool layout_check_patterns(const struct layout *layout, const char *command, GError **error);
/* The same for a program's cases in these results, unless it has none or one has failed. */
bool cases_check_patterns(const struct results *results, const struct program *program,
                          GError **error);

/* Interned, or null: a digest of the machine code of a kernel's launches. */
const char *layout_code_of(const struct layout *layout, const struct usage *usage);

/* Names the recording's kernels that have no name yet. Returns whether it has any kernel. */
bool layout_learn(struct layout *layout, const struct recording *recording);

/* The total, the ranges, the kernels and their sizes, the rest and the copies. */
void cases_of_program(struct layout *layout, const struct recording *recording,
                      struct results *round);

struct test {
    const char *name, *scope;
    double repeats;     /* the runs of its scope, of which its cases stand for one */
    bool is_first;      /* round */
    const char *values; /* a digest of what its name has only the positions of, or null */
    double seconds;     /* by the host's clock, with its fixtures */
};
/* Takes the test's own case. */
void cases_put_test(struct results *round, struct case_result *result, const struct test *test);
/* The test, its chosen kernels and their sizes. There are none if the device had no work in it. */
void cases_of_test(struct layout *layout, const struct recording *recording, struct test test,
                   struct results *round);

/* For a case of a program: the range that its work lies in, which is empty for the whole program.
 */
const char *cases_range_of(const char *name);
/* The label of the one size that a case is of (trace/shapes.h), or null. */
const char *cases_size_of(const struct case_result *result);
/* Whether the kernel or kind of copy with this name counts towards the case. */
bool cases_include(const struct case_result *result, const char *work);

#endif
