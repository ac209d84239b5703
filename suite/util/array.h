/* GArrays of plain values, where a null array counts as empty. */
#ifndef UTIL_ARRAY_H
#define UTIL_ARRAY_H

#include <glib.h>

#define ARRAY_NEW(type) g_array_new(FALSE, FALSE, sizeof(type))

static inline size_t array_count(const GArray *array) {
    return array ? array->len : 0;
}

static inline void array_release(GArray *array) {
    if (array)
        g_array_unref(array);
}

/* `item` points to each element in turn. */
#define ARRAY_FOREACH(type, item, array)                                                           \
    for (__typeof__(type) *(item) = array_count(array) ? (void *)(array)->data : NULL; (item);     \
         (item) = (item) == &g_array_index(array, type, (array)->len - 1) ? NULL : (item) + 1)

#endif
