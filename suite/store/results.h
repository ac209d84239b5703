/* A run or a baseline in memory, and its JSON form (docs/reference.md). Each struct owns what it
 * points to, but for interned strings. A string or an array that is not known is null. */
#ifndef STORE_RESULTS_H
#define STORE_RESULTS_H

#include "measure/measure.h"
#include "store/build.h"
#include "store/checks.h"
#include "store/lines.h"
#include "store/outputs.h"
#include "store/work.h"

enum { RESULTS_FORMAT = 2, RESULTS_LIMIT_MIB = 256, RESULTS_MOST_ROUNDS = 2000 };

#define NO_GPU_TESTED "This ran on the CPU: no GPU kernel was tested."

enum machine_field {
    MACHINE_BACKEND, /* "cuda" or "cpu" */
    MACHINE_DEVICE,  /* the model */
    MACHINE_UUID,
    MACHINE_HOST,
    MACHINE_CPU,
    MACHINE_DRIVER,
    MACHINE_TOOLKIT,
    MACHINE_FIELDS
};
extern const char *const machine_field_names[MACHINE_FIELDS];

struct machine {
    char *field[MACHINE_FIELDS];
};

/* Fixed work measured beside a case. Each is a speed, or 0 if it was not measured. */
enum control { CONTROL_CLOCK, CONTROL_MEMORY, CONTROL_HOST, CONTROL_COUNT };
extern const char *const control_names[CONTROL_COUNT];

/* What can bound a kernel. A run measures each one's peak, and a case declares its demand. */
enum limit { LIMIT_MEMORY, LIMIT_FP32, LIMIT_FP64, LIMIT_SPECIAL, LIMIT_TEXTURE, LIMIT_COUNT };
extern const struct limit_kind {
    const char *key;         /* of the peak, in a file */
    enum figure_kind figure; /* of the demand */
    const char *label, *unit;
} limit_kinds[LIMIT_COUNT];

struct phase {
    const char *name; /* interned */
    double median_ns;
};

/* How a traced case's work was launched. */
enum manner {
    MANNER_WHOLE_NS,   /* the elapsed time of the program or test that it was part of */
    MANNER_SHARED_NS,  /* of other work that ran meanwhile */
    MANNER_OVERLAP_NS, /* of its own launches with each other */
    MANNER_JOINED,     /* launches that a graph or an early start joined to the one before */
    MANNER_SHAPES,     /* a kernel's: a digest of its grids and blocks */
    MANNER_AMONG,      /* a digest of the launches, waits and memory of its program or test */
    MANNERS
};
extern const char *const manner_names[MANNERS];

struct round {
    double *samples_ns;
    size_t sample_count;
    double values[MEASURES]; /* NaN for one that it lacks */
    double controls[CONTROL_COUNT];
    GArray *phases; /* struct phase */
    /* Of a traced program, or else zero. See store/launches.h. */
    double launch_ns;
    json_t *kernels_ns;      /* name to summed time */
    json_t *kernel_launches; /* name to its launches, its `launch_ns` and its MANNER_SHAPES */
    double manner[MANNERS];
};

enum case_status { CASE_OK, CASE_FAILED, CASE_SKIPPED, CASE_STATUSES };
extern const char *const case_status_names[CASE_STATUSES];

/* A case is its author's own, or one that kernelgate makes of someone's program. */
enum case_role {
    ROLE_OWN,
    ROLE_TOTAL,
    ROLE_PART,   /* a kernel, range or kind of copy */
    ROLE_REST,   /* the kernels that are too small to be parts */
    ROLE_ENDING, /* a program's failure, which stands for the cases that it left out */
    CASE_ROLES
};
extern const char *const case_role_names[CASE_ROLES];

/* Raised whenever a change to the measuring moves the times of unchanged code. */
enum { METHOD_VERSION = 2 };

/* What a case's times are of. Its machine is `origin`, or else the file's. */
struct provenance {
    char *commit;
    bool dirty; /* the tree differed from that commit */
    /* Of all that the repository controls; then perhaps a joint, and one of what else it was seen
     * to depend on. Null if the source cannot tell. */
    char *fingerprint;
    json_t *used;     /* the "files" and "variables" that a module's rounds added to it, or null */
    json_t *software; /* see source/software.h; may be null */
    char *timer;
    bool rested;   /* the device cooled off before each sample */
    int method;    /* 0 if it is not known */
    char *source;  /* PROJECT_SOURCE, or the options that chose another */
    char *program; /* the name of its [program] section, or null */
    bool small;
    GArray *set; /* struct label: the parameters that the command line set */
};
#define PROJECT_SOURCE "project"
#define FINGERPRINT_JOINT "+"

