#include "counters/ncu.h"

#include "source/wrapping.h"
#include "trace/symbols.h"
#include "util/files.h"
#include "util/progress.h"
#include "util/text.h"
#include "util/toolkit.h"

#define PROGRAM_VARIABLE "KERNELGATE_NCU"
/* Or it copies its files to the user's Documents, and takes them from there. */
#define OWN_FILES "NV_COMPUTE_PROFILER_DISABLE_STOCK_FILE_DEPLOYMENT"

enum { PAGE_RAW, PAGE_SOURCE, PAGES };
enum { SPARE_S = 20, READING_S = 20, PAGE_LIMIT_MIB = 256, LOG_BYTES = 1 << 16 };

static char *find_program(void) {
    const char *named = g_getenv(PROGRAM_VARIABLE);
    g_autofree char *found =
        named && *named ? g_find_program_in_path(named) : toolkit_find_program("ncu");
    return found ? g_canonicalize_filename(found, NULL) : NULL;
}

static char *file_of(const char *scratch, size_t run, const char *suffix) {
    return g_strdup_printf("%s/%zu.%s", scratch, run, suffix);
}

/* ncu counts invocations for each kernel and shape. Colons part the fields. */
static char *first_invocations(const json_t *symbols) {
    GString *filter = g_string_new("::regex:^(");
    const char *symbol, *separator = "";
    json_t *mark;
    json_object_foreach ((json_t *)symbols, symbol, mark) {
        g_autofree char *pattern = symbol_pattern(symbol);
        g_string_append_printf(filter, "%s%s", separator, g_strdelimit(pattern, ":", '.'));
        separator = "|";
    }
    return g_string_free(g_string_append(filter, ")$:1"), FALSE);
}

static bool complain(const char *log, const struct wrapping *wrapping, GError **error) {
    g_autofree char *text = file_read_end(log, LOG_BYTES);
    const char *mark = "==ERROR== ", *complaint = strstr(text, mark);
    if (strstr(text, "ERR_NVGPUCTRPERM"))
        return FAIL(error, "this user may not read the GPU's counters; load the driver with "
                           "NVreg_RestrictProfilingToAdminUsers=0, or run with CAP_SYS_ADMIN");
    if (complaint && !wrapping->is_late)
        return FAIL(error, "ncu says: %.*s", (int)strcspn(complaint + strlen(mark), "\n"),
                    complaint + strlen(mark));
    return FAIL(error, "ncu %s", wrapping->ending ? wrapping->ending : "saw no launch of them");
}

/* The program's ending says nothing, since ncu cuts it short. */
static bool collect(const char *program, const struct ncu_run *run, const char *scratch,
                    size_t index, GError **error) {
    g_autofree char *report = file_of(scratch, index, "ncu-rep");
    g_autofree char *log = file_of(scratch, index, "log");
    g_autofree char *filter = first_invocations(run->symbols);
    g_autofree char *count = g_strdup_printf("--launch-count=%d", run->launch_count);
    const char *metrics = "--metrics=" L1_MISSES_METRIC "," L2_MISSES_METRIC;
    const char *const tool[] = {program,
                                "--config-file=off",
                                "--clock-control=none",
                                "--target-processes=all",
                                "--kernel-name-base=mangled",
                                "--kernel-id",
                                filter,
                                count,
                                "--kill=yes",
                                "--section=SourceCounters",
                                "--section=SpeedOfLight",
                                "--section=LaunchStats",
                                metrics,
                                "--apply-rules=no",
                                "--log-file",
                                log,
                                "--export",
                                report,
                                NULL};
    g_auto(Wrapping) wrapping = {tool, (const char *const[]){OWN_FILES "=1", NULL},
                                 .limit_s = SPARE_S + 2 * run->source->opening_s};
    return run->source->kind->run_wrapped(run->source, run->cases, &wrapping, error) &&
           ((g_file_test(report, G_FILE_TEST_EXISTS) && !wrapping.is_late) ||
            complain(log, &wrapping, error));
}

struct reading {
    char *path;
    GPid pid; /* 0 if it did not start */
};

/* A locale would group the digits. */
static struct reading start_reading(const char *program, const char *scratch, size_t index,
                                    int page) {
    g_autofree char *report = file_of(scratch, index, "ncu-rep");
    struct reading reading = {.path = file_of(scratch, index, page == PAGE_RAW ? "raw" : "source")};
    g_auto(GStrv) environment = g_environ_setenv(
        g_environ_setenv(g_get_environ(), "LC_ALL", "C", TRUE), OWN_FILES, "1", TRUE);
    const char *const argv[] = {program,
                                "--config-file=off",
                                "--import",
                                report,
                                "--csv",
                                "--print-units=base",
                                "--print-kernel-base=mangled",
                                "--log-file",
                                reading.path,
                                page == PAGE_RAW ? "--page=raw" : "--page=source",
                                page == PAGE_RAW ? NULL : "--print-source=sass",
                                NULL};
    if (!process_start(argv, (struct place){NULL, environment}, -1, -1, &reading.pid, NULL))
        reading.pid = 0;
    return reading;
}

static char *finish_reading(struct reading reading) {
    g_autofree char *path = reading.path;
    g_autofree char *ending = reading.pid ? process_finish(reading.pid, READING_S) : NULL;
    char *text = ending ? NULL : file_read_text(path, PAGE_LIMIT_MIB, NULL);
    return text ? text : g_strdup("");
}

/* ncu takes a second to start, so several read at once. */
static bool read_reports(const char *program, struct ncu_run *runs, size_t count,
                         const char *scratch, GError **error) {
    enum { AT_ONCE = 4 };
    bool has_all = true;
    for (size_t first = 0; first < count; first += AT_ONCE) {
        struct reading readings[AT_ONCE][PAGES];
        size_t batch = MIN(AT_ONCE, count - first);
        for (size_t i = 0; i < batch; i++)
            for (int page = 0; page < PAGES; page++)
                readings[i][page] = start_reading(program, scratch, first + i, page);
        for (size_t i = 0; i < batch; i++) {
            g_autofree char *raw = finish_reading(readings[i][PAGE_RAW]);
            g_autofree char *source = finish_reading(readings[i][PAGE_SOURCE]);
            runs[first + i].launches = launches_parse(raw, source);
            has_all &= runs[first + i].launches->len > 0;
        }
    }
    return has_all ||
           FAIL(error, "the report of %s has no samples of them; it needs a GPU that it supports",
                program);
}

bool ncu_profile(struct ncu_run *runs, size_t count, GError **error) {
    g_autofree char *program = find_program();
    if (!program)
        return FAIL(error, "Nsight Compute was not found; put its ncu on the PATH, or name that "
                           "in " PROGRAM_VARIABLE);
    g_autofree char *scratch = file_make_scratch(error);
    if (!scratch)
        return false;
    progress("Reading the slower kernels' counters");
    size_t done = 0;
    while (done < count && collect(program, &runs[done], scratch, done, error))
        done++;
    bool is_read = done == count && read_reports(program, runs, count, scratch, error);
    file_remove_tree(scratch);
    return is_read;
}
