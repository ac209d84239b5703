#include "worker/worker.h"

#include "observe/record.h"
#include "util/files.h"
#include "util/process.h"
#include "util/text.h"
#include "worker/build_info.h"
#include "worker/controls.h"
#include "worker/cooling.h"
#include "worker/digests.h"
#include "worker/fingerprint.h"
#include "worker/traced.h"
#include "worker/variables_read.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <malloc.h>
#include <stdio.h>
#include <unistd.h>

enum { MOST_KERNELS_LISTED = 32 };

struct worker {
    json_t *job;
    const struct backend *backend;
    struct device_description device;
    struct case_options options;
    GHashTable *modules; /* by path */
    GHashTable *wanted;  /* the names of the cases to run; null while listing */
    bool is_spoilt;
};

static struct case_run *current_case;
static int reply_fd = PROCESS_REPLY_FD;

/* Takes the message. */
static void reply(json_t *message) {
    g_autofree char *line = json_dumps(message, JSON_COMPACT);
    dprintf(reply_fd, "%s\n", line);
    json_decref(message);
}

G_GNUC_NORETURN static void leave(void) {
    fflush(NULL);
    _exit(0); /* exit handlers can hang in a spoilt CUDA context */
}

G_GNUC_NORETURN static void end_run(const char *message) {
    reply(json_pack("{s:o}", "error", text_to_json(message)));
    leave();
}

static void reply_with_case(const struct case_run *run, bool is_spoilt) {
    reply(json_pack("{s:o, s:o, s:O, s:o, s:b, s:b, s:{s:f, s:f, s:f}}", "variables",
                    variables_read(run->plan->module->path, run->options->root), "case",
                    case_to_json(run->result), "trusted", run->trusted_digests, "disturbance",
                    text_to_json(run->disturbance), "spoilt", is_spoilt, "verifies_time",
                    run->verifies_time, "spent_s", "setup", run->spent_s.setup, "checks",
                    run->spent_s.checks, "samples", run->spent_s.samples));
}

void case_stop(struct case_run *run, enum kg_outcome outcome, const char *format, ...) {
    static GMutex first_to_stop; /* a workload's own threads may fail together */
    g_mutex_lock(&first_to_stop);
    va_list arguments;
    va_start(arguments, format);
    char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (outcome == KG_REJECTED)
        end_run(g_strdup_printf("%s: %s", run->plan->name, message));
    const char *hint = run->backend->failure_hint();
    run->result->status = outcome == KG_SKIPPED ? CASE_SKIPPED : CASE_FAILED;
    run->result->message = g_strconcat(message, hint ? "; " : NULL, hint, NULL);
    reply_with_case(run, false);
    leave();
}

static void device_failed(const char *message) {
    if (current_case)
        case_stop(current_case, KG_FAILED, "%s", message);
    end_run(g_strconcat("the device cannot be used: ", message, NULL));
}

static const struct backend *load_gpu_backend(const char *path) {
    if (!path)
        return &driver_backend;
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    const struct backend *(*table)(void) = library ? dlsym(library, "cuda_backend") : NULL;
    if (!table)
        end_run(dlerror());
    return table();
}

/* A job's "device" is a GPU's index, or negative for the CPU. Its "backend" is a library. */
static void find_device(struct worker *worker) {
    int index = (int)json_integer_value(json_object_get(worker->job, "device"));
    worker->backend =
        index < 0 ? &cpu_backend : load_gpu_backend(json_text(worker->job, "backend"));
    const char *problem = worker->backend->identify(index, &worker->device);
    if (problem)
        end_run(problem);
}

static char *unless_empty(char *text) {
    return *text ? text : NULL;
}

static void identify(struct worker *worker) {
    struct device_description host, *device = &worker->device;
    find_device(worker);
    cpu_backend.identify(0, &host);
    struct machine machine = {{
        [MACHINE_BACKEND] = device->info.is_gpu ? "cuda" : "cpu",
        [MACHINE_DEVICE] = device->name,
        [MACHINE_UUID] = unless_empty(device->uuid),
        [MACHINE_HOST] = (char *)g_get_host_name(),
        [MACHINE_CPU] = host.name,
        [MACHINE_DRIVER] = unless_empty(device->driver),
        [MACHINE_TOOLKIT] = unless_empty(device->toolkit),
    }};
    reply(json_pack("{s:o}", "machine", machine_to_json(&machine)));
}

static const struct module *need_module(struct worker *worker, const char *path) {
    struct module *module = g_hash_table_lookup(worker->modules, path);
    if (module)
        return module;
    g_autoptr(GError) error = NULL;
    module = module_load(path, json_integer_value(json_object_get(worker->job, "size")),
                         json_object_get(worker->job, "settings"), worker->wanted, &error);
    if (!module)
        end_run(error->message);
    g_hash_table_insert(worker->modules, (char *)path, module);
    return module;
}

