#include "source/scripted.h"

#include "util/text.h"

#include <math.h>

static double number_or(const json_t *object, const char *key, double otherwise) {
    const json_t *value = json_object_get(object, key);
    return value ? json_number_value(value) : otherwise;
}

static bool takes(const struct request *request) {
    return request->script;
}

/* The state is how many rounds each case has had. */
static bool open_script(struct source *source, GError **error) {
    const json_t *side = source->request.script->side;
    source->state = g_hash_table_new(NULL, NULL);
    source->results = results_new();
    source->results->timer_floor_ns = number_or(side, "timer_floor_ns", 0);
    source->timer = "script";
    source->listed = json_incref(json_object_get(side, "cases"));
    return machine_from_json(&source->results->machine, json_object_get(side, "machine"), error);
}

static void close_script(struct source *source) {
    g_hash_table_unref(source->state);
}

static size_t next_position(struct source *source, const json_t *entry) {
    const struct stage *stage = source->request.script->stage;
    size_t had = GPOINTER_TO_SIZE(g_hash_table_lookup(source->state, entry));
    g_hash_table_insert(source->state, (void *)entry, GSIZE_TO_POINTER(had + 1));
    if (!json_is_true(json_object_get(entry, "recorded")))
        return had;
    uint64_t place = (uint64_t)(stage->start | 1) * g_str_hash(json_text(entry, "name"));
    return (place >> 16) + stage->passes;
}

static double value_at(const json_t *values, size_t position) {
    return json_number_value(json_array_get(values, position % MAX(1, json_array_size(values))));
}

static double draw_scale(struct script *script, const json_t *entry) {
    bool is_slow = g_rand_double(script->stage->random) < number_or(entry, "slow_share", 0);
    script->slow_rounds += is_slow;
    return number_or(entry, "scale", 1) * (is_slow ? number_or(entry, "slow_factor", 1) : 1);
}

/* A timer starts anywhere in its tick, so a time is rounded up as often as it nears the next. */
static double as_timed(const struct script *script, double time_ns) {
    double tick_ns = number_or(script->side, "tick_ns", 0);
    return tick_ns ? tick_ns * floor(time_ns / tick_ns + g_rand_double(script->stage->random))
                   : time_ns;
}

static void add_round(struct source *source, const json_t *entry, struct case_result *result) {
    struct script *script = source->request.script;
    size_t position = next_position(source, entry);
    double scale = draw_scale(script, entry);
    double time_ns =
        as_timed(script, scale * value_at(json_object_get(entry, "medians_ns"), position));
    struct round *round = case_add_round(result, &time_ns, 1);
    round->controls[CONTROL_CLOCK] = number_or(script->side, "sm_clock_mhz", 0);
    const char *name;
    json_t *values;
    json_object_foreach (json_object_get(entry, "measures"), name, values) {
        enum measure measure = measure_named(name);
        if (measure < MEASURES)
            round->values[measure] =
                value_at(values, position) * (measure_is_time(measure) ? scale : 1);
    }
}

static struct case_result *play_case(struct source *source, const json_t *entry) {
    struct case_result *result = case_result_new(json_text(entry, "name"));
    for (int status = 0; status < CASE_STATUSES; status++)
        if (g_strcmp0(json_text(entry, "status"), case_status_names[status]) == 0)
            result->status = status;
    result->wrong_output = json_is_true(json_object_get(entry, "wrong_output"));
    result->host_bound = g_strcmp0(json_text(entry, "bound"), "host") == 0;
    if (result->status == CASE_OK)
        add_round(source, entry, result);
    return result;
}

static bool play_round(struct source *source, const json_t *cases, G_GNUC_UNUSED const char *label,
                       struct sink sink, G_GNUC_UNUSED GError **error) {
    struct stage *stage = source->request.script->stage;
    size_t index;
    json_t *entry;
    json_array_foreach (cases, index, entry)
        sink.take(sink.data, play_case(source, entry), json_text(entry, "disturbed"));
    stage->now_s += stage->process_s + stage->case_s * (double)json_array_size(cases);
    stage->passes++;
    return true;
}

const struct source_kind scripted_source = {
    .takes = takes,
    .open = open_script,
    .round = play_round,
    .close = close_script,
};
