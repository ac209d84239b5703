#include "bisect/suspects.h"

#include "util/text.h"

static const char *listed_name(const struct side *side, size_t index) {
    return json_text(json_array_get(side->listed, index), "name");
}

static json_t *entry_in(const struct side *side, const GPtrArray *names) {
    for (size_t name = 0; name < names->len; name++)
        for (size_t i = 0; i < json_array_size(side->listed); i++)
            if (g_str_equal(listed_name(side, i), names->pdata[name]))
                return json_array_get(side->listed, i);
    return NULL;
}

static bool agree(const json_t *one, const json_t *other, const char *key) {
    return json_text(one, key) && g_strcmp0(json_text(one, key), json_text(other, key)) == 0;
}

/* Only a round shows what else a module uses. One side's list then serves both. */
bool suspects_same_code(const GPtrArray *names, const struct side *one, const struct side *other) {
    json_t *first = entry_in(one, names), *second = entry_in(other, names);
    if (!agree(first, second, "code"))
        return agree(first, second, "fingerprint");
    if (json_object_get(first, "provisional") && !json_object_get(second, "provisional"))
        return suspects_same_code(names, other, one);
    g_autoptr(json_t) entries = json_pack("[O]", first);
    if (!side_learn(one, entries, NULL) || !json_is_object(json_object_get(first, "used")))
        return false;
    source_foresee(side_source(other, json_text(second, "name")), second,
                   json_object_get(first, "used"));
    return agree(first, second, "fingerprint");
}

/* In one process, rather than in one each. */
static void learn_unchanged(const struct rules *rules, const struct side *good,
                            const struct side *bad) {
    g_autoptr(json_t) entries = json_array();
    for (size_t i = 0; listed_name(good, i); i++) {
        g_autoptr(GPtrArray) names = g_ptr_array_new();
        g_ptr_array_add(names, (char *)listed_name(good, i));
        if (name_matches_any(rules->filters, listed_name(good, i)) &&
            agree(json_array_get(good->listed, i), entry_in(bad, names), "code"))
            json_array_append(entries, json_array_get(good->listed, i));
    }
    side_learn(good, entries, NULL);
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
    learn_unchanged(rules, good, bad);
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
