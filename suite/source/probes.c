#include "source/probes.h"

#include "source/small.h"
#include "source/wrapping.h"
#include "util/files.h"
#include "util/progress.h"
#include "util/text.h"
#include "util/timesheet.h"
#include "util/toolkit.h"

#define PROGRAM "compute-sanitizer"
#define PROGRAM_VARIABLE "KERNELGATE_SANITIZER"

enum { FEWEST_AT_ONCE = 2, MOST_AT_ONCE = 8, CORES_A_PROBE = 2, LOG_LIMIT_MIB = 64 };

const char *const sanitizer_tool_names[TOOLS] = {"memcheck", "racecheck"};

struct batch {
    const char *program;
    double deadline_s;
};

static double now_s(void) {
    return (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}

char *probes_find_program(void) {
    const char *named = g_getenv(PROGRAM_VARIABLE);
    return named && *named ? g_find_program_in_path(named) : toolkit_find_program(PROGRAM);
}

/* Null if the case was launched and seen to end. */
static char *complaint_in(const json_t *outcome) {
    const char *message = json_text(outcome, "message");
    if (g_strcmp0(json_text(outcome, "status"), case_status_names[CASE_OK]) == 0 ||
        json_is_true(json_object_get(outcome, "wrong_output")))
        return NULL;
    return message ? g_strconcat("the case stopped under it: ", message, NULL)
                   : g_strdup("the case did not reach its end under it");
}

/* A tool upsets the threads' usual order, and so can bring out a race that it does not see. */
static void note_wrong_output(struct probe *probe, const json_t *result) {
    if (probe->log.defects->len || !json_is_true(json_object_get(result, "wrong_output")))
        return;
    struct defect defect = {g_strconcat(json_text(result, "message"),
                                        ". It is right without the tool, so look for a race", NULL),
                            g_strdup("wrong output"), g_strdup("unknown")};
    g_array_append_val(probe->log.defects, defect);
}

/* Takes the doubt, in place of any other. */
static void set_doubt(struct probe *probe, char *doubt) {
    if (!probe->log.defects)
        probe->log = sanitizer_log_parse("");
    g_free(probe->log.doubt);
    probe->log.doubt = doubt;
}

static void doubt_for_time(struct probe *probe) {
    set_doubt(probe,
              g_strdup_printf("it timed out; raise sanitize_budget (%g s a workload) in %s, "
                              "or give the case a smaller small_size",
                              probe->source->request.settings->sanitize_budget_s, SETTINGS_FILE));
}

/* Each of the log, the worker and the exit status must say that all went well. */
static void read_outcome(struct probe *probe, const char *log, const struct wrapping *run) {
    g_autofree char *text = file_read_text(log, LOG_LIMIT_MIB, NULL);
    const json_t *outcome = json_object_get(run->outcomes, json_text(probe->listed, "name"));
    const char *ending = run->ending;
    g_autofree char *complaint = complaint_in(outcome);
    probe->log = sanitizer_log_parse(text ? text : "");
    note_wrong_output(probe, outcome);
    if (ending && !(text && *text))
        set_doubt(probe, g_strdup_printf("it %s, and left no report", ending));
    else if (complaint && (!probe->log.doubt || is_crowded_out(complaint)))
        set_doubt(probe, g_steal_pointer(&complaint));
    else if (ending && !probe->log.doubt && probe->log.defects->len == 0)
        set_doubt(probe, g_strconcat("it ", ending, NULL));
}

/* Libraries probe the API with calls that fail, and the worker sees the failures that matter.
 * Padding keeps an overrun out of the next buffer. Each running tool needs a port of its own. At
 * the timed size, the reference could use up the tool's time. */
static bool run_in(const char *scratch, struct probe *probe, const char *program, double limit_s,
                   GError **error) {
    g_autofree char *log = g_build_filename(scratch, "log", NULL);
    g_autoptr(GString) log_pattern = g_string_new(log);
    g_string_replace(log_pattern, "%", "%%", 0);
    const char *const argv[] = {program,
                                "--tool",
                                sanitizer_tool_names[probe->tool],
                                "--log-file",
                                log_pattern->str,
                                "--target-processes=all",
                                "--show-backtrace=device",
                                "--print-limit=1000",
                                "--report-api-errors=no",
                                "--padding=512",
                                "--max-connections=256",
                                NULL};
    g_autoptr(json_t) cases = json_pack("[O]", probe->listed);
    g_auto(Wrapping)
        run = {argv, .limit_s = limit_s, .is_small = true,
               .compares = !probe->is_known_wrong &&
                           json_is_true(json_object_get(probe->listed, "has_small_size"))};
    if (!probe->source->kind->run_wrapped(probe->source, cases, &run, error))
        return false;
    read_outcome(probe, log, &run);
    if (run.is_late)
        doubt_for_time(probe);
    return true;
}

static void run_probe(void *data, void *shared) {
    struct probe *probe = data;
    const struct batch *batch = shared;
    double limit_s =
        MIN(probe->source->request.settings->sanitize_budget_s, batch->deadline_s - now_s());
    sanitizer_log_clear(&probe->log);
    if (limit_s <= 0) {
        doubt_for_time(probe);
        return;
    }
    progress_detail("%s: %s", sanitizer_tool_names[probe->tool], json_text(probe->listed, "name"));
    g_autoptr(GError) error = NULL;
    g_autofree char *scratch = file_make_scratch(&error);
    if (!scratch || !run_in(scratch, probe, batch->program, limit_s, &error))
        set_doubt(probe, g_strconcat("it could not be started: ", error->message, NULL));
    if (scratch)
        file_remove_tree(scratch);
}

static double budget_for(const GPtrArray *probes) {
    g_autoptr(GHashTable) workloads = g_hash_table_new(g_str_hash, g_str_equal);
    double budget_s = 0;
    for (size_t i = 0; i < probes->len; i++) {
        const struct probe *probe = probes->pdata[i];
        if (g_hash_table_add(workloads, (char *)json_text(probe->listed, "workload")))
            budget_s += probe->source->request.settings->sanitize_budget_s;
    }
    return budget_s;
}

/* memcheck is the quicker, so it goes first. */
static void run_together(const GPtrArray *probes, struct batch *batch) {
    int at_once = CLAMP((int)g_get_num_processors() / CORES_A_PROBE, FEWEST_AT_ONCE, MOST_AT_ONCE);
    GThreadPool *pool = g_thread_pool_new(run_probe, batch, at_once, FALSE, NULL);
    for (enum sanitizer_tool tool = 0; tool < TOOLS; tool++)
        for (size_t i = 0; i < probes->len; i++)
            if (((struct probe *)probes->pdata[i])->tool == tool)
                g_thread_pool_push(pool, probes->pdata[i], NULL);
    g_thread_pool_free(pool, FALSE, TRUE);
}

void probes_run(const GPtrArray *probes) {
    TIMESHEET("running compute-sanitizer");
    g_autofree char *found = probes_find_program();
    g_autofree char *program = found ? g_canonicalize_filename(found, NULL) : NULL;
    struct batch batch = {program, now_s() + budget_for(probes)};
    if (program)
        run_together(probes, &batch);
    for (size_t i = 0; i < probes->len; i++) {
        struct probe *probe = probes->pdata[i];
        if (!program)
            set_doubt(probe,
                      g_strdup("it was not found; put it on the PATH, name it in " PROGRAM_VARIABLE
                               ", or set SANITIZE=none"));
        else if (probe->log.defects->len == 0 && is_crowded_out(probe->log.doubt))
            run_probe(probe, &batch);
    }
}