/* Kept as it is, for the one module that reads and writes each. */
struct opaque_json {
    json_t *memo;    /* source/pass.c: what need not be learnt again of the same code */
    json_t *profile; /* explain/: its kernels beside the base's, if it was slower */
    json_t *host;    /* explain/host.h: its calls and steps beside the base's */
};

struct case_result {
    char *name;
    char *parent; /* the case whose work includes this one's, or null */
    enum case_role role;

    /* What it computes. */
    char *problem;      /* differs when the parameters or the input files do */
    char *inputs;       /* a digest of its buffers' shapes and its inputs' contents */
    GArray *parameters; /* struct label */
    GArray *figures;    /* struct figure */

    /* With what code, and where. */
    struct build build;
    struct provenance provenance;
    struct machine *origin; /* where it was measured, if not on the file's machine */

    /* Whether it is right. */
    enum case_status status;
    char *message;
    bool wrong_output; /* it failed its check, and not in getting there */
    GArray *outputs;   /* struct output */
    struct checks checks;

    /* What it measured. */
    GArray *rounds; /* struct round */
    bool host_bound;
    bool host_bounds[MEASURES]; /* the measures that the host bounds, though not the case */
    bool memory_is_reserved;    /* that measure has what a pool set aside, used or not */
    double timer_floor_ns;      /* for each launch in a time; NaN if it is the file's */
    int looks;       /* verdicts drawn while rounds were being added; 0 for a fixed count */
    char *disturbed; /* why no quiet rounds could be had */

    /* As a part of a traced program. */
    bool is_minor;   /* a part that is measured only on request; never stored */
    json_t *kin;     /* a kernel's: what finds its successor (trace/symbols.h) */
    json_t *members; /* the rest's: kernels' names, which are among its `kernels_ns` */

    GArray *lines; /* struct source_line */
    struct opaque_json opaque;
    const struct case_result *viewed; /* see case_view */

    /* A stored case's code, measured in alternation with this one, and that case's digest. */
    struct case_result *pair;
    char *pair_stands_for;
    char *unpaired; /* why that code could not be had */
    /* The base's code under this case's own harness, in alternation with it, and the files of that.
     */
    struct case_result *harnessed;
    char *harness;
    /* A fingerprint with its own work, from which its code was seen to differ only in the harness.
     */
    char *as_good_as;
};

struct shard {
    int index, count; /* from 1; count is 0 for the whole suite */
};

struct results {
    struct machine machine;
    char *commit;
    char *time; /* ISO 8601 */
    double timer_floor_ns;
    double peaks[LIMIT_COUNT]; /* measured on the device, or 0 */
    struct shard shard;
    char *shard_suite, *shard_code; /* digests of all shards' case names, and of their code */
    bool paired, self_check;        /* its whole base was measured in alternation, and is itself */
    bool leaves_sections; /* a shard that knew too few cases to check the settings; `merge` does */
    bool partial;         /* it was interrupted */
    char *pairing;        /* the same in both files of such a run, and in no other */
    char *baseline_time;  /* of the baseline that it was judged against */
    json_t *imported;     /* what an importer says of it; null for our own measuring */
    json_t *nvml;         /* the last reading, or null */
    json_t *declarations; /* a baseline's: the lines of those that it already reflects */
    json_t *unmeasured;   /* case name to why a baseline or partial run lacks it */
    json_t *unchanged;    /* case name to fingerprint, for those left out as the base's */
    json_t *deleted;      /* as keys: the base's tests that are no longer in the suite */
    json_t *unknown_keys; /* from a later release, kept as they are */
    GPtrArray *cases;     /* struct case_result; change it only through the functions below */
    GHashTable *by_name;
    GHashTable *by_kin; /* empty until it is needed */
};

void machine_copy(struct machine *to, const struct machine *from);
void machine_clear(struct machine *machine);
bool machine_is_cpu(const struct machine *machine);
/* True if both know the field, and differently. */
bool machine_differs(const struct machine *one, const struct machine *other,
                     enum machine_field field);
bool machine_is_other_model(const struct machine *one, const struct machine *other);
/* True for another host name, processor or card. */
bool machine_is_other_host(const struct machine *one, const struct machine *other);
/* True for another card. Where one has no identity, another host stands for that. */
bool machine_is_other_card(const struct machine *one, const struct machine *other);

/* The mean of its samples, or NaN if it has only one. */
double round_mean_ns(const struct round *round);

void provenance_clear(struct provenance *provenance);
/* Whether two fingerprints agree in what the repository controls. Either may be null. */
bool fingerprints_have_same_code(const char *one, const char *other);
/* Of two tests: the same launches, machine code and counts, amid the same software. */
bool fingerprints_have_same_work(const char *one, const char *other);

