#include "store/kin.h"

json_t *kin_by_place(const char *kernel, const json_t *kernel_kin, size_t place, size_t places,
                     guint32 digest) {
    guint32 name = g_str_hash(kernel);
    bool is_in_test = json_is_integer(json_array_get(kernel_kin, 0)); /* whose name may pass on */
    json_t *kin = json_pack("[I]", (json_int_t)(digest ^ name));
    if (!is_in_test)
        json_array_append_new(kin, json_sprintf("%08x %zu/%zu", name, place + 1, places));
    for (size_t i = is_in_test; i < json_array_size(kernel_kin); i++)
        json_array_append_new(kin, json_sprintf("%s %zu/%zu",
                                                json_string_value(json_array_get(kernel_kin, i)),
                                                place + 1, places));
    return kin;
}

bool kin_succeeds(const json_t *later, const json_t *earlier, bool is_either_name_shared) {
    const json_t *sizes[] = {json_array_get(later, 0), json_array_get(earlier, 0)};
    bool is_size = json_is_integer(sizes[0]);
    if (is_size ? !json_is_integer(sizes[1]) || json_equal(sizes[0], sizes[1])
                : is_either_name_shared)
        return false;
    for (size_t i = is_size; i < json_array_size(later); i++)
        if (json_equal(json_array_get(later, i), json_array_get(earlier, i)))
            return true;
    return false;
}

GHashTable *kin_index_new(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref);
}

void kin_index_add(GHashTable *index, const json_t *kin, guint position) {
    for (size_t i = 0; i < json_array_size(kin); i++) {
        const char *key = json_string_value(json_array_get(kin, i));
        if (key && !g_hash_table_contains(index, key))
            g_hash_table_insert(index, (char *)key, ARRAY_NEW(guint));
        if (key)
            g_array_append_val(g_hash_table_lookup(index, key), position);
    }
}

static int by_position(const void *left, const void *right) {
    guint one = *(const guint *)left, other = *(const guint *)right;
    return (one > other) - (one < other);
}

GArray *kin_index_find(GHashTable *index, const json_t *kin) {
    GArray *positions = ARRAY_NEW(guint);
    for (size_t i = 0; i < json_array_size(kin); i++) {
        const char *key = json_string_value(json_array_get(kin, i));
        const GArray *found = key ? g_hash_table_lookup(index, key) : NULL;
        if (found)
            g_array_append_vals(positions, found->data, found->len);
    }
    g_array_sort(positions, by_position);
    return positions;
}
