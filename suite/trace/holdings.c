/* Follows device memory. Where a pool's pieces are known, they count in place of its spans. */
#include "trace/reduction.h"

struct span {
    size_t process;
    guint64 address, bytes;
    const GPtrArray *extents;
    const struct stack *stack;
};

/* Spans are in order of process and address, and those of one sequence never overlap. */
struct holdings {
    GSequence *spans, *pieces;
};

struct holdings *holdings_new(void) {
    struct holdings holdings = {g_sequence_new(g_free), g_sequence_new(g_free)};
    return g_memdup2(&holdings, sizeof holdings);
}

static int lowest_first(const void *left, const void *right, G_GNUC_UNUSED void *data) {
    const struct span *one = left, *other = right;
    if (one->process != other->process)
        return one->process < other->process ? -1 : 1;
    return (one->address > other->address) - (one->address < other->address);
}

static bool overlap(const struct span *one, const struct span *other) {
    return one->process == other->process && one->address < other->address + other->bytes &&
           other->address < one->address + one->bytes;
}

/* What a stack held at a peak is noted when that first changes afterwards. All is given back in the
 * end, so only a stack that held nothing at the last peak is left with an older one. */
static struct spending *change_held(struct extent *extent, const struct stack *stack,
                                    double bytes) {
    struct spending *spending = extent_spending(extent, stack);
    if (spending->peaks != extent->peaks)
        spending->peak_bytes = spending->held_bytes;
    spending->peaks = extent->peaks;
    spending->held_bytes += bytes;
    return spending;
}

/* A peak is read only just before memory is given back: by then a pool's new span has been told
 * from a plain allocation. */
static void give_back(const struct span *span, bool was_held) {
    for (size_t i = 0; i < span->extents->len; i++) {
        struct extent *extent = span->extents->pdata[i];
        if (was_held && extent->held_bytes > extent->peak_bytes) {
            extent->peak_bytes = extent->held_bytes;
            extent->peaks++;
        }
        extent->held_bytes -= (double)span->bytes;
        if (span->stack)
            change_held(extent, span->stack, -(double)span->bytes)->allocated_bytes +=
                was_held ? (double)span->bytes : 0;
    }
}

/* Returns whether there were any. */
static bool remove_within(GSequence *spans, const struct span *area, bool were_held) {
    GSequenceIter *at = g_sequence_search(spans, (void *)area, lowest_first, NULL);
    bool has_any = false;
    while (!g_sequence_iter_is_begin(at) && overlap(g_sequence_get(g_sequence_iter_prev(at)), area))
        at = g_sequence_iter_prev(at);
    for (; !g_sequence_iter_is_end(at) && overlap(g_sequence_get(at), area); has_any = true) {
        GSequenceIter *next = g_sequence_iter_next(at);
        give_back(g_sequence_get(at), were_held);
        g_sequence_remove(at);
        at = next;
    }
    return has_any;
}

static void hold(GSequence *spans, const struct span *span, bool is_new_allocation) {
    for (size_t i = 0; i < span->extents->len; i++) {
        struct extent *extent = span->extents->pdata[i];
        extent->held_bytes += (double)span->bytes;
        extent->allocations += is_new_allocation;
        extent->has_reserve |= !span->address;
        if (span->stack)
            change_held(extent, span->stack, (double)span->bytes)->allocations += is_new_allocation;
    }
    g_sequence_insert_sorted(spans, g_memdup2(span, sizeof *span), lowest_first, NULL);
}

/* CUPTI records some mappings as allocations too, so a span replaces any in its place. */
void holdings_take(struct holdings *holdings, const struct event *event, const GPtrArray *extents) {
    struct span span = {event->process, event->first, MAX(event->second, 1), extents, event->stack};
    if (event->kind == TRACE_RELEASE || event->kind == TRACE_RETURN)
        remove_within(holdings->pieces, &span, true);
    if (event->kind == TRACE_RELEASE) {
        remove_within(holdings->spans, &span, true);
    } else if (event->kind == TRACE_PIECE) {
        remove_within(holdings->spans, &span, false);
        remove_within(holdings->pieces, &span, true);
        hold(holdings->pieces, &span, false);
    } else if (event->kind != TRACE_RETURN) {
        hold(holdings->spans, &span,
             !span.address || !remove_within(holdings->spans, &span, false));
    }
}

double spending_at_peak(const struct spending *spending, const struct extent *extent) {
    return spending->peaks == extent->peaks ? spending->peak_bytes : 0;
}

void holdings_end(struct holdings *holdings) {
    g_sequence_free(holdings->spans);
    g_sequence_free(holdings->pieces);
    g_free(holdings);
}