static json_t *describe_plan(const struct case_plan *plan, struct fingerprinter *fingerprinter,
                             json_t *libraries) {
    json_t *hashed = json_copy(libraries);
    g_autofree char *code = fingerprint_of(fingerprinter, plan, hashed);
    return json_pack("{s:s, s:o, s:o, s:o, s:i, s:O, s:O, s:s, s:s, s:b, s:o, s:b}", "name",
                     plan->name, "module", text_to_json(plan->module->path), "workload",
                     text_to_json(plan->workload.name), "summary",
                     text_to_json(plan->workload.summary), "flags", plan->variant.flags,
                     "parameters", plan->parameters, "declared", plan->declared, "code", code,
                     "fingerprint", code, "provisional", true, "hashed", hashed, "has_small_size",
                     plan->workload.small_size || plan->variant.small_size);
}

static json_t *list_libraries(const struct module *module) {
    g_autoptr(GPtrArray) paths = module_libraries(module);
    json_t *libraries = json_array();
    for (size_t i = 0; i < paths->len; i++)
        json_array_append_new(libraries, text_to_json(paths->pdata[i]));
    return libraries;
}

static void list(struct worker *worker) {
    struct fingerprinter *fingerprinter = fingerprinter_new(json_text(worker->job, "root"));
    size_t index;
    json_t *path;
    json_array_foreach (json_object_get(worker->job, "modules"), index, path) {
        reply(json_pack("{s:O}", "begin", path));
        const struct module *module = need_module(worker, json_string_value(path));
        g_autoptr(json_t) libraries = list_libraries(module);
        for (size_t i = 0; i < module->cases->len; i++)
            reply(json_pack("{s:o}", "listed",
                            describe_plan(module->cases->pdata[i], fingerprinter, libraries)));
    }
    fingerprinter_free(fingerprinter);
}

static void note_kernel(void *data, const struct kernel_resources *kernel) {
    struct build *build = &((struct case_run *)data)->result->build;
    if (build->kernels && build->kernels->len < MOST_KERNELS_LISTED)
        build_add_kernel(build, (struct built_kernel){kernel->name, .registers = kernel->registers,
                                                      (json_int_t)kernel->local_bytes,
                                                      (json_int_t)kernel->shared_bytes});
}

static double lap_s(GTimer *timer) {
    double seconds = g_timer_elapsed(timer, NULL);
    g_timer_start(timer);
    return seconds;
}

static void exercise(struct case_run *run, const char *trusted_inputs) {
    g_autoptr(GTimer) timer = g_timer_new();
    struct timed_work work = case_work(run);
    case_set_up(run);
    uint64_t inputs_digest = run->is_first_time ? buffers_inputs_digest(run) : 0;
    run->poison = POISON_FIRST;
    case_launch_and_wait(run); /* lazy loading must be over before the gate closes */
    if (run->is_first_time)
        run->result->build = module_describe_build(run->plan->module, run->options->root);
    bool queues_work = run->backend->plan(&work, note_kernel);
    if (run->is_first_time) {
        run->result->inputs = buffers_describe(run, inputs_digest);
        if (trusted_inputs && !g_str_equal(trusted_inputs, run->result->inputs))
            json_array_clear(run->trusted_digests);
    }
    run->spent_s.setup = lap_s(timer);
    case_check_before(run, inputs_digest, queues_work);
    run->spent_s.checks = lap_s(timer);
    if (run->options->timed && run->result->status == CASE_OK)
        case_measure(run);
    run->spent_s.samples = lap_s(timer);
    if (run->result->status == CASE_OK)
        case_check_after(run, inputs_digest);
    run->spent_s.checks += lap_s(timer);
    if (run->options->timed)
        cooling_rest(run); /* for the next case's sake */
}

/* A sanitizer needs no more, and makes each launch dear. */
static void launch_once(struct case_run *run, bool compares) {
    case_set_up(run);
    run->poison = POISON_FIRST;
    case_launch_and_wait(run);
    if (compares)
        case_check_under_tool(run);
}

static bool job_flag(const struct worker *worker, const char *key) {
    return json_is_true(json_object_get(worker->job, key));
}

static void run_case(struct worker *worker, const json_t *entry) {
    const char *name = json_text(entry, "name");
    reply(json_pack("{s:s}", "begin", name));
    record_mark(json_text(entry, "module"));
    const struct case_plan *plan =
        module_find_case(need_module(worker, json_text(entry, "module")), name);
    if (!plan)
        end_run(
            g_strdup_printf("%s changed during the run; run again", json_text(entry, "module")));
    struct case_options options = worker->options;
    options.timed &= !(plan->variant.flags & KG_KNOWN_ANSWER);
    struct case_run *run = case_run_new(plan, worker->backend, &worker->device.info, &options);
    json_array_extend(run->trusted_digests, json_object_get(entry, "trusted"));
    run->known_outputs = outputs_from_json(json_object_get(entry, "outputs"));
    run->rests = json_is_true(json_object_get(entry, "rests"));
    run->is_first_time = !json_is_true(json_object_get(entry, "checked"));
    current_case = run;
    int repeats = (int)json_integer_value(json_object_get(entry, "repeats"));
    if (repeats)
        traced_survey(run, repeats);
    else if (job_flag(worker, "launch_once"))
        launch_once(run, json_is_true(json_object_get(entry, "compare")));
    else
        exercise(run, json_text(entry, "trusted_on"));
    case_release(run); /* before the reply, so that a crash here is this case's */
    worker->is_spoilt |=
        options.timed && worker->backend->is_spoilt && worker->backend->is_spoilt();
    reply_with_case(run, worker->is_spoilt);
    current_case = NULL;
    case_run_free(run);
}

