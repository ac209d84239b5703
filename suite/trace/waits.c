/* Counts waits, and those among them whose place in the program comes round again. */
#include "trace/reduction.h"

struct site {
    guint64 place; /* its process and its number there */
    struct extent *extent;
    double count;
    const struct site *in_program;
};

struct waits {
    GHashTable *sites;
};

static guint hash_site(const void *data) {
    const struct site *site = data;
    return g_int64_hash(&site->place) ^ g_direct_hash(site->extent);
}

static gboolean are_one_site(const void *left, const void *right) {
    const struct site *one = left, *other = right;
    return one->place == other->place && one->extent == other->extent;
}

struct waits *waits_new(void) {
    struct waits waits = {g_hash_table_new_full(hash_site, are_one_site, g_free, NULL)};
    return g_memdup2(&waits, sizeof waits);
}

void waits_take(struct waits *waits, const struct event *event, const GPtrArray *extents) {
    const struct site *in_program = NULL;
    for (size_t i = 0; i < extents->len; i++) {
        struct site fresh = {.place = event->process << 32 ^ event->first, extents->pdata[i]};
        fresh.extent->waits++;
        if (event->stack)
            extent_spending(fresh.extent, event->stack)->waits++;
        if (!event->first)
            continue;
        struct site *site = g_hash_table_lookup(waits->sites, &fresh);
        if (!site)
            g_hash_table_add(waits->sites, site = g_memdup2(&fresh, sizeof fresh));
        site->count++;
        site->in_program = in_program = i ? in_program : site;
    }
}

void waits_end(struct waits *waits) {
    GHashTableIter iterator;
    void *key;
    for (g_hash_table_iter_init(&iterator, waits->sites);
         g_hash_table_iter_next(&iterator, &key, NULL);) {
        const struct site *site = key;
        if (site->in_program->count >= LEAST_RECURRENCES)
            site->extent->recurring_waits += site->count;
    }
    g_hash_table_unref(waits->sites);
    g_free(waits);
}
