/* Sweeps over the starts and ends of all work. A group's time runs while any of it does. */
#include "trace/reduction.h"
#include "trace/shapes.h"

enum { TALLIES_AN_EXTENT = 4 };

struct launch {
    guint64 start, end;
    bool is_running, is_joined, is_starting_up;
    const char *symbol;
    const struct stack *stack;
    const GPtrArray *extents;
    size_t count;
    struct tally *tallies[];
};

struct process {
    GHashTable *stream_ends, *symbols;
    bool has_launched_kernel;
};

struct timeline {
    GSequence *edges; /* struct launch, by when each next starts or ends */
    GHashTable *processes;
    guint64 now, load; /* the second is all work's time so far, with overlap counted in full */
    size_t running, novelties;
    const char *last_symbol; /* of the work that ended last */
    const GPtrArray *last_extents;
    struct gaps *gaps;
};

static void process_free(void *data) {
    struct process *process = data;
    g_hash_table_unref(process->stream_ends);
    g_hash_table_unref(process->symbols);
    g_free(process);
}

struct timeline *timeline_new(void) {
    struct timeline timeline = {g_sequence_new(NULL),
                                g_hash_table_new_full(NULL, NULL, NULL, process_free),
                                .gaps = gaps_new()};
    return g_memdup2(&timeline, sizeof timeline);
}

static void *as_pointer(guint64 number) {
    return GSIZE_TO_POINTER(number); // NOLINT(performance-no-int-to-ptr)
}

static struct process *process_of(struct timeline *timeline, const struct event *event) {
    struct process *process = g_hash_table_lookup(timeline->processes, as_pointer(event->process));
    if (!process) {
        struct process fresh = {g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL), false};
        g_hash_table_insert(timeline->processes, as_pointer(event->process),
                            process = g_memdup2(&fresh, sizeof fresh));
    }
    return process;
}

static guint64 edge_of(const struct launch *launch) {
    return launch->is_running ? launch->end : launch->start;
}

static int next_first(const void *left, const void *right, G_GNUC_UNUSED void *data) {
    return (edge_of(left) > edge_of(right)) - (edge_of(left) < edge_of(right));
}

/* A gap is within a range if the work on both sides is. */
static void note_gap(struct timeline *timeline, const struct launch *next) {
    for (size_t i = 0; i < next->extents->len; i++)
        if (g_ptr_array_find((GPtrArray *)timeline->last_extents, next->extents->pdata[i], NULL))
            gaps_add(timeline->gaps,
                     (struct gap_place){next->extents->pdata[i], timeline->last_symbol,
                                        next->symbol, next->stack},
                     timeline->novelties, (double)(next->start - timeline->now));
}

static void start(struct timeline *timeline, struct launch *launch) {
    for (size_t i = 0; i < launch->count; i++) {
        struct tally *tally = launch->tallies[i];
        tally->launches++;
        tally->joined += launch->is_joined;
        tally->summed_ns += (double)(launch->end - launch->start);
        tally->shared_ns -= (double)(launch->end - launch->start);
        if (tally->running++ == 0) {
            tally->since = timeline->now;
            tally->load_since = timeline->load;
        }
    }
    timeline->running++;
    launch->is_running = true;
}

static void finish(struct timeline *timeline, const struct launch *launch) {
    for (size_t i = 0; i < launch->count; i++) {
        struct tally *tally = launch->tallies[i];
        if (--tally->running == 0) {
            tally->ns += (double)(timeline->now - tally->since);
            tally->shared_ns += (double)(timeline->load - tally->load_since);
        }
    }
    timeline->running--;
    timeline->last_symbol = launch->symbol;
    timeline->last_extents = launch->extents;
}

static void pass_edges(struct timeline *timeline, guint64 until) {
    while (!g_sequence_is_empty(timeline->edges)) {
        GSequenceIter *first = g_sequence_get_begin_iter(timeline->edges);
        struct launch *launch = g_sequence_get(first);
        if (edge_of(launch) > until)
            return;
        if (timeline->running == 0 && !launch->is_starting_up)
            note_gap(timeline, launch);
        timeline->load += timeline->running * (edge_of(launch) - timeline->now);
        timeline->now = edge_of(launch);
        if (launch->is_running) {
            finish(timeline, launch);
            g_sequence_remove(first);
            g_free(launch);
        } else {
            start(timeline, launch);
            g_sequence_sort_changed(first, next_first, NULL);
        }
    }
}

/* Under programmatic dependent launch, a kernel starts early and waits for the one before it. */
static void clip_to_stream(struct process *process, void *stream, struct launch *launch) {
    guint64 end = GPOINTER_TO_SIZE(g_hash_table_lookup(process->stream_ends, stream));
    if (launch->start < end && end <= launch->end) {
        launch->start = end;
        launch->is_joined = true;
    }
    g_hash_table_insert(process->stream_ends, stream, as_pointer(MAX(end, launch->end)));
}

static void add_tallies(struct launch *launch, struct extent *extent, const struct event *event) {
    const struct shape *shape = event->shape;
    struct usage *usage = g_hash_table_lookup(extent->usages, shape->symbol);
    if (!usage)
        g_hash_table_insert(extent->usages, (char *)shape->symbol, usage = usage_new());
    usage->is_of_several_processes |= usage->shapes->len && usage->process != event->process;
    usage->process = event->process;
    launch->tallies[launch->count++] = &extent->busy;
    launch->tallies[launch->count++] = &usage->tally;
    launch->tallies[launch->count++] = &usage_shaped(usage, shape)->tally;
    if (!work_is_transfer(shape->symbol))
        launch->tallies[launch->count++] = &extent->device;
    extent->copied_bytes += (double)shape->numbers[SHAPE_COPIED_BYTES];
}

void timeline_take(struct timeline *timeline, const struct event *event, const GPtrArray *extents) {
    struct launch *launch =
        g_malloc(sizeof *launch + extents->len * sizeof(struct tally *) * TALLIES_AN_EXTENT);
    struct process *process = process_of(timeline, event);
    *launch = (struct launch){event->time,
                              event->time + event->first,
                              .is_joined = event->shape->numbers[SHAPE_IN_GRAPH],
                              .is_starting_up = !process->has_launched_kernel,
                              .symbol = event->shape->symbol,
                              .stack = event->stack,
                              .extents = extents};
    pass_edges(timeline, event->time);
    timeline->novelties += g_hash_table_add(process->symbols, (char *)launch->symbol);
    process->has_launched_kernel = process->has_launched_kernel || work_is_kernel(launch->symbol);
    clip_to_stream(process, as_pointer(event->second), launch);
    for (size_t i = 0; i < extents->len; i++)
        add_tallies(launch, extents->pdata[i], event);
    g_sequence_insert_sorted(timeline->edges, launch, next_first, NULL);
    pass_edges(timeline, event->time);
}

void timeline_end(struct timeline *timeline) {
    pass_edges(timeline, G_MAXUINT64);
    gaps_end(timeline->gaps);
    g_sequence_free(timeline->edges);
    g_hash_table_unref(timeline->processes);
    g_free(timeline);
}
