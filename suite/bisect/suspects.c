#include "bisect/suspects.h"

#include "util/text.h"

static const char *listed_name(const struct side *side, size_t index) {
    return json_text(json_array_get(side->listed, index), "name");
}

static const char *fingerprint_in(const struct side *side, const GPtrArray *names) {
    const json_t *listed = side->listed;
    for (size_t name = 0; name < names->len; name++)
        for (size_t i = 0; i < json_array_size(listed); i++)
            if (g_str_equal(listed_name(side, i), names->pdata[name]))
                return json_text(json_array_get(listed, i), "fingerprint");
    return NULL;
}

bool suspects_same_code(const GPtrArray *names, const struct side *one, const struct side *other) {
    const char *fingerprint = fingerprint_in(one, names);
    return fingerprint && g_strcmp0(fingerprint, fingerprint_in(other, names)) == 0;
}

void suspects_add(GPtrArray *names, const struct rules *rules, const struct side *bad,
                  const char *name) {
    g_autoptr(GHashTable) current = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; listed_name(bad, i); i++)
        g_hash_table_add(current, (char *)listed_name(bad, i));
    g_ptr_array_add(names, (char *)name);
    g_ptr_array_extend_and_steal(names,
                                 declarations_former_names(rules->declarations, name, current));
}

GPtrArray *suspects_choose(const struct rules *rules, const struct side *good,
                           const struct side *bad, GError **error) {
    const struct side *lister = bad->failure ? good : bad;
    g_autofree const char **all = g_new0(const char *, json_array_size(lister->listed) + 1);
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    for (size_t i = 0; (all[i] = listed_name(lister, i)); i++) {
        if (!name_matches_any(rules->filters, all[i]))
            continue;
        g_autoptr(GPtrArray) names = g_ptr_array_new();
        suspects_add(names, rules, lister, all[i]);
        if (!suspects_same_code(names, good, bad))
            g_ptr_array_extend(chosen, names, NULL, NULL);
    }
    return filters_check(rules->filters, all, error) ? g_steal_pointer(&chosen) : NULL;
}
