#include "store/results.h"

#include "stats/stats.h"
#include "store/kin.h"
#include "store/launches.h"
#include "util/text.h"

#include <math.h>

const char *const machine_field_names[MACHINE_FIELDS] = {"backend", "device", "device_uuid", "host",
                                                         "cpu",     "driver", "toolkit"};
const char *const manner_names[MANNERS] = {"whole_ns", "shared_ns", "overlap_ns",
                                           "joined",   "shapes",    "among"};
const char *const control_names[CONTROL_COUNT] = {"sm_clock_mhz", "memory_gb_s", "host_speed"};
const struct limit_kind limit_kinds[LIMIT_COUNT] = {
    [LIMIT_MEMORY] = {"peak_bytes_per_s", FIGURE_BYTES, "memory", "B/s"},
    [LIMIT_FP32] = {"peak_flops", FIGURE_FLOPS, "FP32", "FLOP/s"},
    [LIMIT_FP64] = {"peak_fp64_flops", FIGURE_FP64, "FP64", "FLOP/s"},
    [LIMIT_SPECIAL] = {"peak_special_per_s", FIGURE_SPECIAL, "special functions", "results/s"},
    [LIMIT_TEXTURE] = {"peak_fetches_per_s", FIGURE_FETCHES, "texture", "fetches/s"},
};
const char *const case_status_names[CASE_STATUSES] = {"ok", "failed", "skipped"};
const char *const case_role_names[CASE_ROLES] = {"own", "total", "part", "rest", "ending"};

void machine_clear(struct machine *machine) {
    for (int field = 0; field < MACHINE_FIELDS; field++)
        g_clear_pointer(&machine->field[field], g_free);
}

void machine_copy(struct machine *to, const struct machine *from) {
    machine_clear(to);
    for (int field = 0; field < MACHINE_FIELDS; field++)
        to->field[field] = g_strdup(from->field[field]);
}

bool machine_is_cpu(const struct machine *machine) {
    return g_strcmp0(machine->field[MACHINE_BACKEND], "cpu") == 0;
}

bool machine_differs(const struct machine *one, const struct machine *other,
                     enum machine_field field) {
    return one->field[field] && other->field[field] &&
           !g_str_equal(one->field[field], other->field[field]);
}

bool machine_is_other_model(const struct machine *one, const struct machine *other) {
    return machine_differs(one, other, MACHINE_BACKEND) ||
           machine_differs(one, other, MACHINE_DEVICE);
}

bool machine_is_other_host(const struct machine *one, const struct machine *other) {
    return machine_differs(one, other, MACHINE_HOST) || machine_differs(one, other, MACHINE_CPU) ||
           machine_differs(one, other, MACHINE_UUID);
}

bool machine_is_other_card(const struct machine *one, const struct machine *other) {
    return one->field[MACHINE_UUID] && other->field[MACHINE_UUID]
               ? machine_differs(one, other, MACHINE_UUID)
               : machine_is_other_host(one, other);
}

void provenance_clear(struct provenance *provenance) {
    g_free(provenance->commit);
    g_free(provenance->fingerprint);
    g_free(provenance->timer);
    g_free(provenance->source);
    g_free(provenance->program);
    array_release(provenance->set);
    json_decref(provenance->used);
    json_decref(provenance->software);
    *provenance = (struct provenance){0};
}

bool fingerprints_have_same_code(const char *one, const char *other) {
    size_t length = one ? strcspn(one, FINGERPRINT_JOINT) : 0;
    return one && other && strcspn(other, FINGERPRINT_JOINT) == length &&
           strncmp(one, other, length) == 0;
}

bool fingerprints_have_same_work(const char *one, const char *other) {
    const char *work = one ? strstr(one, FINGERPRINT_JOINT) : NULL;
    return work && other && g_strcmp0(work, strstr(other, FINGERPRINT_JOINT)) == 0;
}

static void round_clear(void *data) {
    struct round *round = data;
    g_free(round->samples_ns);
    array_release(round->phases);
    json_decref(round->kernels_ns);
    json_decref(round->kernel_launches);
}

struct case_result *case_result_new(const char *name) {
    struct case_result *result = g_rc_box_new0(struct case_result);
    result->name = g_strdup(name);
    result->timer_floor_ns = NAN;
    result->rounds = g_array_new(FALSE, TRUE, sizeof(struct round));
    g_array_set_clear_func(result->rounds, round_clear);
    return result;
}

struct case_result *case_result_failed(const char *name, const char *message) {
    struct case_result *result = case_result_new(name);
    result->status = CASE_FAILED;
    result->message = g_strdup(message);
    return result;
}

void case_fail(struct case_result *result, bool wrong_output, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments), *earlier = result->message;
    va_end(arguments);
    bool had_failed = result->status == CASE_FAILED && earlier;
    result->message =
        had_failed ? g_strconcat(earlier, ". And ", message, NULL) : g_strdup(message);
    result->wrong_output = had_failed ? result->wrong_output : wrong_output;
    result->status = CASE_FAILED;
}

