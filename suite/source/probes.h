/* Runs cases under compute-sanitizer. Each has a process for each tool, so that a finding belongs
 * to one case, and a fault that ends its CUDA context hides no other's. */
#ifndef SOURCE_PROBES_H
#define SOURCE_PROBES_H

#include "sanitize/log.h"
#include "source/source.h"

enum sanitizer_tool { TOOL_MEMCHECK, TOOL_RACECHECK, TOOLS };
extern const char *const sanitizer_tool_names[TOOLS];

struct probe {
    const struct source *source;
    const json_t *listed; /* the case, from that source's listing */
    enum sanitizer_tool tool;
    bool is_known_wrong;      /* so a wrong output under the tool would be no news */
    struct sanitizer_log log; /* the outcome; a tool that did not run leaves a doubt */
};

/* The path of compute-sanitizer, or null. */
char *probes_find_program(void);

/* Gives each struct probe its log, by one launch at the small size. They run several at a time, and
 * end within `sanitize_budget` for each workload among them. */
void probes_run(const GPtrArray *probes);

#endif