struct case_result *case_result_new(const char *name);
struct case_result *case_result_failed(const char *name, const char *message);
/* A case that has failed already keeps that message, and gains this one. */
G_GNUC_PRINTF(3, 4)
void case_fail(struct case_result *result, bool wrong_output, const char *format, ...);
/* One more owner, who frees it too. */
struct case_result *case_result_share(struct case_result *result);
void case_result_free(struct case_result *result);
/* A case with copies of the other's rounds, and no pair. It borrows all else. */
struct case_result *case_view(const struct case_result *result);
/* Copies the samples, whose median is the round's time. Several give it a mean too. The pointer is
 * good until the next round is added. */
struct round *case_add_round(struct case_result *result, const double *samples_ns, size_t count);
/* Appends all of one case's rounds to another's. */
void case_move_rounds(struct case_result *to, struct case_result *from);
/* Whether it is ok, and every round has the measure. False for a null case. */
bool case_has(const struct case_result *result, enum measure measure);
/* The measure in each of its rounds, in order. The caller frees them. */
double *case_values(const struct case_result *result, enum measure measure);
/* The median of those. */
double case_median(const struct case_result *result, enum measure measure);
/* Its name without that of its program. */
const char *case_own_name(const struct case_result *result);
/* Tells one measurement from every other, wherever it is copied to. The caller frees it. */
char *case_digest(const struct case_result *result);
/* A phase's median time over the rounds, or 0. */
double case_phase_ns(const struct case_result *result, const char *name);

static inline bool case_is_host_bound(const struct case_result *result, enum measure measure) {
    return result->host_bound || result->host_bounds[measure];
}

static inline const struct case_result *case_unviewed(const struct case_result *result) {
    return result->viewed ? result->viewed : result;
}

/* "requested" or "reserved"; null if it has no such measure. */
static inline const char *case_memory_kind(const struct case_result *result) {
    if (!case_has(result, MEASURE_MEMORY))
        return NULL;
    return result->memory_is_reserved ? "reserved" : "requested";
}

/* It may come and go: the total answers for it. */
static inline bool case_is_incidental(const struct case_result *result) {
    return result->role == ROLE_PART || result->role == ROLE_REST;
}

static inline struct round *case_round(const struct case_result *result, size_t index) {
    return &g_array_index(result->rounds, struct round, index);
}

struct results *results_new(void);
void results_free(struct results *results);
/* With everything of the other's but its cases and its place among shards. */
struct results *results_new_like(const struct results *other);
struct case_result *results_find(const struct results *results, const char *name);
/* See kin_index_find. */
GArray *results_find_kin(const struct results *results, const json_t *kin);
/* Takes the case, in place of any of the same name. */
void results_put(struct results *results, struct case_result *result);
/* Takes a case out and gives it to the caller. */
struct case_result *results_take(struct results *results, const char *name);
const struct machine *results_origin(const struct results *results,
                                     const struct case_result *result);
/* For a case that moves from one file to another: it keeps its machine, if that is not the same. */
void results_pin_origin(const struct results *to, const struct results *from,
                        struct case_result *result);

/* The case of ROLE_ENDING of the program that another case is of, or null. */
const struct case_result *results_ending(const struct results *results,
                                         const struct case_result *sibling);
/* The least change that the case's timer can show in its time. */
double results_timer_floor_ns(const struct results *results, const struct case_result *result);

bool results_tested_no_gpu(const struct results *results);

static inline struct case_result *results_case(const struct results *results, size_t index) {
    return g_ptr_array_index(results->cases, index);
}

/* Reading. Errors name the key path, and results_load puts the file in front. */
struct results *results_load(const char *path, GError **error);
/* `name` goes in front of errors. */
struct results *results_parse(const char *name, const char *text, GError **error);
struct results *results_from_json(json_t *document, GError **error);
struct case_result *case_from_json(const json_t *object, GError **error);
bool machine_from_json(struct machine *machine, const json_t *object, GError **error);

/* Writing: atomic, with one round a line so that diffs can be read. */
bool results_save(const struct results *results, const char *path, GError **error);

/* How a file of results_save begins. */
#define RESULTS_MARK "^\\{\\s*\"format\": ?\\d+,\\s*\"machine\": ?\\{"

/* Proves that results can be saved there, in place of nothing but earlier results. */
bool results_check_destination(const char *path, GError **error);
json_t *case_to_json(const struct case_result *result);
json_t *machine_to_json(const struct machine *machine);

typedef struct results Results;
typedef struct case_result CaseResult;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Results, results_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CaseResult, case_result_free)

#endif
