/* Estimates the idle time that a program would have had if it had been warm from the start. Gaps
 * are grouped by the work before and after them, and a group that recurs counts its usual gap each
 * time. */
#include "trace/reduction.h"

/* A gap so many times longer than any that recurs is a checkpoint, a compilation or a stall. */
enum { ONE_OFF_FACTOR = 20 };

struct group {
    struct gap_place place;
    const struct stack *likeliest; /* the last that was taken between the same work */
    size_t novelties;
    double count, warm_count, warm_ns;
    double longest_ns[LEAST_RECURRENCES]; /* of the warm ones, longest first */
};

struct gaps {
    GHashTable *groups;
};

static guint hash_place(const void *data) {
    const struct gap_place *place = data;
    return (g_direct_hash(place->extent) * 31 + g_direct_hash(place->before)) * 31 +
           g_direct_hash(place->after) + g_direct_hash(place->stack);
}

static gboolean are_one_place(const void *one, const void *other) {
    return memcmp(one, other, sizeof(struct gap_place)) == 0;
}

struct gaps *gaps_new(void) {
    struct gaps gaps = {g_hash_table_new_full(hash_place, are_one_place, g_free, NULL)};
    return g_memdup2(&gaps, sizeof gaps);
}

static void add_warm(struct group *group, double ns) {
    group->warm_count++;
    group->warm_ns += ns;
    for (int i = 0; i < LEAST_RECURRENCES; i++) {
        double shorter_ns = MIN(ns, group->longest_ns[i]);
        group->longest_ns[i] = MAX(ns, group->longest_ns[i]);
        ns = shorter_ns;
    }
}

static struct group *group_at(struct gaps *gaps, struct gap_place place) {
    struct group fresh = {.place = place}, *group = g_hash_table_lookup(gaps->groups, &fresh);
    if (!group)
        g_hash_table_add(gaps->groups, group = g_memdup2(&fresh, sizeof fresh));
    return group;
}

/* A gap is warm if the program has done nothing new since the last of its group. */
void gaps_add(struct gaps *gaps, struct gap_place place, size_t novelties, double ns) {
    struct group *group = group_at(gaps, place);
    if (place.stack)
        group_at(gaps, (struct gap_place){place.extent, place.before, place.after, NULL})
            ->likeliest = place.stack;
    if (group->count++ && group->novelties == novelties)
        add_warm(group, ns);
    group->novelties = novelties;
}

static double usual_ns(const struct group *group) {
    double ns = group->warm_ns, count = group->warm_count;
    double limit_ns = ONE_OFF_FACTOR * group->longest_ns[(int)MIN(count, LEAST_RECURRENCES) - 1];
    for (int i = 0; group->longest_ns[i] > limit_ns; i++, count--)
        ns -= group->longest_ns[i];
    return ns / count;
}

static void add_idle(const struct group *group, double ns) {
    struct extent *extent = group->place.extent;
    extent->idle_ns += ns;
    if (group->place.stack)
        extent_spending(extent, group->place.stack)->idle_ns += ns;
    else if (group->likeliest)
        extent_spending(extent, group->likeliest)->guessed_ns += ns;
}

void gaps_end(struct gaps *gaps) {
    GHashTableIter iterator;
    void *key;
    for (g_hash_table_iter_init(&iterator, gaps->groups);
         g_hash_table_iter_next(&iterator, &key, NULL);) {
        const struct group *group = key;
        if (group->count >= LEAST_RECURRENCES && group->warm_count)
            add_idle(group, group->count * usual_ns(group));
    }
    g_hash_table_unref(gaps->groups);
    g_free(gaps);
}
