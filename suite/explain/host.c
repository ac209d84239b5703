#include "explain/host.h"

#include "explain/account.h"
#include "explain/explain.h"
#include "trace/steps.h"
#include "trace/survey.h"
#include "util/progress.h"
#include "util/text.h"

enum { MOST_TIMELINES = 4, MOST_MARKS = 4000 };

/* The cases that one run of a program on each side can answer for. */
struct visit {
    struct source *sources[2];
    GPtrArray *cases;
};

/* What that run left of one side. */
struct witness {
    struct survey *survey;
    GHashTable *callers;
};

static bool is_of_host(const struct judged_case *judged) {
    return judged->compared && !judged->is_identical && !judged->is_first_seen &&
           case_has(judged->candidate, MEASURE_ELAPSED) &&
           (host_loses(judged, MEASURE_MEMORY) || host_loses(judged, MEASURE_WAITS) ||
            (judged->lead->measure == MEASURE_ELAPSED && host_loses(judged, MEASURE_ELAPSED)));
}

static const char *name_on(const struct judged_case *judged, int side) {
    return side ? judged->name : judged->base->name;
}

static void visit_clear(void *visit) {
    g_ptr_array_unref(((struct visit *)visit)->cases);
}

static void book(GArray *visits, const struct gate *gate, struct judged_case *judged) {
    struct source *candidate = explain_surveyor(gate->candidate, judged->name);
    struct source *base =
        candidate ? explain_surveyor(explain_find_base(gate, judged), judged->base->name) : NULL;
    struct visit *booked = NULL;
    if (!base)
        return;
    ARRAY_FOREACH (struct visit, visit, visits)
        booked = visit->sources[0] == base && visit->sources[1] == candidate ? visit : booked;
    if (!booked) {
        g_array_append_vals(visits, &(struct visit){{base, candidate}, g_ptr_array_new()}, 1);
        booked = &g_array_index(visits, struct visit, visits->len - 1);
    }
    g_ptr_array_add(booked->cases, judged);
}

/* A framework makes hundreds of tensors in a step, and their stacks would stretch it. */
static const char *choose_stacks(const struct visit *visit) {
    static const char usual[] = {TRACE_WORK, TRACE_WAIT, TRACE_ALLOCATION, '\0'};
    static const char all[] = {TRACE_WORK, TRACE_WAIT, TRACE_ALLOCATION, TRACE_PIECE, '\0'};
    for (size_t i = 0; i < visit->cases->len; i++)
        if (host_loses(visit->cases->pdata[i], MEASURE_MEMORY))
            return all;
    return usual;
}

static bool hear(struct witness *witness, const struct visit *visit, int side, GError **error) {
    struct source *source = visit->sources[side];
    g_autoptr(json_t) entries = json_array();
    size_t index;
    json_t *listed;
    json_array_foreach (source->listed, index, listed)
        for (size_t i = 0; i < visit->cases->len; i++)
            if (g_strcmp0(json_text(listed, "name"), name_on(visit->cases->pdata[i], side)) == 0)
                json_array_append(entries, listed);
    witness->survey = survey_new();
    witness->survey->stacks = choose_stacks(visit);
    if (!source->kind->survey(source, entries, witness->survey, error))
        return false;
    witness->callers =
        callers_find(witness->survey->recording->remarks.stacks, source->request.root,
                     visit->sources[1]->request.root, source->request.project);
    return true;
}

static void witness_clear(struct witness *witness) {
    g_clear_pointer(&witness->callers, g_hash_table_unref);
    survey_free(witness->survey);
}

static const char *name_place(void *data, size_t stack) {
    const struct witness *witness = data;
    const GPtrArray *stacks = witness->survey->recording->remarks.stacks;
    const GArray *callers =
        stack < stacks->len ? g_hash_table_lookup(witness->callers, stacks->pdata[stack]) : NULL;
    if (!array_count(callers))
        return NULL;
    const struct caller *caller = &g_array_index(callers, struct caller, 0);
    g_autofree char *file = g_path_get_basename(caller->file);
    g_autofree char *place = g_strdup_printf("%s:%d", file, caller->line);
    return caller->line ? g_intern_string(place) : caller->function;
}