/* glibc raises these limits to these values as large blocks are freed. Until then, work that
 * allocates pays for fresh pages in every sample, so its time would depend on the earlier cases. */
static void settle_heap(void) {
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
}

static void open_device(struct worker *worker) {
    const char *obstacle = worker->options.traced ? traced_attach() : NULL;
    if (obstacle)
        end_run(g_strconcat("timer = trace: the worker cannot be traced: ", obstacle, NULL));
    find_device(worker);
    worker->device.info.max_clock_hz =
        fmax(worker->device.info.max_clock_hz,
             json_number_value(json_object_get(worker->job, "max_clock_hz")));
    worker->backend->open(device_failed, worker->options.timed);
    if (job_flag(worker, "limits"))
        reply(controls_measure_limits(worker->backend));
}

static void run_cases(struct worker *worker) {
    settle_heap();
    variables_read_start();
    worker->options = (struct case_options){
        .timed = job_flag(worker, "timed"),
        .traced = job_flag(worker, "traced"),
        .guards = job_flag(worker, "guards"),
        .prove = job_flag(worker, "prove"),
        .dump = job_flag(worker, "dump"),
        .folder = json_text(worker->job, "folder"),
        .root = json_text(worker->job, "root"),
        .round = (int)json_integer_value(json_object_get(worker->job, "round")),
    };
    open_device(worker);
    size_t index;
    json_t *entry, *cases = json_object_get(worker->job, "cases");
    g_autoptr(GHashTable) wanted = worker->wanted = g_hash_table_new(g_str_hash, g_str_equal);
    json_array_foreach (cases, index, entry)
        g_hash_table_add(wanted, (char *)json_text(entry, "name"));
    json_array_foreach (cases, index, entry) {
        if (worker->is_spoilt && spoiler_of(entry) != SPOILER_PROVEN)
            return; /* a new worker takes the rest */
        run_case(worker, entry);
    }
}

static void read_controls(struct worker *worker, FILE *requests) {
    open_device(worker);
    do
        reply(controls_measure_alone(worker->backend));
    while (fgetc(requests) != EOF);
}

static void free_module(void *module) {
    module_free(module);
}

/* A stream, since json_loadfd reads byte by byte. */
static FILE *open_channels(char **files) {
    if (!files[0] || !files[1])
        return fdopen(PROCESS_REQUEST_FD, "r");
    reply_fd = open(files[1], O_WRONLY | O_CREAT | O_EXCL, 0600);
    return fopen(files[0], "re");
}

static json_t *read_job(FILE *requests) {
    return requests ? json_loadf(requests, JSON_DISABLE_EOF_CHECK, NULL) : NULL;
}

/* Loads the driver, which makes no context, and waits for its real job. */
static json_t *stand_by(json_t *first_job, FILE *requests) {
    settle_heap();
    variables_read_start(); /* the driver's are part of each fingerprint */
    find_device(&(struct worker){.job = first_job});
    json_decref(first_job);
    reply(json_pack("{s:b}", "ready", true));
    json_t *job = read_job(requests);
    if (!job)
        leave();
    record_mark(""); /* others have left their marks meanwhile */
    return job;
}

int worker_main(char **files) {
    FILE *requests = open_channels(files);
    g_autoptr(json_t) job = read_job(requests);
    if (g_strcmp0(json_text(job, "job"), "stand_by") == 0)
        job = stand_by(job, requests);
    g_autoptr(GHashTable) modules =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_module);
    struct worker worker = {.job = job, .modules = modules};
    const char *kind = json_text(job, "job");
    if (!kind) {
        notice(WORKER_COMMAND " is for kernelgate's own use");
        return EXIT_UNJUDGED;
    }
    alarm((unsigned)json_integer_value(json_object_get(job, "alarm_s")));
    fcntl(reply_fd, F_SETFD, FD_CLOEXEC); /* a workload's children must not hold them open */
    fcntl(fileno(requests), F_SETFD, FD_CLOEXEC);
    if (g_str_equal(kind, "identify"))
        identify(&worker);
    else if (g_str_equal(kind, "list"))
        list(&worker);
    else if (g_str_equal(kind, "controls"))
        read_controls(&worker, requests);
    else
        run_cases(&worker);
    return EXIT_PASSED;
}
