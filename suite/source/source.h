/* Where rounds come from. Each kind is a row of one table, and nothing above knows which. */
#ifndef SOURCE_SOURCE_H
#define SOURCE_SOURCE_H

#include "source/request.h"

/* Gets a case's result with at most one round, and why its time cannot be trusted, or null. */
struct sink {
    void (*take)(void *data, struct case_result *result, const char *disturbance);
    void *data;
};

struct source {
    const struct source_kind *kind;
    struct request request;
    /* Set by opening. */
    struct results *results; /* what is known of the run; the cases are for the caller to put */
    json_t *listed;   /* [{"name"}], with "fingerprint", "timer", "incidental", "minor", "kin",
                         "test" and "has_facts" where they apply */
    json_t *share;    /* by each test that it has itself given to a shard: whether to this one */
    bool is_narrowed; /* it has tests that it did not list */
    bool opens_cold;  /* its first round may have filled caches, so any other takes its place */
    char *failure;    /* how a program ended that failed, and so may have left cases out, or null */
    const char *timer;
    const json_t *kernel_codes; /* as in trace/cases.h, or null */
    const GArray *kernel_uses;  /* as in trace/uses.h; null unless it is a traced program */
    double opening_s, round_s;  /* where they are long enough for the gate to count them; else 0 */
    bool measures_all;          /* a round for one case costs as much as a round for all */
    struct watch *watch;        /* this and the next two are null if it is not observed */
    struct fingerprints *fingerprints;
    char **environment;
    void *state;
    int passes;
    int rounds_ahead; /* that are wanted of it, with the one that it is asked for */
};

/* `cases` are entries of `listed`. An error means that the run cannot go on. */
typedef bool source_step(struct source *source, const json_t *cases, const char *label,
                         struct sink sink, GError **error);

struct survey;
struct wrapping;

/* An error means that the tool was not started, or that what the cases left cannot be read. */
typedef bool source_wrap(const struct source *source, const json_t *cases,
                         struct wrapping *wrapping, GError **error);

struct source_kind {
    bool (*takes)(const struct request *request);
    bool needs_gpu, chooses_its_device;
    bool needs_all_calls; /* its fingerprints are foreseen, so what it looks for in vain counts */
    /* May be null, and then it is not observed: brings these entries' fingerprints up to date.
     * `used` may be null, or is what they used in another run. */
    void (*fingerprint)(struct source *source, const json_t *cases, const json_t *used);
    const char *(*usual_build)(const struct request *request); /* for one that names none */
    /* May be null, and then only opening tells: its cases as source/catalog.h describes them. */
    json_t *(*catalog)(const struct request *request, GError **error);
    bool (*open)(struct source *source, GError **error);
    source_step *check; /* may be null: before any round, hands over the cases that must fail */
    source_step *round; /* hands over each case once, with its controls */
    /* May be null: takes up the memo of a stored case with this entry's fingerprint. */
    void (*recall)(json_t *entry, const struct case_result *stored);
    /* May be null: traces the cases once, outside any round (trace/survey.h). Each is a copy of its
     * entry, with the "repeats" that would be enough. */
    bool (*survey)(struct source *source, const json_t *cases, struct survey *survey,
                   GError **error);
    /* May be null: hands over each case that has a small size, checked there and not timed. One
     * that could not be checked is skipped. */
    void (*check_small)(const struct source *source, const json_t *cases, struct sink sink);
    /* May be null: of these cases of another revision, adds the names of those that are surely no
     * longer there to `deleted`, as keys. */
    bool (*find_deleted)(struct source *source, const GPtrArray *cases, json_t *deleted,
                         GError **error);
    source_wrap *run_wrapped;             /* may be null; see source/wrapping.h */
    void (*close)(struct source *source); /* may be null */
    /* For the kinds that source/program.h drives. */
    struct results *(*run)(struct source *source, const json_t *cases, char **failure,
                           GError **error);
};

extern const struct source_kind scripted_source, exec_source, trace_source, module_source;

/* Whether a run of all that the request covers can do without a GPU: at all, or `unasked`. */
bool source_may_use_cpu(const struct request *whole, bool unasked);
bool source_runs_modules(const struct request *whole);
/* The command that builds it. Where none is given, and `folder` has no Makefile, that is `true`.
 * The folder may be null. */
const char *source_build_command(const struct request *request, const char *folder);
/* Runs each `build` that is given, in the user's own tree. */
bool source_build_candidate(const struct request *whole, GError **error);
/* The cases of all that the request covers, as source/catalog.h describes them. */
json_t *source_catalog(const struct request *whole, GError **error);
/* The part of it whose outputs can be checked without running a command. */
bool source_find_modules(const struct request *whole, struct request *modules, GError **error);

struct source *source_open(const struct request *request, GError **error);
/* In place of one that cannot be opened. It has that failure, and no cases. */
struct source *source_unopened(const struct request *request, const char *failure);
void source_close(struct source *source);
source_step source_check, source_round;
/* Takes a round that is not kept, of those cases whose fingerprints are provisional. */
bool source_learn(struct source *source, const json_t *cases, GError **error);
/* Completes an entry's fingerprint without a round, from what the case used elsewhere. */
void source_foresee(struct source *source, json_t *entry, const json_t *used);

typedef struct source Source;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Source, source_close)

#endif
