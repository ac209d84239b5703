/* For a loss in elapsed time, waits or memory: traces both sides once more with stacks, and keeps
 * the call sites that grew as the case's lines. The rest goes into its `host`: the sites that have
 * no lines, and one step of each side. */
#ifndef EXPLAIN_HOST_H
#define EXPLAIN_HOST_H

#include "explain/sites.h"
#include "gate/gate.h"

void host_explain(const struct gate *gate, const struct comparison *comparison,
                  const GPtrArray *cases);

/* The case's `host`, or null if it has none against this base. */
const json_t *host_facts(const struct judged_case *judged);
void host_add_clues(struct judged_case *judged);

/* host_lines.c */
struct inquiry {
    const struct comparison *comparison;
    const struct judged_case *judged;
    struct spender sides[2];
    const char *root, *commit; /* the candidate's tree; and the base's, which may be null */
    struct line_map *map;
    bool lacks_stacks, hides_memory_use;
    bool is_stretched; /* by the stacks of a pool's pieces */
    json_t *unplaced;  /* gains a sentence for each site without a line */
    size_t named;
};
void host_name_sites(struct inquiry *inquiry);
/* Surely, or so nearly that it cannot pass. */
bool host_loses(const struct judged_case *judged, enum measure measure);
double host_rise(const struct judged_case *judged, enum measure measure);

#endif
