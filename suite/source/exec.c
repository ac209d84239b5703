/* Rounds of someone else's benchmark program (docs/getting-started.md). */
#include "source/program.h"

#include "store/import.h"
#include "util/files.h"
#include "util/text.h"

#define PLACEHOLDER "{out}"

struct exec {
    struct program_state program; /* first, so that the two pointers convert */
    char first_digest[65];        /* of the first round's file */
    bool has_varied;
};

static char *shell_script(const struct request *request, const char *written, const char *log) {
    GString *script = g_string_new(request->program->exec);
    g_string_replace(script, PLACEHOLDER, written, 0);
    g_autofree char *redirection = g_strdup_printf("exec >%s 2>&1; ", log);
    g_string_prepend(script, redirection);
    if (request->device->index != DEVICE_CPU) { /* some take the first GPU, and nvbench all */
        g_autofree char *visible = device_visible_name(request->device);
        g_autofree char *word = text_shell_word(visible);
        g_autofree char *choice = g_strdup_printf("export CUDA_VISIBLE_DEVICES=%s; ", word);
        g_string_prepend(script, choice);
    }
    return g_string_free(script, FALSE);
}

static bool run_command(const struct request *request, const char *written, const char *log,
                        char **failure, GError **error) {
    g_autofree char *script = shell_script(request, written, log);
    GPid pid;
    if (!process_start((const char *const[]){"/bin/sh", "-c", script, NULL},
                       (struct place){program_folder(request), request->place.environment}, -1, -1,
                       &pid, error))
        return false;
    g_autofree char *ending = process_finish(pid, request->settings->timeout_s);
    if (ending)
        *failure = program_describe_failure(request, ending, log);
    return true;
}

/* The runner knows the machine better than the file, except for which GPU the program chose. The
 * runner's toolkit says nothing of the program's. */
static void name_machine(struct machine *machine, const struct machine *here) {
    bool names_gpu = machine->field[MACHINE_DEVICE] && !machine_is_cpu(machine);
    bool is_other_gpu = names_gpu && machine_is_other_model(machine, here);
    for (int field = 0; field < MACHINE_FIELDS; field++) {
        bool is_of_gpu =
            field == MACHINE_BACKEND || field == MACHINE_DEVICE || field == MACHINE_UUID;
        if (field == MACHINE_TOOLKIT || (is_of_gpu && is_other_gpu))
            continue;
        g_free(machine->field[field]);
        machine->field[field] = g_strdup(here->field[field]);
    }
}

static struct results *import_written(const struct request *request, char *written,
                                      GError **error) {
    const char *command = request->program->exec;
    if (!g_file_test(written, G_FILE_TEST_EXISTS)) {
        error_set(error, "`%s` wrote nothing to " PLACEHOLDER "; have it put its JSON there",
                  command);
        return NULL;
    }
    struct results *round =
        import_files((char *[]){written, NULL}, request->program->bound, true, error);
    if (!round)
        g_prefix_error(error, "`%s` wrote ", command);
    return round;
}

/* No two measurements agree to the last digit, so the command only copies an old one. */
static bool check_is_fresh(struct exec *exec, const char *command, const char *written,
                           GError **error) {
    size_t length;
    g_autofree char *bytes =
        exec->has_varied ? NULL : file_read(written, RESULTS_LIMIT_MIB, &length, NULL);
    if (!bytes)
        return true;
    g_autofree char *digest =
        g_compute_checksum_for_data(G_CHECKSUM_SHA256, (guchar *)bytes, length);
    if (g_str_equal(digest, exec->first_digest))
        return FAIL(error,
                    "`%s` wrote the same bytes in each round, so its results are stale; have it "
                    "measure anew each time, or read a finished file with `kernelgate import`",
                    command);
    exec->has_varied = *exec->first_digest;
    g_strlcpy(exec->first_digest, digest, sizeof exec->first_digest);
    return true;
}

static struct results *run_in(const char *scratch, struct source *source, char **failure,
                              GError **error) {
    const struct request *request = &source->request;
    g_autofree char *written = g_build_filename(scratch, "out.json", NULL);
    g_autofree char *log = g_build_filename(scratch, "log", NULL);
    if (!run_command(request, written, log, failure, error))
        return NULL;
    if (!check_is_fresh(source->state, request->program->exec, written, error))
        return NULL;
    struct results *round = import_written(request, written, *failure ? NULL : error);
    if (*failure || !round)
        program_show_log(log);
    if (*failure && !round) {
        round = results_new();
        round->imported = json_object();
    }
    if (round)
        name_machine(&round->machine, &request->device->machine);
    return round;
}

/* The program measures all its benchmarks, whichever are wanted. */
static struct results *run(struct source *source, G_GNUC_UNUSED const json_t *cases, char **failure,
                           GError **error) {
    g_autofree char *scratch = file_make_scratch(error);
    if (!scratch)
        return NULL;
    struct results *round = run_in(scratch, source, failure, error);
    file_remove_tree(scratch);
    return round;
}

static bool takes(const struct request *request) {
    return request->program->exec;
}

static bool open_command(struct source *source, GError **error) {
    source->timer = "program";
    source->state = g_new0(struct exec, 1);
    if (!strstr(source->request.program->exec, PLACEHOLDER))
        return FAIL(error, "--exec: put " PLACEHOLDER " in `%s`, where its results file goes",
                    source->request.program->exec);
    return program_open(source, error);
}

static const char *usual_build(G_GNUC_UNUSED const struct request *request) {
    return "make -j\"$(nproc)\" modules";
}

const struct source_kind exec_source = {
    .takes = takes,
    .chooses_its_device = true,
    .usual_build = usual_build,
    .open = open_command,
    .round = program_round,
    .fingerprint = program_fingerprint,
    .close = program_close,
    .run = run,
};