struct case_result *case_result_share(struct case_result *result) {
    return g_rc_box_acquire(result);
}

static void case_result_clear(void *data) {
    struct case_result *result = data;
    g_array_unref(result->rounds);
    case_result_free(result->pair);
    case_result_free(result->harnessed);
    if (result->viewed)
        return;
    if (result->origin)
        machine_clear(result->origin);
    g_free(result->origin);
    g_free(result->name);
    g_free(result->parent);
    g_free(result->message);
    g_free(result->problem);
    g_free(result->disturbed);
    json_decref(result->kin);
    json_decref(result->members);
    array_release(result->parameters);
    array_release(result->figures);
    array_release(result->outputs);
    array_release(result->lines);
    array_release(result->checks.warnings);
    build_clear(&result->build);
    json_decref(result->opaque.memo);
    json_decref(result->opaque.profile);
    json_decref(result->opaque.host);
    g_free(result->inputs);
    provenance_clear(&result->provenance);
    g_free(result->pair_stands_for);
    g_free(result->unpaired);
    g_free(result->harness);
    g_free(result->as_good_as);
}

void case_result_free(struct case_result *result) {
    if (result)
        g_rc_box_release_full(result, case_result_clear);
}

struct case_result *case_view(const struct case_result *result) {
    struct case_result *view = g_rc_box_dup(sizeof *result, (struct case_result *)result);
    view->viewed = result;
    view->pair = view->harnessed = NULL;
    view->rounds = g_array_copy(result->rounds);
    g_array_set_clear_func(view->rounds, round_clear);
    for (size_t i = 0; i < view->rounds->len; i++) {
        struct round *round = case_round(view, i);
        round->samples_ns =
            g_memdup2(round->samples_ns, round->sample_count * sizeof *round->samples_ns);
        round->phases = round->phases ? g_array_ref(round->phases) : NULL;
        json_incref(round->kernels_ns);
        json_incref(round->kernel_launches);
    }
    return view;
}

double round_mean_ns(const struct round *round) {
    double sum_ns = 0;
    for (size_t i = 0; i < round->sample_count; i++)
        sum_ns += round->samples_ns[i];
    return round->sample_count > 1 ? sum_ns / (double)round->sample_count : NAN;
}

struct round *case_add_round(struct case_result *result, const double *samples_ns, size_t count) {
    struct round round = {.samples_ns = g_memdup2(samples_ns, count * sizeof *samples_ns),
                          .sample_count = count};
    for (enum measure measure = 0; measure < MEASURES; measure++)
        round.values[measure] = NAN;
    round.values[MEASURE_TIME] = sample_median(samples_ns, count);
    round.values[MEASURE_MEAN] = round_mean_ns(&round);
    g_array_append_val(result->rounds, round);
    return case_round(result, result->rounds->len - 1);
}

void case_move_rounds(struct case_result *to, struct case_result *from) {
    gsize count;
    g_autofree struct round *rounds = g_array_steal(from->rounds, &count);
    g_array_append_vals(to->rounds, rounds, count);
}

bool case_has(const struct case_result *result, enum measure measure) {
    if (!result || result->status != CASE_OK)
        return false;
    for (size_t i = 0; i < result->rounds->len; i++)
        if (isnan(case_round(result, i)->values[measure]))
            return false;
    return result->rounds->len;
}

double *case_values(const struct case_result *result, enum measure measure) {
    double *values = g_new(double, result->rounds->len);
    for (size_t i = 0; i < result->rounds->len; i++)
        values[i] = case_round(result, i)->values[measure];
    return values;
}

double case_median(const struct case_result *result, enum measure measure) {
    g_autofree double *values = case_values(result, measure);
    return sample_median(values, result->rounds->len);
}

const char *case_own_name(const struct case_result *result) {
    const char *program = result->provenance.program, *slash = strchr(result->name, '/');
    return program && slash ? slash + 1 : result->name;
}

/* In single precision, which writing and reading a file leave alone. */
char *case_digest(const struct case_result *result) {
    result = case_unviewed(result);
    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_MD5);
    for (size_t i = 0; i < result->rounds->len; i++) {
        float median_ns = (float)case_round(result, i)->values[MEASURE_TIME];
        g_checksum_update(hash, (const guchar *)&median_ns, sizeof median_ns);
    }
    return text_short_digest(hash);
}

double case_phase_ns(const struct case_result *result, const char *name) {
    g_autofree double *times = g_new0(double, result->rounds->len);
    for (size_t i = 0; i < result->rounds->len; i++)
        ARRAY_FOREACH (struct phase, phase, case_round(result, i)->phases)
            if (g_str_equal(phase->name, name))
                times[i] = phase->median_ns;
    return result->rounds->len ? sample_median(times, result->rounds->len) : 0;
}

static void free_case(void *result) {
    case_result_free(result);
}

struct results *results_new(void) {
    struct results *results = g_new0(struct results, 1);
    results->declarations = json_array();
    results->unmeasured = json_object();
    results->unchanged = json_object();
    results->deleted = json_object();
    results->unknown_keys = json_object();
    results->cases = g_ptr_array_new_with_free_func(free_case);
    results->by_kin = kin_index_new();
    results->by_name = g_hash_table_new(g_str_hash, g_str_equal);
    return results;
}

