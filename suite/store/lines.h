/* The lines of a project's source that a case's finding is laid to: a GArray of struct source_line,
 * the weightiest first. They decide nothing. */
#ifndef STORE_LINES_H
#define STORE_LINES_H

#include "measure/measure.h"
#include "util/array.h"
#include "util/error.h"

/* All its strings are interned. */
struct source_line {
    const char *file; /* in the candidate's tree, relative to the project */
    int number;
    const char *code;   /* the line itself; may be null */
    const char *within; /* the kernel or function; may be null */
    const char *cause;  /* such as "shared-memory bank conflicts" */
    bool is_measured;   /* else it is a guess */

    double before, after; /* what it cost; both 0 if nothing was counted */
    enum unit unit;
    const char *counted;  /* what a UNIT_COUNT counts, such as "waits"; may be null */
    enum measure measure; /* the one whose rise it explains, */
    double share;         /* and how much of that rise; 0 if it is not known */

    const char *stands_for; /* the digest of the base's case; null if it holds against any */
};

/* Appends a copy, whose strings may be any bytes and need not be interned yet. */
void lines_add(GArray **lines, struct source_line line);

/* Leaves out what has no file, number or cause. Each gives null for no lines. */
GArray *lines_from_json(const json_t *list);
json_t *lines_to_json(const GArray *lines);

#endif
