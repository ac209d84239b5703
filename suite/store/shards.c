#include "store/shards.h"

#include "util/text.h"

struct part {
    const char *path;
    struct results *results;
    int index, count; /* 0 if the file is no shard */
};

struct shards {
    GArray *parts; /* struct part, by index */
};

static struct part *part_at(const struct shards *shards, size_t index) {
    return &g_array_index(shards->parts, struct part, index);
}

void shards_free(struct shards *shards) {
    for (size_t i = 0; i < shards->parts->len; i++)
        results_free(part_at(shards, i)->results);
    g_array_unref(shards->parts);
    g_free(shards);
}

static bool add_part(struct shards *shards, const char *path, GError **error) {
    struct results *results = results_load(path, error);
    if (!results)
        return false;
    struct part part = {path, results, results->shard.index, results->shard.count};
    g_array_append_val(shards->parts, part);
    return true;
}

static const char *or_unknown(const char *text) {
    return text ? text : "unknown";
}

static const char *base_of(const struct results *results) {
    return results->paired ? "a build measured in alternation" : results->baseline_time;
}

static bool check_belongs(const struct part *part, const struct part *first, GError **error) {
    const struct results *one = part->results, *other = first->results;
    if (!part->count != !first->count)
        return FAIL(error, "%s: not a shard, though %s is one; merge one run's shards only",
                    (part->count ? first : part)->path, (part->count ? part : first)->path);
    g_autofree char *count = g_strdup_printf("%d", part->count);
    g_autofree char *first_count = g_strdup_printf("%d", first->count);
    const char *const facts[][3] = {
        {"device model", one->machine.field[MACHINE_DEVICE], other->machine.field[MACHINE_DEVICE]},
        {"back end", one->machine.field[MACHINE_BACKEND], other->machine.field[MACHINE_BACKEND]},
        {"commit", one->commit, other->commit},
        {"number of shards", count, first_count},
        {"list of cases", one->shard_suite, other->shard_suite},
        {"code", one->shard_code, other->shard_code},
        {"baseline", base_of(one), base_of(other)}};
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++)
        if (g_strcmp0(facts[i][1], facts[i][2]) != 0)
            return FAIL(error,
                        "%s: its %s is %s, but that of %s is %s; merge one run's shards only",
                        part->path, facts[i][0], or_unknown(facts[i][1]), first->path,
                        or_unknown(facts[i][2]));
    return true;
}

static bool check_each_once(const struct shards *shards, GError **error) {
    int count = part_at(shards, 0)->count, next = 1;
    for (size_t i = 1; count && i < shards->parts->len; i++)
        if (part_at(shards, i)->index == part_at(shards, i - 1)->index)
            return FAIL(error, "shard %d/%d is repeated, in %s and %s; give each shard once",
                        part_at(shards, i)->index, count, part_at(shards, i - 1)->path,
                        part_at(shards, i)->path);
    while (next <= (int)shards->parts->len && part_at(shards, next - 1)->index == next)
        next++;
    return next > count ||
           FAIL(error, "shard %d/%d is missing (%u given); see its job, and run it again", next,
                count, shards->parts->len);
}

static bool check_disjoint(const struct shards *shards, GError **error) {
    g_autoptr(GHashTable) homes = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < shards->parts->len; i++) {
        const struct part *part = part_at(shards, i);
        for (size_t j = 0; j < part->results->cases->len; j++) {
            char *name = results_case(part->results, j)->name;
            const char *home = g_hash_table_lookup(homes, name);
            if (home)
                return FAIL(error, "case '%s' is repeated, in %s and %s; give each shard once",
                            name, home, part->path);
            g_hash_table_insert(homes, name, (char *)part->path);
        }
    }
    return true;
}

static int by_index(const void *left, const void *right) {
    const struct part *one = left, *other = right;
    return (one->index > other->index) - (one->index < other->index);
}

static bool add_parts(struct shards *shards, char *const *paths, GError **error) {
    for (size_t i = 0; paths[i]; i++)
        if (!add_part(shards, paths[i], error) ||
            !check_belongs(part_at(shards, i), part_at(shards, 0), error))
            return false;
    g_array_sort(shards->parts, by_index);
    return check_each_once(shards, error) && check_disjoint(shards, error);
}

struct shards *shards_load(char *const *paths, GError **error) {
    struct shards *shards = g_new(struct shards, 1);
    shards->parts = g_array_new(FALSE, FALSE, sizeof(struct part));
    if (!add_parts(shards, paths, error)) {
        shards_free(shards);
        return NULL;
    }
    if (part_at(shards, 0)->count == 0)
        notice("these files were not made with --shard, so a lost one cannot be noticed here");
    return shards;
}

static void move_first_case(struct results *merged, struct results *from) {
    g_autoptr(CaseResult) result = results_take(from, results_case(from, 0)->name);
    const struct case_result *known = results_find(merged, result->name);
    results_pin_origin(merged, from, result);
    merged->timer_floor_ns = MAX(merged->timer_floor_ns, from->timer_floor_ns);
    /* Every paired shard tries the base's unpartnered cases once; one of them may own the case. */
    if (!known || known->rounds->len < result->rounds->len)
        results_put(merged, g_steal_pointer(&result));
}

/* Shards took the cases in turn, so this restores their order. */
struct results *shards_merge(struct shards *shards) {
    struct results *merged = results_new_like(part_at(shards, 0)->results);
    for (size_t i = 0; i < shards->parts->len; i++) {
        const struct results *part = part_at(shards, i)->results;
        json_object_update(merged->unchanged, part->unchanged);
        json_object_update(merged->deleted, part->deleted);
        json_object_update(merged->unmeasured, part->unmeasured);
        merged->partial |= part->partial;
    }
    for (bool more = true; more;) {
        more = false;
        for (size_t i = 0; i < shards->parts->len; i++)
            if (part_at(shards, i)->results->cases->len) {
                move_first_case(merged, part_at(shards, i)->results);
                more = true;
            }
    }
    return merged;
}

static struct results *load_base(const struct part *part, GError **error) {
    g_autofree char *folder = g_path_get_dirname(part->path);
    g_autofree char *path = g_build_filename(folder, "base.json", NULL);
    struct results *base = results_load(path, error);
    if (!base)
        g_prefix_error(
            error, "--report needs the base.json that `regress` writes beside %s: ", part->path);
    return base;
}

struct results *shards_merge_bases(const struct shards *shards, GError **error) {
    g_autoptr(Results) merged = NULL;
    for (size_t i = 0; i < shards->parts->len; i++) {
        g_autoptr(Results) base = load_base(part_at(shards, i), error);
        if (!base)
            return NULL;
        if (!merged)
            merged = results_new_like(base);
        if (g_strcmp0(base->commit, merged->commit) != 0) {
            error_set(error, "%s: was judged against commit %s, but %s against %s; run all again",
                      part_at(shards, i)->path, or_unknown(base->commit), part_at(shards, 0)->path,
                      or_unknown(merged->commit));
            return NULL;
        }
        while (base->cases->len)
            move_first_case(merged, base);
    }
    return g_steal_pointer(&merged);
}
