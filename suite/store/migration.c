#include "store/migration.h"

#include "store/launches.h"
#include "util/text.h"

/* Format 1 left these for its reader to know. */
#define CRASH_WORDS "^(its process|CUDA error|`)"

static bool is_word(const json_t *object, const char *key, const char *word) {
    return json_text(object, key) && g_ascii_strcasecmp(json_text(object, key), word) == 0;
}

static void migrate_case(json_t *entry) {
    const char *message = json_text(entry, "message");
    if (is_word(entry, "status", "failed") &&
        !json_is_boolean(json_object_get(entry, "wrong_output")))
        json_object_set_new(
            entry, "wrong_output",
            json_boolean(!message || !g_regex_match_simple(CRASH_WORDS, message, 0, 0)));
    if (is_word(entry, "role", "part") || is_word(entry, "role", "rest"))
        json_object_set_new(entry, "parent", json_string("total"));
    if (is_word(json_object_get(entry, "provenance"), "timer", TRACE_TIMER)) {
        json_object_set_new(entry, "timer_floor_ns", json_integer(TRACE_TICK_NS));
        json_object_set_new(json_object_get(entry, "provenance"), "timer",
                            json_string(SUMMED_TRACE_TIMER));
    }
}

void migrate_format_1(json_t *document) {
    size_t index;
    json_t *entry;
    json_array_foreach (json_object_get(document, "cases"), index, entry) {
        migrate_case(entry);
        migrate_case(json_object_get(entry, "pair"));
    }
}
