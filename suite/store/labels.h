/* Texts under names, in order, such as a case's parameters: a GArray of struct label. */
#ifndef STORE_LABELS_H
#define STORE_LABELS_H

#include "util/array.h"
#include "util/error.h"

struct label {
    const char *name, *value; /* interned; the value may be null */
};

void labels_add(GArray *labels, const char *name, const char *value);
const char *labels_get(const GArray *labels, const char *name);
/* In any order. */
bool labels_equal(const GArray *one, const GArray *other);

/* Each gives null for null. A value that is no string is read as its JSON. */
GArray *labels_from_json(const json_t *object);
json_t *labels_to_json(const GArray *labels);

#endif
