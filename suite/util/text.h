/* Numbers to and from text, and users' text made safe. Returned strings are the caller's. */
#ifndef UTIL_TEXT_H
#define UTIL_TEXT_H

#include "util/error.h"

#include <stdint.h>

/* Valid UTF-8 on one line: control characters become escapes such as \n. */
char *text_printable(const char *text);

/* One shell word, quoted only if it has to be. */
char *text_shell_word(const char *text);

/* Terminal columns that the text covers. */
size_t text_width(const char *text);

/* A finite decimal number, and nothing else. */
bool text_to_real(const char *text, double *value);

/* A whole decimal number, perhaps ending in K, M or G for a power of 1024. */
bool text_to_int(const char *text, int64_t *value);

/* "2" or "2%" as 0.02. It must be above 0 and at most 10000%. */
bool text_to_percent(const char *text, double *fraction, GError **error);

int text_time_decimals(double value);              /* as many as make four digits */
char *text_duration(double ns);                    /* "53.79 µs" */
char *text_scaled(double value, const char *unit); /* "3.18 TB/s", "412 G pixels/s" */
char *text_change(double fraction);                /* "+3.10%" */

/* Adds a text to a hash, so that two never run together. Null counts as empty. */
void text_add_to_digest(GChecksum *hash, const char *text);
/* The first 16 digits of a hash, which this ends. */
char *text_short_digest(GChecksum *hash);

/* A JSON string of any bytes, or JSON's null for a null pointer. */
json_t *text_to_json(const char *text);

/* The string under a key, or null. It belongs to the object. */
const char *json_text(const json_t *object, const char *key);

/* The same, interned, so that it outlives the object. */
static inline const char *json_interned(const json_t *object, const char *key) {
    return g_intern_string(json_text(object, key));
}

/* A list's strings as a GArray of interned ones, and back. Each gives null for null. */
GArray *interned_from_json(const json_t *list);
json_t *interned_to_json(const GArray *texts);

/* The number under a key, or 0. */
static inline double json_amount(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

/* The fewest bytes to add, drop or replace to turn one into the other, ignoring letter case. */
size_t text_distance(const char *one, const char *other);

/* A pattern is a case's name, a glob with * and ?, or the part of a name before a / or a colon. */
bool name_matches(const char *pattern, const char *name);
/* True also when there are no patterns. */
bool name_matches_any(char *const *patterns, const char *name);

/* The first filter that matches none of the names, which end with a null. Null if all match. */
const char *filter_without_match(char *const *filters, const char *const *names);
/* Fails if there is one. */
bool filters_check(char *const *filters, const char *const *names, GError **error);

static inline const char *plural(size_t count) {
    return count == 1 ? "" : "s";
}

/* Appends to a list, after the separator unless it is the first. */
G_GNUC_PRINTF(3, 4)
void text_add_item(GString *list, const char *separator, const char *format, ...);

#endif
