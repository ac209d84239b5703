#include "gate/screening_changes.h"

#include "gate/screening_subject.h"
#include "source/harness.h"
#include "source/project_files.h"
#include "store/launches.h"

static struct case_result *passed_case(const struct gate *gate, const char *name) {
    struct case_result *result = results_find(gate->candidate->results, name);
    return result && result->status == CASE_OK ? result : NULL;
}

static char *kernel_case_name(const struct kernel_use *use) {
    int stem = (int)(strlen(use->within) - (use->is_in_test ? 0 : strlen("total")));
    return g_strdup_printf("%.*s%s" KERNEL_PREFIX "%s", stem, use->within,
                           use->is_in_test ? "/" : "", use->name);
}

static struct case_result *either_case(const struct gate *gate, const struct kernel_use *use,
                                       bool prefers_kernel) {
    g_autofree char *name = kernel_case_name(use);
    struct case_result *kernel = passed_case(gate, name), *whole = passed_case(gate, use->within);
    return kernel && (prefers_kernel || !whole) ? kernel : whole;
}

struct case_result *changes_whole_case(const struct gate *gate, const struct kernel_use *use) {
    return either_case(gate, use, false);
}

struct case_result *changes_kernel_case(const struct gate *gate, const struct kernel_use *use) {
    return either_case(gate, use, true);
}

static const struct case_result *base_of(const struct gate *gate, const char *name) {
    return comparison_find_base(gate_base(gate), gate->candidate->results, gate->rules, name);
}

static bool is_of(const struct case_result *result, const struct source *source) {
    return g_strcmp0(result->provenance.program, source->request.program->name) == 0;
}

/* For a new test, any of its program's stored cases will do that the baseline's code has run. */
static const struct side *find_stored_code(const struct gate *gate, const struct source *source,
                                           const struct case_result *result, GError **error) {
    const struct case_result *stored = base_of(gate, result->name);
    const struct narrowing *narrowing = source->request.narrowing;
    for (size_t i = 0; !stored && i < gate->stored->cases->len; i++) {
        const struct case_result *other = results_case(gate->stored, i);
        if (is_of(other, source) && !other->parent && passed_case(gate, other->name) &&
            !(narrowing && json_object_get(narrowing->cleared, other->name)))
            stored = other;
    }
    return stored ? gate->finder.find(gate->finder.data, stored, result, error) : NULL;
}

static const struct source *same_program_in(const struct side *side, const struct source *source) {
    for (size_t i = 0; side && i < side->sources->len; i++) {
        const struct source *other = side->sources->pdata[i];
        if (other->request.program == source->request.program && other->kernel_uses)
            return other;
    }
    return NULL;
}

static const struct source *find_base(const struct gate *gate, const struct source *source,
                                      const struct kernel_use *use, GError **error) {
    return same_program_in(
        gate->base_side ? gate->base_side
                        : find_stored_code(gate, source, changes_whole_case(gate, use), error),
        source);
}

/* A harness that holds the kernel would bring the change along. */
static const struct source *find_harnessed(const struct gate *gate, const struct source *source,
                                           const struct source *base, const char *kernel) {
    struct harnessed harnessed = base && gate->harness.find
                                     ? gate->harness.find(gate->harness.data, source, base)
                                     : (struct harnessed){0};
    return harnessed.side && !harness_changes_kernel(base, source, kernel, harnessed.files)
               ? same_program_in(harnessed.side, source)
               : NULL;
}

struct former changes_find_former(const struct gate *gate, const struct source *source,
                                  const struct kernel_use *use, GError **error) {
    if (gate->candidate->results->self_check)
        return (struct former){0};
    const struct source *base = find_base(gate, source, use, error);
    const struct source *harnessed = find_harnessed(gate, source, base, use->name);
    return (struct former){harnessed ? harnessed : base, harnessed};
}

/* What is known of the base's machine code, and where more can be had at no great cost. */
struct knowledge {
    const struct gate *gate;
    const struct source *source;
    GHashTable *codes; /* interned digests */
    GHashTable *asked; /* sources, whose codes are among those */
    bool has_base, has_harnessed;
};

