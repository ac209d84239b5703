/* Aligned columns for a terminal. Cells are shown as text, whatever they hold. */
#ifndef REPORT_GRID_H
#define REPORT_GRID_H

#include "util/error.h"

enum colour { COLOUR_NONE, COLOUR_RED = 31, COLOUR_GREEN = 32, COLOUR_YELLOW = 33 };

struct grid;

/* Titles are separated by |, and one that starts with > is aligned to the right. */
struct grid *grid_new(const char *titles);
/* These fill the cells from left to right. The first takes the text, which may be null. */
void grid_take(struct grid *grid, char *text);
void grid_add(struct grid *grid, const char *text, enum colour colour);
/* Leaves out the columns that are empty, and frees the grid. */
void grid_finish(struct grid *grid, GString *output);

/* A line of its own, with control characters escaped. */
G_GNUC_PRINTF(2, 3) void append_line(GString *output, const char *format, ...);

#endif
