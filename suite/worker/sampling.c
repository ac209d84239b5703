/* One round of one case: its samples, its phases, and the controls around them. */
#include "stats/stats.h"
#include "store/launches.h"
#include "worker/case_run.h"
#include "worker/controls.h"
#include "worker/cooling.h"
#include "worker/traced.h"

#include <sys/resource.h>
#include <unistd.h>

enum { FEWEST_SAMPLES = 5, USUAL_SAMPLES = 40, MOST_SAMPLES = 200, PHASE_SAMPLES = 3 };
#define USUAL_SAMPLING_NS 6e6
#define MOST_SAMPLING_NS 60e6
#define MOST_NS_WITH_CHECKS 250e6
/* The standard error of a round's median that is small beside the default threshold. */
#define WANTED_PRECISION 0.003
#define CONTROLS_FRESH_NS 100e6

static long preemptions(void) {
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nivcsw;
}

static bool run_queues_are_long(void) {
    g_autofree char *load = NULL;
    g_file_get_contents("/proc/loadavg", &load, NULL, NULL);
    g_auto(GStrv) fields = g_strsplit(load ? load : "", " ", -1);
    long others = g_strv_length(fields) > 3 ? strtol(fields[3], NULL, 10) - 1 : 0;
    return 2 * others >= sysconf(_SC_NPROCESSORS_ONLN);
}

/* Asked between samples. The workload's own threads stay on the queues for a moment after they have
 * gone to sleep, and someone else's are still there after that. */
static bool other_cores_are_busy(void) {
    enum { SETTLING_US = 200 };
    if (!run_queues_are_long())
        return false;
    g_usleep(SETTLING_US);
    return run_queues_are_long();
}

struct sample {
    double elapsed_ns;
    double host_speed;
    double cost_ns; /* on the host's clock, without the check */
    bool preempted; /* the scheduler gave a noticeable part of it to someone else */
};

static void time_launch(struct case_run *run, struct sample *sample) {
    struct timed_work work = case_work(run);
    long switches = preemptions();
    /* Read first and last, so that reading the clocks is never put down to other threads. */
    double start_own_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    double start_ns = clock_ns(CLOCK_MONOTONIC), start_cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    double elapsed_ns = run->backend->sample_ns(&work, &(struct sample_request){0});
    double cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID) - start_cpu_ns;
    double own_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_own_ns;
    sample->cost_ns = clock_ns(CLOCK_MONOTONIC) - start_ns;
    sample->preempted = preemptions() > switches && cpu_ns < 0.9 * sample->cost_ns;
    /* Threads that wait for a core leave no such trace. */
    if (run->result->host_bound && cpu_ns - own_ns > 0.1 * elapsed_ns)
        sample->preempted |= other_cores_are_busy();
    sample->elapsed_ns = fmax(1, round(elapsed_ns));
}

static struct sample take_sample(struct case_run *run) {
    struct sample sample = {.host_speed = run->result->host_bound ? controls_host_speed() : 0};
    if (run->options->traced) {
        double start_ns = clock_ns(CLOCK_MONOTONIC);
        sample.elapsed_ns = traced_sample_ns(run);
        sample.cost_ns = clock_ns(CLOCK_MONOTONIC) - start_ns;
        return sample;
    }
    case_ready_launch(run);
    time_launch(run, &sample);
    case_check_launch(run);
    return sample;
}

/* More samples cost far less than more rounds. A host's noise outlasts a round, so they would not
 * help there. */
static bool wants_more_samples(const double *samples_ns, size_t count, double spent_ns,
                               bool host_bound) {
    if (count < USUAL_SAMPLES && spent_ns < USUAL_SAMPLING_NS)
        return true;
    return !host_bound && count < MOST_SAMPLES && spent_ns < MOST_SAMPLING_NS &&
           sample_scatter(samples_ns, count) / sqrt((double)count) > WANTED_PRECISION;
}

