/* One step of a traced program: what the host and each stream did, and when the device was idle. */
#ifndef STORE_STEP_H
#define STORE_STEP_H

#include "util/array.h"
#include "util/error.h"

enum mark_kind {
    MARK_KERNEL,
    MARK_COPY,    /* or a memset */
    MARK_OUTSIDE, /* work that is not the case's */
    MARK_WAIT,
    MARK_ALLOCATION,
    MARK_IDLE,
    MARK_KINDS
};
extern const char *const mark_kind_names[MARK_KINDS];

/* Streams are the rows from 1. If there are too many, the last has all the rest. */
enum { MOST_STREAMS = 8, ROW_HOST = 0, ROW_IDLE = MOST_STREAMS + 1, STEP_ROWS };

struct mark {
    enum mark_kind kind;
    int row;
    double start_ns, ns;
    int count;        /* over 1 if it stands for several, */
    double busy_ns;   /* which then may not fill it */
    const char *name; /* interned; of the longest of them */
};

struct step {
    double ns;
    int among;          /* how many steps it was chosen from; 1 if it is the whole case */
    int percentile;     /* of its length among theirs */
    int streams;        /* may be over MOST_STREAMS */
    const char *anchor; /* interned: the kernel with which each starts, or null */
    GArray *marks;      /* struct mark. Those of one row are in order, and do not overlap */
};

/* Joins the neighbours in each row that fit into such a span together. */
void step_join(struct step *step, double span_ns);
/* The same, with the least span that leaves at most so many marks. */
void step_coarsen(struct step *step, size_t most);
/* Such as "stream 2". The caller frees it. */
char *step_row_name(const struct step *step, int row);

json_t *step_to_json(const struct step *step);
/* False if it is no step. Marks that make no sense are left out. */
bool step_from_json(struct step *step, const json_t *object);
void step_clear(struct step *step);

#endif