void results_free(struct results *results) {
    if (!results)
        return;
    machine_clear(&results->machine);
    g_free(results->commit);
    g_free(results->time);
    g_free(results->shard_suite);
    g_free(results->shard_code);
    g_free(results->pairing);
    g_free(results->baseline_time);
    json_decref(results->imported);
    json_decref(results->nvml);
    json_decref(results->declarations);
    json_decref(results->unmeasured);
    json_decref(results->unchanged);
    json_decref(results->deleted);
    json_decref(results->unknown_keys);
    g_hash_table_unref(results->by_name);
    g_hash_table_unref(results->by_kin);
    g_ptr_array_unref(results->cases);
    g_free(results);
}

struct results *results_new_like(const struct results *other) {
    struct results *results = results_new();
    machine_copy(&results->machine, &other->machine);
    results->commit = g_strdup(other->commit);
    results->time = g_strdup(other->time);
    results->timer_floor_ns = other->timer_floor_ns;
    for (int i = 0; i < LIMIT_COUNT; i++)
        results->peaks[i] = other->peaks[i];
    results->paired = other->paired;
    results->self_check = other->self_check;
    results->leaves_sections = other->leaves_sections;
    results->partial = other->partial;
    results->pairing = g_strdup(other->pairing);
    results->baseline_time = g_strdup(other->baseline_time);
    results->imported = json_incref(other->imported);
    results->nvml = json_incref(other->nvml);
    json_array_extend(results->declarations, other->declarations);
    json_object_update(results->unmeasured, other->unmeasured);
    json_object_update(results->unchanged, other->unchanged);
    json_object_update(results->deleted, other->deleted);
    json_object_update(results->unknown_keys, other->unknown_keys);
    return results;
}

struct case_result *results_find(const struct results *results, const char *name) {
    return g_hash_table_lookup(results->by_name, name);
}

GArray *results_find_kin(const struct results *results, const json_t *kin) {
    bool is_indexed = g_hash_table_size(results->by_kin);
    for (guint i = 0; !is_indexed && i < results->cases->len; i++)
        kin_index_add(results->by_kin, results_case(results, i)->kin, i);
    return kin_index_find(results->by_kin, kin);
}

void results_put(struct results *results, struct case_result *result) {
    struct case_result *old = results_find(results, result->name);
    guint index;
    g_hash_table_remove_all(results->by_kin);
    g_hash_table_replace(results->by_name, result->name, result);
    if (old && g_ptr_array_find(results->cases, old, &index)) {
        results->cases->pdata[index] = result;
        case_result_free(old);
    } else {
        g_ptr_array_add(results->cases, result);
    }
}

struct case_result *results_take(struct results *results, const char *name) {
    struct case_result *result = results_find(results, name);
    guint index;
    if (result && g_ptr_array_find(results->cases, result, &index)) {
        g_hash_table_remove_all(results->by_kin);
        g_hash_table_remove(results->by_name, name);
        g_ptr_array_steal_index(results->cases, index);
    }
    return result;
}

const struct machine *results_origin(const struct results *results,
                                     const struct case_result *result) {
    return result->origin ? result->origin : &results->machine;
}

void results_pin_origin(const struct results *to, const struct results *from,
                        struct case_result *result) {
    for (int field = 0; !result->origin && field < MACHINE_FIELDS; field++)
        if (g_strcmp0(to->machine.field[field], from->machine.field[field]) != 0) {
            result->origin = g_new0(struct machine, 1);
            machine_copy(result->origin, &from->machine);
        }
}

const struct case_result *results_ending(const struct results *results,
                                         const struct case_result *sibling) {
    for (size_t i = 0; i < results->cases->len; i++) {
        const struct case_result *result = results_case(results, i);
        if (result->role == ROLE_ENDING &&
            g_strcmp0(result->provenance.program, sibling->provenance.program) == 0)
            return result;
    }
    return NULL;
}

/* A sum evens out the timer's rounding, but not an offset that a process's launches share. A
 * trace's floor lies between two ticks, since an interval of such times ends on one however many
 * rounds it has. */
double results_timer_floor_ns(const struct results *results, const struct case_result *result) {
    const struct round *first = case_round(result, 0);
    bool is_per_launch = first->values[MEASURE_TIME] == first->launch_ns;
    if (isnan(result->timer_floor_ns))
        return results->timer_floor_ns;
    double ticks = is_per_launch ? 1 : fmax(1, first->values[MEASURE_LAUNCHES]);
    bool is_traced = g_strcmp0(result->provenance.timer, TRACE_TIMER) == 0;
    return result->timer_floor_ns * (ticks + (is_traced ? 0.5 : 0));
}

/* Imported results name the host's processor, whatever their benchmarks ran on. */
bool results_tested_no_gpu(const struct results *results) {
    return machine_is_cpu(&results->machine) && !results->imported;
}