static void learn_from_cases(struct knowledge *known) {
    const struct results *stored = known->gate->stored, *own = known->gate->candidate->results;
    for (size_t i = 0; stored && i < stored->cases->len; i++)
        ARRAY_FOREACH (struct built_kernel, kernel, results_case(stored, i)->build.kernels)
            if (kernel->code && is_of(results_case(stored, i), known->source))
                g_hash_table_add(known->codes, (char *)kernel->code);
    known->has_base = g_hash_table_size(known->codes) == 0;
    for (size_t i = 0; i < own->cases->len; i++) {
        const struct case_result *result = results_case(own, i);
        known->has_base |= is_of(result, known->source) && (result->pair || result->harnessed);
        known->has_harnessed |= is_of(result, known->source) && result->harnessed;
    }
}

static bool is_in_source(struct knowledge *known, const struct source *source, const char *code) {
    if (source && g_hash_table_add(known->asked, (void *)source))
        ARRAY_FOREACH (struct kernel_use, use, source->kernel_uses)
            g_hash_table_add(known->codes, (char *)use->code);
    return g_hash_table_contains(known->codes, code);
}

/* Another machine's compiler may have made other code of the baseline's sources. Then the gate has
 * built them here. */
static bool is_bases(struct knowledge *known, const struct kernel_use *use) {
    const struct gate *gate = known->gate;
    if (use->code && g_hash_table_contains(known->codes, use->code))
        return true;
    const struct case_result *result = changes_whole_case(gate, use);
    if (has_same_fingerprint(result, base_of(gate, result->name)) ||
        has_same_fingerprint(result, result->pair))
        return true;
    const struct source *base =
        use->code && known->has_base ? find_base(gate, known->source, use, NULL) : NULL;
    if (base && is_in_source(known, base, use->code))
        return true;
    const struct source *harnessed =
        known->has_harnessed ? find_harnessed(gate, known->source, base, use->name) : NULL;
    ARRAY_FOREACH (struct kernel_use, other, harnessed ? harnessed->kernel_uses : NULL)
        if (other->code == use->code)
            return true;
    return false;
}

static enum sanitizing scope_of(const struct gate *gate, const struct kernel_use *use) {
    g_autofree char *name = kernel_case_name(use);
    return changes_whole_case(gate, use) ? settings_for_case(gate->rules->settings, name).sanitize
                                         : SANITIZE_NONE;
}

/* A launch is found by its number only if every run has the same. */
static void forget_unsteady_places(const struct gate *gate, struct kernel_use *use) {
    const struct case_result *result = changes_kernel_case(gate, use);
    bool is_steady = result->rounds->len > 1 && !case_launches_vary(result) &&
                     (!use->is_in_test || case_median(result, MEASURE_LAUNCHES) == use->launches);
    for (int i = 0; !is_steady && i < SHAPES_A_USE; i++)
        use->smallest[i].earlier = 0;
}

/* A baseline lacks some of a large suite's uses, so those are changed only if another is. */
GArray *changes_find(const struct gate *gate, const struct source *source, GHashTable *changed) {
    g_autoptr(GHashTable) codes = g_hash_table_new(NULL, NULL),
                          asked = g_hash_table_new(NULL, NULL),
                          symbols = g_hash_table_new(NULL, NULL);
    struct knowledge known = {gate, source, codes, .asked = asked};
    g_autoptr(GArray) wanted = ARRAY_NEW(struct kernel_use);
    learn_from_cases(&known);
    ARRAY_FOREACH (struct kernel_use, own, source->kernel_uses) {
        struct kernel_use use = *own;
        g_autofree char *within = program_case_name(source->request.program, use.within);
        use.within = g_intern_string(within);
        enum sanitizing scope = scope_of(gate, &use);
        bool is_changed = scope != SANITIZE_NONE && !is_bases(&known, &use);
        if (is_changed && (use.is_stored || known.has_base))
            g_hash_table_add(changed, (char *)use.symbol);
        if (scope == SANITIZE_ALL || (is_changed && g_hash_table_contains(changed, use.symbol)))
            g_hash_table_add(symbols, (char *)use.symbol);
        if (scope == SANITIZE_ALL || is_changed)
            g_array_append_val(wanted, use);
    }
    if (g_hash_table_size(symbols) && !source->request.program->kernels) {
        g_autoptr(GPtrArray) files = project_files(source);
        project_files_keep_named(files, symbols);
    }
    GArray *due = ARRAY_NEW(struct kernel_use);
    ARRAY_FOREACH (struct kernel_use, use, wanted)
        if (g_hash_table_contains(symbols, use->symbol)) {
            forget_unsteady_places(gate, use);
            g_array_append_val(due, *use);
        }
    return due;
}
