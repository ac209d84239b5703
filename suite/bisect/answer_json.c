#include "bisect/answer.h"

#include "bisect/repository.h"
#include "util/text.h"

static json_t *texts_to_json(const GPtrArray *texts) {
    json_t *list = json_array();
    for (size_t i = 0; texts && i < texts->len; i++)
        json_array_append_new(list, text_to_json(texts->pdata[i]));
    return list;
}

static json_t *case_change_to_json(const struct judged_case *judged) {
    bool has_times = judged && judged->compared;
    return json_pack(
        "{s:o, s:s?, s:s?, s:o?, s:o?, s:o, s:o}", "case",
        text_to_json(judged ? judged->name : NULL), "verdict",
        judged ? verdict_names[judged->verdict] : NULL, "measure",
        has_times ? measure_kinds[judged->lead->measure].name : NULL, "change",
        has_times ? json_real(judged->lead->change.value) : NULL, "interval",
        has_times ? json_pack("[f, f]", judged->lead->change.low, judged->lead->change.high) : NULL,
        "reason", text_to_json(judged ? judged->reason : NULL), "clues",
        texts_to_json(judged ? judged->clues : NULL));
}

static json_t *part_to_json(const struct part *part) {
    json_t *object = json_pack("{s:s, s:s}", "good", part->range.good, "bad", part->range.bad);
    json_object_update_new(object, case_change_to_json(part->judged));
    return object;
}

static json_t *lists_to_json(const struct bisection *found) {
    json_t *parts = json_array(), *skipped = json_array(), *others = json_array();
    for (size_t i = 0; found && i < found->parts->len; i++)
        json_array_append_new(parts, part_to_json(&g_array_index(found->parts, struct part, i)));
    for (size_t i = 0; found && i < found->skipped->len; i++) {
        const struct skipped_commit *one = &g_array_index(found->skipped, struct skipped_commit, i);
        json_array_append_new(skipped, json_pack("{s:s, s:o}", "commit", one->commit, "reason",
                                                 text_to_json(one->reason)));
    }
    for (size_t i = 0; found && i < found->others->len; i++) {
        const struct other_case *other = &g_array_index(found->others, struct other_case, i);
        json_t *object = case_change_to_json(other->judged);
        json_object_set_new(object, "same_commit", json_boolean(other->is_explained));
        json_array_append_new(others, object);
    }
    return json_pack("{s:o, s:o, s:o}", "parts", parts, "skipped", skipped, "others", others);
}

static json_t *make_document(const char *outcome, const char *commit, const char *subject,
                             const struct bisection *found, const struct judged_case *judged) {
    json_t *document = json_pack(
        "{s:s?, s:o, s:o, s:s}", "commit", commit, "subject", text_to_json(subject), "candidates",
        texts_to_json(found ? found->candidates : NULL), "outcome", outcome);
    json_object_update_new(document, case_change_to_json(judged));
    json_object_set_new(document, "merge", text_to_json(found ? found->merge : NULL));
    json_object_set_new(document, "ends", found ? part_to_json(&found->ends) : json_null());
    json_object_update_new(document, lists_to_json(found));
    return document;
}

json_t *answer_to_json(const struct answer *answer) {
    const struct bisection *found = answer->found;
    bool is_one_step = found->outcome == OUTCOME_FOUND || found->outcome == OUTCOME_HIDDEN;
    struct part part = is_one_step ? g_array_index(found->parts, struct part, 0) : found->ends;
    const char *commit = found->outcome == OUTCOME_FOUND ? part.range.bad : NULL;
    g_autofree char *subject =
        commit && answer->root ? repository_subject(answer->root, commit) : NULL;
    return make_document(outcome_names[found->outcome], commit, subject, found, part.judged);
}

json_t *answer_of_error(const char *message) {
    json_t *document = make_document("error", NULL, NULL, NULL, NULL);
    json_object_set_new(document, "reason", text_to_json(message));
    return document;
}
