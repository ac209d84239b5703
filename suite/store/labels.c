#include "store/labels.h"

#include "util/text.h"

void labels_add(GArray *labels, const char *name, const char *value) {
    struct label label = {g_intern_string(name), g_intern_string(value)};
    g_array_append_val(labels, label);
}

const char *labels_get(const GArray *labels, const char *name) {
    ARRAY_FOREACH (struct label, label, labels)
        if (g_str_equal(label->name, name))
            return label->value;
    return NULL;
}

bool labels_equal(const GArray *one, const GArray *other) {
    ARRAY_FOREACH (struct label, label, one)
        if (label->value != labels_get(other, label->name))
            return false;
    return array_count(one) == array_count(other);
}

GArray *labels_from_json(const json_t *object) {
    GArray *labels = json_is_object(object) ? ARRAY_NEW(struct label) : NULL;
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)object, name, value) {
        bool is_text = json_is_string(value) || json_is_null(value);
        g_autofree char *other = is_text ? NULL : json_dumps(value, JSON_ENCODE_ANY);
        labels_add(labels, name, is_text ? json_string_value(value) : other);
    }
    return labels;
}

json_t *labels_to_json(const GArray *labels) {
    json_t *object = labels ? json_object() : NULL;
    ARRAY_FOREACH (struct label, label, labels) {
        g_autofree char *name = g_utf8_make_valid(label->name, -1);
        json_object_set_new(object, name, text_to_json(label->value));
    }
    return object;
}
