/* The record that every report renders: a verdict for each case, and the run's exit status. The
 * judge fills in what decides; its words come from explain/account.h. */
#ifndef JUDGE_COMPARISON_H
#define JUDGE_COMPARISON_H

#include "align/alignment.h"
#include "config/rules.h"
#include "judge/verdict.h"
#include "store/results.h"

extern const char *const comparison_mode_names[COMPARISON_MODES];

/* What became of a declaration or a `warn` that covers a failure. */
enum plea { PLEA_NONE, PLEA_DECLARED, PLEA_WARNS, PLEA_NO_TARGET, PLEA_MERGED, PLEA_EXCEEDED };

struct judged_measure {
    enum measure measure;
    const struct case_result *base; /* the entry or its pair; null unless both sides have it */
    bool is_judged;
    struct ruling ruling;    /* zero for a measure that is not judged */
    enum exit_status status; /* the ruling's, after --strict and the plea */
    enum plea plea;
    const struct declaration *declaration;
    struct estimate change; /* with its 95% interval; a draft lacks this and the p-value */
    double p_value;         /* two-sided, and not corrected */
};

struct judged_case {
    const char *name;
    /* Any may be null. `entry` is the base's own, under its old name if the case was renamed, and
     * `base` is what the lead was held against: that, or the candidate's pair. */
    const struct case_result *entry, *base, *candidate;
    struct alignment alignment; /* those two are its views, if it has any */
    enum standing standing;
    bool compared;      /* both sides have times for one problem */
    bool is_identical;  /* its fingerprint is the base's */
    bool is_harnessed;  /* `entry` is the base's code under the candidate's harness */
    bool is_first_seen; /* the base itself lacks it */
    struct judged_measure measures[MEASURES];
    struct judged_measure *lead; /* the worst, which is `time` among equals */
    enum verdict verdict;
    enum exit_status status; /* what this case makes of the run */

    char *reason;  /* empty when there is nothing to say */
    char *excuse;  /* why its verdict fails nothing: a declaration or `warn`; else null */
    char *repeats; /* the case whose finding this one is part of, and so fails nothing; or null */
    bool is_more_work; /* its kernels are launched more, and no launch is slower */
    GPtrArray *clues;  /* for a changed case, lines on what else changed; they decide nothing */
    GArray *lines;     /* struct source_line: where its finding is; the first is a clue too */
    char *rerun;       /* for a case that fails the run, the command that repeats it; may be null */
};

struct comparison {
    const struct results *base, *candidate; /* borrowed; null if the run ended in an error */
    enum comparison_mode mode;
    bool any_device;       /* it asks what the machine changed, and not the code */
    char *base_label;      /* may be null */
    GPtrArray *gate_edits; /* lines that every report shows first */
    GPtrArray *cases;      /* struct judged_case; worst first, except in a draft */
    GPtrArray *warnings;   /* the cases' warnings, each once and after the names that have it */
    GPtrArray *notes;      /* sentences on the whole run, shown last */
    size_t counts[VERDICTS];
    size_t judged;
    size_t family;         /* the cases that share the level, in all shards */
    double overall_change; /* of time: the geometric mean over the compared cases, or NaN */
    enum exit_status status;
    char *summary; /* the last line: "Passed: 60 of 62 cases judged (60 same, 2 unresolved)." */
};

/* Only the cases' verdicts. */
struct comparison *comparison_draft(const struct results *base, const struct results *candidate,
                                    const struct rules *rules);
/* Gives a draft its counts and its status, with a note for what else keeps it from passing. */
void comparison_conclude(struct comparison *comparison, const struct rules *rules);
void comparison_free(struct comparison *comparison);

/* For reading back a comparison that is already judged: the caller fills in the rest. */
struct comparison *comparison_empty(void);
struct judged_case *comparison_add_case(struct comparison *comparison,
                                        const struct case_result *entry,
                                        const struct case_result *candidate);

static inline struct judged_case *comparison_case(const struct comparison *comparison,
                                                  size_t index) {
    return g_ptr_array_index(comparison->cases, index);
}

/* The base's case for this name, following declared renames, or null. */
struct case_result *comparison_find_base(const struct results *base,
                                         const struct results *candidate, const struct rules *rules,
                                         const char *name);

/* The rise of its slow processes if only some are slow, and otherwise of the measure itself. */
double ruling_loss(const struct ruling *ruling);

typedef struct comparison Comparison;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Comparison, comparison_free)

#endif
