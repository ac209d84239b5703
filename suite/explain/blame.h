/* Lays a slower kernel's loss to source lines: by its counters, or else by its machine code. */
#ifndef EXPLAIN_BLAME_H
#define EXPLAIN_BLAME_H

#include "counters/diagnosis.h"
#include "explain/kernel_change.h"
#include "explain/line_map.h"

/* Each gives a GArray of struct source_line, the weightiest first, or null. Pairs are of the base
 * and the candidate. */
GArray *blame_by_counters(struct line_map *map, const GArray *const listings[2],
                          const struct counted_launch *const launches[2], const GArray *causes);
GArray *blame_by_code(struct line_map *map, const GArray *const listings[2],
                      const struct kernel_change *change);

#endif
