/* A finding's source lines: into the candidate's results, out of them, and into words. */
#ifndef EXPLAIN_LINES_H
#define EXPLAIN_LINES_H

#include "judge/comparison.h"

/* Keeps a line of a compared case, after those that it has. `root` is the candidate's tree, in
 * which the line's code is looked up. */
void lines_keep(const struct comparison *comparison, const struct judged_case *judged,
                const char *root, struct source_line line);

/* Its text, or null. The caller frees it. */
char *lines_read_code(const char *root, const struct source_line *line);

/* Gives the case those of its results' lines that stand for its base: the measured ones first. */
void lines_gather(struct judged_case *judged);

/* Whether a clue is the one that gives the case's first line. */
bool lines_lead_with(const struct judged_case *judged, const char *clue);

/* Such as "235 M" or "1.792 GiB". The caller frees each of these. */
char *line_amount(enum unit unit, double value);
/* Such as "bank conflicts, 0 -> 235 M wavefronts; 85% of the added time". */
char *line_verdict(const struct source_line *line);
/* The same, after "tiles.cu:12: ". */
char *line_describe(const struct source_line *line);

#endif
