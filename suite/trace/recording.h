/* The timeline of one round, reduced to measures (docs/method.md). */
#ifndef TRACE_RECORDING_H
#define TRACE_RECORDING_H

#include "trace/events.h"

/* A group of launches. */
struct tally {
    double launches;
    double ns;        /* for which any of them ran */
    double summed_ns; /* with their overlap counted in full */
    double shared_ns; /* the time of other work that ran meanwhile */
    double joined;    /* launches that a graph or an early start joined to the one before */
    /* For trace/timeline.c. */
    size_t running;
    guint64 since, load_since;
};

void tally_add(struct tally *sum, const struct tally *tally);

struct shaped {
    struct shape shape;
    bool is_octave; /* it stands for all sizes from its grid's or copy's to under twice that */
    double earlier; /* the kernel's launches before its first */
    struct tally tally;
};

/* One kernel's launches within one range. */
struct usage {
    struct tally tally;
    GPtrArray *shapes; /* struct shaped, by their first launch */
    size_t process;    /* of the last launch */
    bool is_of_several_processes;
};

/* What the calls from one stack spent within one range. */
struct spending {
    double waits, allocations, allocated_bytes;
    double idle_ns, guessed_ns; /* before their work; the second, before like work with no stack */
    /* For trace/holdings.c. */
    double held_bytes, peak_bytes;
    size_t peaks;
};

/* All that happened within the ranges of one name. */
struct extent {
    const char *name;
    GPtrArray *outers;         /* the ranges that it always lay within, innermost first */
    GHashTable *usages;        /* struct usage, by symbol */
    struct tally device, busy; /* without and with the copies to and from the host */
    double idle_ns;            /* the gaps that recur */
    double waits, recurring_waits, allocations, copied_bytes;
    double held_bytes, peak_bytes; /* of what was allocated within it */
    bool has_reserve;              /* some of that memory is more than was asked for */
    size_t peaks;                  /* how often the peak rose */
    GHashTable *spendings;         /* struct spending, by stack; null if there is none */
};

/* The bytes that those calls held at the range's peak. */
double spending_at_peak(const struct spending *spending, const struct extent *extent);

struct recording {
    GHashTable *extents; /* by name, which is empty for the whole program */
    struct remarks remarks;
    GStringChunk *texts;
};

struct recording *recording_read(const char *folder, GError **error);
/* One more owner, who frees it too. */
struct recording *recording_share(struct recording *recording);
void recording_free(struct recording *recording);

/* A copy to or from the host, which the host bounds. */
bool work_is_transfer(const char *symbol);
bool work_is_kernel(const char *symbol);

typedef struct recording Recording;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recording, recording_free)

#endif
