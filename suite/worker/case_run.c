#include "worker/case_run.h"

#include "util/text.h"
#include "worker/buffers.h"
#include "worker/cooling.h"

/* Small allocations share a page, so whether one frees it depends on the others. */
enum { SHARED_PAGE_BYTES = 2 << 20 };

struct cleanup {
    void (*release)(void *);
    void *data;
};

static void run_cleanups(GArray *cleanups) {
    for (size_t i = cleanups->len; i-- > 0;) {
        struct cleanup cleanup = g_array_index(cleanups, struct cleanup, i);
        cleanup.release(cleanup.data);
    }
    g_array_set_size(cleanups, 0);
}

struct case_run *case_run_new(const struct case_plan *plan, const struct backend *backend,
                              const struct kg_device *device, const struct case_options *options) {
    struct case_run *run = g_new(struct case_run, 1);
    *run = (struct case_run){
        .public = {&runner_api, device, backend->choose_stream(plan->variant.flags),
                   g_malloc0(plan->workload.state_size)},
        .plan = plan,
        .backend = backend,
        .options = options,
        .result = case_result_new(plan->name),
        .buffers = g_ptr_array_new(),
        .trusted_digests = json_array(),
        .case_cleanups = g_array_new(FALSE, FALSE, sizeof(struct cleanup)),
        .hook_cleanups = g_array_new(FALSE, FALSE, sizeof(struct cleanup)),
        .file_hashes = json_object(),
        .phase_names = g_ptr_array_new_with_free_func(g_free),
    };
    run->result->host_bound =
        !device->is_gpu ||
        plan->variant.flags & (KG_HOST_BOUND | KG_SYNCHRONISES | KG_WHOLE_DEVICE);
    run->result->parameters = labels_from_json(plan->parameters);
    run->result->figures = ARRAY_NEW(struct figure);
    return run;
}

static double buffer_bytes_on_device(const struct case_run *run) {
    double bytes = 0;
    for (size_t i = 0; i < run->buffers->len; i++)
        bytes += buffer_at(run, i)->spec.memory == KG_DEVICE ? (double)buffer_at(run, i)->bytes : 0;
    return bytes;
}

/* A workload's own memory is read as it gives it back. What it took would include the code and the
 * state of each library that it happened to be the first to use. */
static void clean_up_and_weigh(struct case_run *run) {
    const struct backend *backend = run->backend;
    bool may_own_memory = backend->free_bytes && run->case_cleanups->len && run->options->timed;
    double before = may_own_memory ? (double)backend->free_bytes() : 0;
    run_cleanups(run->case_cleanups);
    double own = may_own_memory ? (double)backend->free_bytes() - before : 0;
    own = own > SHARED_PAGE_BYTES ? own : 0;
    double pooled =
        backend->take_pool_peak && run->options->timed ? (double)backend->take_pool_peak() : 0;
    run->result->memory_is_reserved = own > 0;
    if (run->result->rounds->len)
        case_round(run->result, 0)->values[MEASURE_MEMORY] =
            buffer_bytes_on_device(run) + own + pooled;
}

void case_release(struct case_run *run) {
    clean_up_and_weigh(run);
    buffers_free(run);
    run->backend->wait();
}

void case_run_free(struct case_run *run) {
    g_array_unref(run->case_cleanups);
    g_array_unref(run->hook_cleanups);
    g_ptr_array_unref(run->phase_names);
    json_decref(run->trusted_digests);
    json_decref(run->file_hashes);
    array_release(run->known_outputs);
    case_result_free(run->result);
    g_free(run->mismatch);
    g_free(run->disturbance);
    g_free(run->public.state);
    g_free(run);
}

void case_defer(struct case_run *run, void (*release)(void *), void *data) {
    struct cleanup cleanup = {release, data};
    g_array_append_val(run->case_cleanups, cleanup);
}

void *case_alloc(struct case_run *run, size_t count, size_t size) {
    struct cleanup cleanup = {g_free, g_try_malloc0_n(MAX(count, 1), MAX(size, 1))};
    if (!cleanup.data)
        case_stop(run, KG_FAILED, "out of host memory for %zu elements of %zu bytes", count, size);
    g_array_append_val(run->is_set_up ? run->hook_cleanups : run->case_cleanups, cleanup);
    return cleanup.data;
}

