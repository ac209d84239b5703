#include "gate/deletions.h"

#include "judge/comparison.h"
#include "source/harness.h"
#include "store/identity.h"
#include "store/kin.h"
#include "util/text.h"

/* Where no harness was edited, it is the code under test that took the test away. */
static bool has_edits(const struct source *source, const char *commit, json_t *known) {
    if (commit && !json_object_get(known, commit)) {
        g_autoptr(GPtrArray) edits = harness_edits(&source->request, commit);
        json_object_set_new(known, commit, json_boolean(edits->len));
    }
    return json_is_true(json_object_get(known, commit));
}

/* A filter or a shard may have left out the test that has its values under another name. */
static bool has_successor_elsewhere(const struct side *side, const struct source *source,
                                    const struct case_result *entry) {
    g_autoptr(GArray) positions = kin_index_find(side->listed_by_kin, entry->kin);
    ARRAY_FOREACH (guint, position, positions) {
        const json_t *listed = json_array_get(side->listed, *position);
        if (side_source(side, json_text(listed, "name")) == source &&
            kin_succeeds(json_object_get(listed, "kin"), entry->kin, true))
            return !side_listed(side, json_text(listed, "name"));
    }
    const char *values = identity_test_values(entry), *name;
    json_t *other;
    json_object_foreach (source->request.narrowing ? source->request.narrowing->elsewhere : NULL,
                         name, other)
        if (values && g_strcmp0(values, json_string_value(other)) == 0)
            return true;
    return false;
}

static GPtrArray *missing_of(const struct gate *gate, const struct comparison *draft,
                             const struct source *source) {
    g_autoptr(json_t) known = json_object();
    GPtrArray *missing = g_ptr_array_new();
    for (size_t i = 0; i < draft->cases->len; i++) {
        const struct judged_case *judged = comparison_case(draft, i);
        const struct case_result *entry = judged->entry;
        if (judged->standing != STANDING_MISSING || entry->role != ROLE_OWN ||
            g_strcmp0(entry->provenance.program, source->request.program->name) != 0)
            continue;
        if (has_successor_elsewhere(gate->candidate, source, entry))
            g_hash_table_add(gate->candidate->other_shards, (char *)g_intern_string(entry->name));
        else if (has_edits(source, gate_commit_of(gate, entry), known))
            g_ptr_array_add(missing, (void *)entry);
    }
    return missing;
}

bool deletions_find(const struct gate *gate, GError **error) {
    struct results *results = gate->candidate->results;
    g_autoptr(Comparison) draft = NULL;
    for (size_t i = 0; i < gate->candidate->sources->len; i++) {
        struct source *source = gate->candidate->sources->pdata[i];
        if (!source->kind->find_deleted)
            continue;
        draft = draft ? draft : comparison_draft(gate_base(gate), results, gate->rules);
        g_autoptr(GPtrArray) missing = missing_of(gate, draft, source);
        if (missing->len && !source->kind->find_deleted(source, missing, results->deleted, error))
            return false;
    }
    return true;
}