static json_t *take_steps(const struct inquiry *inquiry, struct witness witnesses[2]) {
    struct stepper steppers[2];
    struct step steps[2];
    for (int side = 0; side < 2; side++)
        steppers[side] =
            (struct stepper){witnesses[side].survey->folder, inquiry->sides[side].extent->name,
                             name_place, &witnesses[side]};
    double rise_ns = host_rise(inquiry->judged, MEASURE_ELAPSED) * inquiry->sides[1].repeats;
    if (!steps_choose(steppers, rise_ns, steps))
        return NULL;
    json_t *both = json_array();
    for (int side = 0; side < 2; side++) {
        step_coarsen(&steps[side], MOST_MARKS);
        json_array_append_new(both, step_to_json(&steps[side]));
        step_clear(&steps[side]);
    }
    return both;
}

static bool find_spenders(struct inquiry *inquiry, const struct witness witnesses[2]) {
    for (int side = 0; side < 2; side++) {
        const struct recording *recording = witnesses[side].survey->recording;
        const json_t *scope =
            json_object_get(witnesses[side].survey->scopes, name_on(inquiry->judged, side));
        inquiry->sides[side] = (struct spender){
            scope ? g_hash_table_lookup(recording->extents, json_text(scope, "range")) : NULL,
            witnesses[side].callers, json_amount(scope, "repeats")};
        inquiry->is_stretched |= strchr(witnesses[side].survey->stacks, TRACE_PIECE) != NULL;
        inquiry->lacks_stacks |= recording->remarks.lacks_stacks;
        inquiry->hides_memory_use |= recording->remarks.hides_memory_use;
    }
    return inquiry->sides[0].extent && inquiry->sides[1].extent;
}

static void keep_facts(struct inquiry *inquiry, struct witness witnesses[2], size_t *timelines) {
    const struct judged_case *judged = inquiry->judged;
    struct case_result *result = results_find(inquiry->comparison->candidate, judged->name);
    g_autofree char *digest = case_digest(judged->base);
    bool is_drawn = host_loses(judged, MEASURE_ELAPSED) && (*timelines)++ < MOST_TIMELINES;
    inquiry->unplaced = json_array();
    host_name_sites(inquiry);
    json_decref(result->opaque.host);
    result->opaque.host =
        json_pack("{s:s, s:o, s:o*}", "stands_for", digest, "unplaced", inquiry->unplaced, "steps",
                  is_drawn ? take_steps(inquiry, witnesses) : NULL);
}

static void make_visit(const struct comparison *comparison, const struct visit *visit,
                       size_t *timelines) {
    const char *roots[] = {visit->sources[0]->request.root, visit->sources[1]->request.root};
    g_autoptr(GError) trouble = NULL;
    struct witness witnesses[2] = {0};
    progress("Tracing %u case%s for the call sites", visit->cases->len, plural(visit->cases->len));
    if (!hear(&witnesses[0], visit, 0, &trouble) || !hear(&witnesses[1], visit, 1, &trouble))
        notice("the call sites are not compared: %s", trouble->message);
    struct line_map *map = line_map_new(roots, trouble ? NULL : witnesses[1].survey->folder);
    for (size_t i = 0; !trouble && i < visit->cases->len; i++) {
        struct judged_case *judged = visit->cases->pdata[i];
        struct inquiry inquiry = {comparison, judged, .root = roots[1],
                                  visit->sources[0]->request.commit, map};
        if (find_spenders(&inquiry, witnesses))
            keep_facts(&inquiry, witnesses, timelines);
        else
            notice("%s: its call sites are not compared: it did not run to its end once more",
                   judged->name);
        clues_gather(comparison, judged);
    }
    line_map_free(map);
    witness_clear(&witnesses[0]);
    witness_clear(&witnesses[1]);
}

void host_explain(const struct gate *gate, const struct comparison *comparison,
                  const GPtrArray *cases) {
    g_autoptr(GArray) visits = ARRAY_NEW(struct visit);
    size_t timelines = 0;
    g_array_set_clear_func(visits, visit_clear);
    for (size_t i = 0; i < cases->len; i++)
        if (is_of_host(cases->pdata[i]))
            book(visits, gate, cases->pdata[i]);
    ARRAY_FOREACH (struct visit, visit, visits)
        make_visit(comparison, visit, &timelines);
}

const json_t *host_facts(const struct judged_case *judged) {
    const json_t *facts = judged->compared ? case_unviewed(judged->candidate)->opaque.host : NULL;
    g_autofree char *digest = facts ? case_digest(judged->base) : NULL;
    return digest && g_strcmp0(digest, json_text(facts, "stands_for")) == 0 ? facts : NULL;
}

void host_add_clues(struct judged_case *judged) {
    size_t index;
    json_t *text;
    json_array_foreach (json_object_get(host_facts(judged), "unplaced"), index, text)
        if (json_is_string(text))
            g_ptr_array_add(judged->clues, g_strdup(json_string_value(text)));
}
