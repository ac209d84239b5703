#include "trace/steps.h"

#include "trace/recording.h"
#include "trace/symbols.h"

#include <gsl/gsl_statistics.h>

enum { MOST_EVENTS = 1 << 18, LEAST_STEPS = 3, MEDIAN = 50, PERCENTILE_STRIDE = 5 };

struct piece {
    enum mark_kind kind;
    guint64 start, end, stream;
    const char *name; /* interned; of work, its symbol */
};

/* The events of a trace from the range's first kernel on. */
struct excerpt {
    const struct stepper *stepper;
    struct remarks remarks;
    GArray *pieces;
    GHashTable *launches; /* by a kernel's symbol, its places among the range's work */
    GArray *starts;       /* of that work */
    guint64 end;
};

static bool is_within(const struct event *event, const char *range) {
    for (size_t i = 0; i < event->setting->count; i++)
        if (g_str_equal(event->setting->ranges[i], range))
            return true;
    return false;
}

static void note_launch(struct excerpt *excerpt, const struct piece *piece) {
    GArray *places = g_hash_table_lookup(excerpt->launches, piece->name);
    if (!places)
        g_hash_table_insert(excerpt->launches, (char *)piece->name, places = ARRAY_NEW(guint));
    g_array_append_val(places, excerpt->starts->len);
    g_array_append_val(excerpt->starts, piece->start);
    excerpt->end = MAX(excerpt->end, piece->end);
}

static struct piece piece_of_work(const struct excerpt *excerpt, const struct event *event) {
    enum mark_kind kind = work_is_kernel(event->shape->symbol) ? MARK_KERNEL : MARK_COPY;
    return (struct piece){is_within(event, excerpt->stepper->range) ? kind : MARK_OUTSIDE,
                          event->time, event->time + event->first,
                          (guint64)event->process << 32 ^ event->second,
                          g_intern_string(event->shape->symbol)};
}

/* A wait's event is at its end. */
static struct piece piece_of_call(const struct excerpt *excerpt, const struct event *event) {
    const struct stepper *stepper = excerpt->stepper;
    enum mark_kind kind = event->kind == TRACE_WAIT ? MARK_WAIT : MARK_ALLOCATION;
    const char *place = event->stack && stepper->name_place
                            ? stepper->name_place(stepper->data, event->stack->index)
                            : NULL;
    return (struct piece){kind,
                          event->time - (kind == MARK_WAIT ? MIN(event->second, event->time) : 0),
                          event->time, 0, place ? place : mark_kind_names[kind]};
}

static void take_event(void *data, const struct event *event) {
    struct excerpt *excerpt = data;
    bool is_work = event->kind == TRACE_WORK;
    bool is_call = event->kind == TRACE_WAIT || event->kind == TRACE_ALLOCATION;
    if (excerpt->pieces->len == MOST_EVENTS ||
        !(is_work || (is_call && is_within(event, excerpt->stepper->range))))
        return;
    struct piece piece = (is_work ? piece_of_work : piece_of_call)(excerpt, event);
    if (piece.kind != MARK_KERNEL && !excerpt->pieces->len)
        return;
    g_array_append_val(excerpt->pieces, piece);
    if (piece.kind <= MARK_COPY)
        note_launch(excerpt, &piece);
}

static bool excerpt_read(struct excerpt *excerpt, const struct stepper *stepper) {
    g_autoptr(GStringChunk) texts = g_string_chunk_new(BUFSIZ);
    *excerpt = (struct excerpt){
        stepper, .pieces = ARRAY_NEW(struct piece),
        .launches = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
        .starts = ARRAY_NEW(guint64)};
    return events_read(stepper->folder, &excerpt->remarks, texts, take_event, excerpt, NULL) &&
           excerpt->starts->len;
}

static void excerpt_clear(struct excerpt *excerpt) {
    remarks_clear(&excerpt->remarks);
    g_array_unref(excerpt->pieces);
    g_array_unref(excerpt->starts);
    g_hash_table_unref(excerpt->launches);
}

/* At its usual distance, it would reach over half of the work. Start-up's kernels do not. */
static bool recurs_throughout(const struct excerpt *excerpt, const GArray *places) {
    if (array_count(places) <= LEAST_STEPS)
        return false;
    g_autofree double *distances = g_new(double, places->len);
    for (size_t i = 1; i < places->len; i++)
        distances[i - 1] = g_array_index(places, guint, i) - g_array_index(places, guint, i - 1);
    return 2 * gsl_stats_median(distances, 1, places->len - 1) * places->len >=
           excerpt->starts->len;
}

/* Among the rarest, the first. Null if there is none. */
static const char *find_anchor(const struct excerpt sides[2]) {
    const char *anchor = NULL;
    guint fewest = G_MAXUINT;
    ARRAY_FOREACH (struct piece, piece, sides[1].pieces) {
        const GArray *before = g_hash_table_lookup(sides[0].launches, piece->name);
        const GArray *after = g_hash_table_lookup(sides[1].launches, piece->name);
        if (piece->kind == MARK_KERNEL && after->len < fewest &&
            piece->start == g_array_index(sides[1].starts, guint64, *(guint *)after->data) &&
            recurs_throughout(&sides[0], before) && recurs_throughout(&sides[1], after)) {
            anchor = piece->name;
            fewest = after->len;
        }
    }
    return anchor;
}

struct window {
    guint64 start, ns;
};

static int shortest_first(const void *left, const void *right) {
    const struct window *one = left, *other = right;
    return (one->ns > other->ns) - (one->ns < other->ns);
}