void case_call(struct case_run *run, kg_hook *hook, enum view view) {
    if (!hook)
        return;
    run->view = view;
    hook(&run->public);
    run_cleanups(run->hook_cleanups);
    const struct module *module = run->plan->module;
    const char *error =
        run->public.device->is_gpu && module->cuda_error ? module->cuda_error() : NULL;
    if (error)
        case_stop(run, KG_FAILED, "CUDA error: %s", error);
}

static kg_hook *timed_hook(const struct case_run *run) {
    const struct kg_case *variant = &run->plan->variant;
    if (run->public.device->is_gpu)
        return variant->launch;
    return variant->cpu ? variant->cpu : variant->reference;
}

static void require_timed_hook(struct case_run *run) {
    bool is_gpu = run->public.device->is_gpu;
    if (run->plan->variant.flags & KG_PEER && !(is_gpu && timed_hook(run)))
        case_stop(run, KG_SKIPPED, "this peer is not installed, or needs a GPU");
    if (!timed_hook(run) && is_gpu)
        case_stop(run, KG_FAILED, "%s has no launch hook for this case; link its .cu files in",
                  run->plan->module->path);
    if (!timed_hook(run))
        case_stop(run, KG_SKIPPED, "it has no CPU code");
}

static int by_text(const void *left, const void *right) {
    return g_strcmp0(*(char *const *)left, *(char *const *)right);
}

/* Spelled one way, so that 1M and 1048576, or a file under another name, are the same problem. */
static char *problem_term(const struct case_run *run, const char *name, const char *value) {
    const char *hash = json_text(run->file_hashes, name);
    int64_t whole;
    if (hash)
        return g_strdup_printf("%s=sha256:%s", name, hash);
    if (text_to_int(value, &whole))
        return g_strdup_printf("%s=%" G_GINT64_FORMAT, name, whole);
    return g_strdup_printf("%s=%s", name, value);
}

static char *describe_problem(const struct case_run *run) {
    g_autoptr(GPtrArray) terms = g_ptr_array_new_with_free_func(g_free);
    const char *name;
    json_t *value;
    json_object_foreach (run->plan->parameters, name, value) {
        json_t *declared = json_object_get(run->plan->declared, name);
        if (json_string_length(value) && !json_is_true(json_object_get(declared, "tuning")))
            g_ptr_array_add(terms, problem_term(run, name, json_string_value(value)));
    }
    g_ptr_array_sort(terms, by_text);
    if (run->plan->workload.problem_version)
        g_ptr_array_add(terms, g_strdup_printf("version %d", run->plan->workload.problem_version));
    g_ptr_array_add(terms, NULL);
    return g_strjoinv(" ", (char **)terms->pdata);
}

void case_set_up(struct case_run *run) {
    require_timed_hook(run);
    case_call(run, run->plan->variant.setup, VIEW_SETUP);
    run->result->problem = describe_problem(run);
    buffers_place(run);
    if (run->public.device->is_gpu)
        case_call(run, run->plan->variant.prepare, VIEW_DEVICE);
    run->backend->wait();
    run->is_set_up = true;
}

void case_reset(struct case_run *run) {
    buffers_restore(run);
    if (run->public.device->is_gpu)
        case_call(run, run->plan->variant.reset, VIEW_DEVICE);
}

void case_ready_launch(struct case_run *run) {
    buffers_poison_results(run);
    case_reset(run);
    cooling_rest(run);
}

static void launch(void *data) {
    struct case_run *run = data;
    g_ptr_array_set_size(run->phase_names, 0);
    run->launching = true;
    case_call(run, timed_hook(run), VIEW_DEVICE);
    run->launching = false;
}

struct timed_work case_work(struct case_run *run) {
    return (struct timed_work){launch, run, run->plan->variant.flags};
}

void case_launch_and_wait(struct case_run *run) {
    case_reset(run);
    buffers_poison(run);
    run->backend->wait();
    launch(run);
    run->backend->wait();
}
