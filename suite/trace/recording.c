#include "trace/reduction.h"
#include "trace/shapes.h"

struct reduction {
    struct recording *recording;
    GPtrArray *lists; /* of each setting's extents */
    struct timeline *timeline;
    struct waits *waits;
    struct holdings *holdings;
};

bool work_is_transfer(const char *symbol) {
    return g_str_equal(symbol, TRACE_UPLOAD) || g_str_equal(symbol, TRACE_DOWNLOAD);
}

bool work_is_kernel(const char *symbol) {
    return !work_is_transfer(symbol) && !g_str_equal(symbol, TRACE_MEMSET) &&
           !g_str_equal(symbol, TRACE_DEVICE_COPY);
}

void tally_add(struct tally *sum, const struct tally *tally) {
    sum->launches += tally->launches;
    sum->ns += tally->ns;
    sum->summed_ns += tally->summed_ns;
    sum->shared_ns += tally->shared_ns;
    sum->joined += tally->joined;
}

static void extent_free(void *extent) {
    g_clear_pointer(&((struct extent *)extent)->outers, g_ptr_array_unref);
    g_hash_table_unref(((struct extent *)extent)->usages);
    g_clear_pointer(&((struct extent *)extent)->spendings, g_hash_table_unref);
    g_free(extent);
}

struct spending *extent_spending(struct extent *extent, const struct stack *stack) {
    if (!extent->spendings)
        extent->spendings = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct spending *spending = g_hash_table_lookup(extent->spendings, stack);
    if (!spending)
        g_hash_table_insert(extent->spendings, (void *)stack,
                            spending = g_new0(struct spending, 1));
    return spending;
}

static struct extent *extent_named(struct recording *recording, const char *name) {
    struct extent *extent = g_hash_table_lookup(recording->extents, name);
    if (!extent) {
        extent = g_new0(struct extent, 1);
        extent->name = name;
        extent->usages = g_hash_table_new_full(NULL, NULL, NULL, usage_free);
        g_hash_table_insert(recording->extents, (char *)name, extent);
    }
    return extent;
}

/* A setting has its innermost ranges first. */
static void narrow_outers(GPtrArray *extents, guint index) {
    struct extent *extent = extents->pdata[index];
    g_autoptr(GPtrArray) before = extent->outers;
    extent->outers = g_ptr_array_new();
    for (guint i = index + 1; i < extents->len; i++)
        if (!before || g_ptr_array_find(before, extents->pdata[i], NULL))
            g_ptr_array_add(extent->outers, extents->pdata[i]);
}

static const GPtrArray *extents_of(struct reduction *reduction, struct setting *setting) {
    if (setting->data)
        return setting->data;
    g_ptr_array_add(reduction->lists, setting->data = g_ptr_array_new());
    for (size_t i = 0; i < setting->count; i++)
        g_ptr_array_add(setting->data, extent_named(reduction->recording, setting->ranges[i]));
    for (guint i = 1; i < setting->count; i++)
        narrow_outers(setting->data, i);
    return setting->data;
}

static void take_event(void *data, const struct event *event) {
    struct reduction *reduction = data;
    const GPtrArray *extents = extents_of(reduction, event->setting);
    if (event->kind == TRACE_WORK)
        timeline_take(reduction->timeline, event, extents);
    else if (event->kind == TRACE_WAIT)
        waits_take(reduction->waits, event, extents);
    else
        holdings_take(reduction->holdings, event, extents);
}

static void free_list(void *list) {
    g_ptr_array_unref(list);
}

struct recording *recording_read(const char *folder, GError **error) {
    g_autoptr(Recording) recording = g_rc_box_new0(struct recording);
    g_autoptr(GPtrArray) lists = g_ptr_array_new_with_free_func(free_list);
    struct reduction reduction = {recording, lists, timeline_new(), waits_new(), holdings_new()};
    recording->extents = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, extent_free);
    recording->texts = g_string_chunk_new(BUFSIZ);
    extent_named(recording, "");
    bool is_read =
        events_read(folder, &recording->remarks, recording->texts, take_event, &reduction, error);
    timeline_end(reduction.timeline);
    waits_end(reduction.waits);
    holdings_end(reduction.holdings);
    return is_read ? g_steal_pointer(&recording) : NULL;
}

struct recording *recording_share(struct recording *recording) {
    return g_rc_box_acquire(recording);
}

static void recording_clear(void *data) {
    struct recording *recording = data;
    g_hash_table_unref(recording->extents);
    remarks_clear(&recording->remarks);
    g_string_chunk_free(recording->texts);
}

void recording_free(struct recording *recording) {
    if (recording)
        g_rc_box_release_full(recording, recording_clear);
}
