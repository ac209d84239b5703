/* One case in one worker: what stands behind a workload's kg_run. */
#ifndef WORKER_CASE_RUN_H
#define WORKER_CASE_RUN_H

#include "store/results.h"
#include "worker/backend.h"
#include "worker/module.h"

/* Which of a buffer's copies kg_data returns. */
enum view { VIEW_SETUP, VIEW_DEVICE, VIEW_REFERENCE, VIEW_VERIFY };

struct largest_error {
    double size;
    size_t index;
};

struct largest_errors {
    struct largest_error absolute, relative;
};

struct buffer {
    struct kg_buffer spec; /* with its own name, and columns and pitch always set */
    size_t bytes;
    const struct backend *owner; /* whose operations can reach `live` */
    void *live;                  /* what the timed work uses */
    void *pristine;              /* beside `live`: what restores a buffer that launches change */
    void *initial, *expected, *actual; /* host copies, made when first needed */
    void *expected_live;               /* beside `live`, for outputs that vary */
    uint64_t digest;                   /* of `live`, at the last of the first checks */
    uint64_t expected_digest;          /* of what a reference on the GPU wrote */
    struct largest_errors errors;      /* at the last comparison on the host */
    bool is_held;                      /* setup or prepare has had it, and may have a copy */
    bool is_random;
    bool is_reseeded; /* since `initial` was made */
    struct random_fill random;
    GBytes *pattern;
};

struct case_options {
    bool timed;         /* false: only check, without the gate, so that profilers can attach */
    bool traced;        /* by the tracer, and not by events */
    bool guards;        /* watch the bytes after each buffer */
    bool prove;         /* show that the check rejects damaged outputs */
    bool dump;          /* write every buffer and picture, not only the pictures of a failure */
    const char *folder; /* for those files */
    const char *root;   /* of the repository */
    int round;
};

struct case_run {
    struct kg_run public; /* first, so that the two pointers convert */
    const struct case_plan *plan;
    const struct backend *backend;
    const struct case_options *options;
    struct case_result *result;
    enum view view;
    bool is_set_up, launching;
    bool is_first_time; /* no earlier round has checked all that can be checked */
    bool rests;         /* the device cools off before each sample */
    bool verifies_time; /* its verify hook has asked for the time */

    GPtrArray *buffers;
    double declared_bytes;
    uint8_t poison; /* for integers; reals get NaN */
    bool has_expected;
    json_t *trusted_digests; /* of outputs that have passed the full check */
    GArray *known_outputs;   /* struct output: what that check found */
    uint64_t checked_digest; /* of the outputs that this process checked first */
    int launches_checked;
    bool outputs_vary;
    char *mismatch; /* the verify hook's first complaint */

    GArray *case_cleanups, *hook_cleanups;
    json_t *file_hashes;
    GPtrArray *phase_names; /* of the marks in the last launch */
    int launches_a_sample;  /* when traced; 0 until it is known */
    double elapsed_ns;
    char *disturbance;
    struct {
        double setup, checks, samples;
    } spent_s;
};

static inline struct case_run *case_of(kg_run *run) {
    return (struct case_run *)run;
}

/* worker.c: reports the outcome and ends the process, whose state can no longer be trusted. */
G_GNUC_NORETURN G_GNUC_PRINTF(3, 4) void case_stop(struct case_run *run, enum kg_outcome outcome,
                                                   const char *format, ...);

/* case_run.c */
struct case_run *case_run_new(const struct case_plan *plan, const struct backend *backend,
                              const struct kg_device *device, const struct case_options *options);
/* Frees what the workload and its buffers hold, and gives its round that as its memory. Call it
 * before case_run_free. */
void case_release(struct case_run *run);
void case_run_free(struct case_run *run);
void case_call(struct case_run *run, kg_hook *hook, enum view view);
void case_defer(struct case_run *run, void (*release)(void *), void *data);
void *case_alloc(struct case_run *run, size_t count, size_t size);
void case_set_up(struct case_run *run);
/* Restores the state that a launch changes. */
void case_reset(struct case_run *run);
/* The same before a timed launch, with the results poisoned and any rest taken. */
void case_ready_launch(struct case_run *run);
struct timed_work case_work(struct case_run *run);
/* One plain launch on poisoned outputs: no gate, no graph, and a wait for every stream. */
void case_launch_and_wait(struct case_run *run);

/* api.c */
extern const struct kg_api runner_api;

/* sampling.c: adds a round to the result. */
void case_measure(struct case_run *run);

/* checking.c. These two come before and after any timing, and mark the result failed if the outputs
 * are wrong. */
void case_check_before(struct case_run *run, uint64_t inputs_digest, bool queues_work);
void case_check_after(struct case_run *run, uint64_t inputs_digest);
/* The same after a sanitizer's one launch. */
void case_check_under_tool(struct case_run *run);
/* After each timed launch. Ends the case if its outputs are wrong. */
void case_check_launch(struct case_run *run);

#endif