static struct round *take_samples(struct case_run *run) {
    double samples_ns[MOST_SAMPLES], speeds[MOST_SAMPLES], spent_ns = 0, unpreempted_ns = 0;
    size_t count = 0, preempted_count = 0;
    bool host_bound = run->result->host_bound;
    take_sample(run); /* a graph's first replay is slower */
    double deadline_ns = clock_ns(CLOCK_MONOTONIC) + MOST_NS_WITH_CHECKS;
    while (count < FEWEST_SAMPLES ||
           (clock_ns(CLOCK_MONOTONIC) < deadline_ns &&
            wants_more_samples(samples_ns, count, spent_ns, host_bound))) {
        struct sample sample = take_sample(run);
        speeds[count] = sample.host_speed;
        samples_ns[count++] = sample.elapsed_ns;
        spent_ns += sample.cost_ns;
        preempted_count += sample.preempted;
        unpreempted_ns += sample.preempted ? 0 : sample.elapsed_ns;
    }
    if (host_bound && 2 * preempted_count >= count)
        run->disturbance = g_strdup("contention for the CPU: other processes took its cores during "
                                    "most samples");
    struct round *taken = case_add_round(run->result, samples_ns, count);
    /* A median shrugs off the samples that the scheduler gave to someone else; a mean does not. */
    if (host_bound && preempted_count && preempted_count < count)
        taken->values[MEASURE_MEAN] = round(unpreempted_ns / (double)(count - preempted_count));
    if (run->options->traced)
        run->result->timer_floor_ns = TRACE_TICK_NS;
    taken->controls[CONTROL_HOST] = round(sample_median(speeds, count));
    return taken;
}

/* Marks of one name add up. */
static json_t *sample_phases(struct case_run *run) {
    struct timed_work work = case_work(run);
    double marks_ns[MOST_PHASE_MARKS + 1];
    case_ready_launch(run);
    double total_ns =
        run->backend->sample_ns(&work, &(struct sample_request){.marks_ns = marks_ns});
    marks_ns[run->phase_names->len] = total_ns;
    json_t *phases = json_object();
    for (size_t i = 0; i < run->phase_names->len; i++) {
        const char *name = g_ptr_array_index(run->phase_names, i);
        double so_far = json_number_value(json_object_get(phases, name));
        json_object_set_new(phases, name, json_real(so_far + marks_ns[i + 1] - marks_ns[i]));
    }
    case_check_launch(run);
    return phases;
}

static GArray *measure_phases(struct case_run *run) {
    g_autoptr(json_t) samples = json_array();
    for (int i = 0; i < PHASE_SAMPLES; i++)
        json_array_append_new(samples, sample_phases(run));
    GArray *medians = ARRAY_NEW(struct phase);
    json_t *first;
    const char *name;
    json_object_foreach (json_array_get(samples, 0), name, first) {
        double times_ns[PHASE_SAMPLES];
        for (int i = 0; i < PHASE_SAMPLES; i++)
            times_ns[i] = json_number_value(json_object_get(json_array_get(samples, i), name));
        struct phase phase = {g_intern_string(name), round(sample_median(times_ns, PHASE_SAMPLES))};
        g_array_append_val(medians, phase);
    }
    return medians;
}

/* One case's closing controls open the next case, unless that took long to set up. */
static struct device_controls read_controls(const struct backend *backend, double fresh_ns) {
    static struct device_controls latest;
    static double latest_ns = -INFINITY;
    if (backend->measure_controls && clock_ns(CLOCK_MONOTONIC) - latest_ns >= fresh_ns) {
        latest = backend->measure_controls();
        latest_ns = clock_ns(CLOCK_MONOTONIC);
    }
    return latest;
}

void case_measure(struct case_run *run) {
    cooling_rest(run);
    struct device_controls before = read_controls(run->backend, CONTROLS_FRESH_NS);
    struct round *taken = take_samples(run);
    if (run->phase_names->len && !run->options->traced)
        taken->phases = measure_phases(run);
    cooling_rest(run);
    struct device_controls after = read_controls(run->backend, 0);
    run->result->provenance.rested = run->rests;
    if (!run->rests && cooling_is_needed(run, taken->values[MEASURE_TIME], before, after)) {
        run->rests = true;
        g_array_set_size(run->result->rounds, 0);
        g_clear_pointer(&run->disturbance, g_free);
        case_measure(run);
        return;
    }
    taken->controls[CONTROL_CLOCK] = round((before.clock_mhz + after.clock_mhz) / 2);
    taken->controls[CONTROL_MEMORY] = round((before.memory_gb_s + after.memory_gb_s) / 2);
    if (!run->disturbance)
        run->disturbance = controls_find_disturbance(before, after);
    /* A verify hook must not fail a case for a time that is about to be discarded. */
    run->elapsed_ns = run->disturbance ? 0 : taken->values[MEASURE_TIME];
}
