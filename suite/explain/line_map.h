/* From the places that a side's machine code names to lines of the candidate's tree. */
#ifndef EXPLAIN_LINE_MAP_H
#define EXPLAIN_LINE_MAP_H

#include "explain/listing.h"

struct line_map;

/* The real paths of the base's tree and the candidate's, and a folder to write in. All borrowed. */
struct line_map *line_map_new(const char *const roots[2], const char *scratch);
void line_map_free(struct line_map *map);

/* For each instruction of a side's listing, the innermost line that is the project's own, from the
 * root; its file is null if there is none. A base's line goes to the one that took its place. The
 * caller frees them. */
struct source_place *line_map_place(struct line_map *map, int side, const GArray *listed);

/* Whether one of those lines differs from the base's. */
bool line_map_is_edited(struct line_map *map, struct source_place place);
/* Where a line of the base is now; or if it was edited, the one that took its place. */
int line_map_follow(struct line_map *map, struct source_place place, bool *is_edited);
/* How many of an interned file's new or edited lines match. Sets `number` to the last of them. */
int line_map_find_added(struct line_map *map, const char *file, const char *pattern, int *number);

#endif