static GArray *find_windows(const struct excerpt *excerpt, const char *anchor) {
    const GArray *places = g_hash_table_lookup(excerpt->launches, anchor);
    const guint64 *starts = (const guint64 *)excerpt->starts->data;
    GArray *windows = ARRAY_NEW(struct window);
    if (!places)
        g_array_append_vals(windows, &(struct window){*starts, excerpt->end - *starts}, 1);
    for (size_t i = 1; i < array_count(places); i++) {
        guint64 start = starts[g_array_index(places, guint, i - 1)];
        struct window window = {start, starts[g_array_index(places, guint, i)] - start};
        g_array_append_val(windows, window);
    }
    g_array_sort(windows, shortest_first);
    return windows;
}

static struct window window_at(const GArray *windows, int percentile) {
    return g_array_index(windows, struct window, (windows->len - 1) * percentile / 100);
}

/* A loss that comes in every tenth step does not show in the median one. */
static int choose_percentile(GArray *const windows[2], double rise_ns) {
    for (int percentile = MEDIAN; percentile < 100; percentile += PERCENTILE_STRIDE)
        if ((double)window_at(windows[1], percentile).ns -
                (double)window_at(windows[0], percentile).ns >=
            rise_ns / windows[1]->len / 2)
            return percentile;
    return MEDIAN;
}

struct drawing {
    struct step *step;
    struct window window;
    GArray *streams; /* in the order of their rows */
    guint64 ends[STEP_ROWS];
};

/* Streams beyond one more than can be shown are not told apart. */
static int row_of(struct drawing *drawing, const struct piece *piece) {
    guint row = 0;
    if (piece->kind > MARK_OUTSIDE)
        return piece->kind == MARK_IDLE ? ROW_IDLE : ROW_HOST;
    while (row < drawing->streams->len &&
           g_array_index(drawing->streams, guint64, row) != piece->stream)
        row++;
    if (row == drawing->streams->len && row <= MOST_STREAMS)
        g_array_append_val(drawing->streams, piece->stream);
    return (int)MIN(row + 1, MOST_STREAMS);
}

static void add_mark(struct drawing *drawing, const struct piece *piece, const char *name) {
    guint64 first = drawing->window.start, last = first + drawing->window.ns;
    if (piece->start >= last || (piece->end <= first && piece->start < first))
        return;
    int row = row_of(drawing, piece);
    guint64 start = MAX(MAX(piece->start, first), drawing->ends[row]);
    drawing->ends[row] = MAX(start, MIN(piece->end, last));
    double ns = (double)(drawing->ends[row] - start);
    struct mark mark = {piece->kind, row, (double)(start - first), ns,
                        1,           ns,  g_intern_string(name)};
    g_array_append_val(drawing->step->marks, mark);
}

static GHashTable *name_work(const struct excerpt *excerpt) {
    g_autoptr(GHashTable) symbols = g_hash_table_new(NULL, NULL);
    ARRAY_FOREACH (struct piece, piece, excerpt->pieces)
        if (piece->kind <= MARK_OUTSIDE)
            g_hash_table_add(symbols, (char *)piece->name);
    return symbols_name(symbols);
}

/* As in `elapsed`, a gap is the range's if the work on both its sides is. */
static void draw(struct step *step, const struct excerpt *excerpt, struct window window) {
    g_autoptr(GHashTable) names = name_work(excerpt);
    g_autoptr(GArray) streams = ARRAY_NEW(guint64);
    struct drawing drawing = {step, window, streams, {0}};
    const struct piece *latest = NULL;
    ARRAY_FOREACH (struct piece, piece, excerpt->pieces) {
        bool is_work = piece->kind <= MARK_OUTSIDE;
        if (latest && latest->end < piece->start && MAX(latest->kind, piece->kind) <= MARK_COPY)
            add_mark(&drawing, &(struct piece){MARK_IDLE, latest->end, piece->start, 0, NULL},
                     mark_kind_names[MARK_IDLE]);
        add_mark(&drawing, piece, is_work ? g_hash_table_lookup(names, piece->name) : piece->name);
        if (is_work && (!latest || piece->end >= latest->end))
            latest = piece;
    }
    step->streams = (int)streams->len;
    step->anchor = step->anchor ? g_intern_string(g_hash_table_lookup(names, step->anchor)) : NULL;
}

static void draw_both(const struct excerpt excerpts[2], double rise_ns, struct step steps[2]) {
    const char *anchor = find_anchor(excerpts);
    GArray *windows[] = {find_windows(&excerpts[0], anchor), find_windows(&excerpts[1], anchor)};
    int percentile = choose_percentile(windows, rise_ns);
    for (int side = 0; side < 2; side++) {
        struct window window = window_at(windows[side], percentile);
        steps[side] = (struct step){(double)window.ns, (int)windows[side]->len, percentile,
                                    .anchor = anchor, ARRAY_NEW(struct mark)};
        draw(&steps[side], &excerpts[side], window);
        g_array_unref(windows[side]);
    }
}

bool steps_choose(const struct stepper sides[2], double rise_ns, struct step steps[2]) {
    struct excerpt excerpts[2];
    bool has_base = excerpt_read(&excerpts[0], &sides[0]);
    bool has_both = excerpt_read(&excerpts[1], &sides[1]) && has_base;
    if (has_both)
        draw_both(excerpts, rise_ns, steps);
    excerpt_clear(&excerpts[0]);
    excerpt_clear(&excerpts[1]);
    return has_both;
}
