/* Which of a side's cases are a shard's. */
#ifndef GATE_SHARDING_H
#define GATE_SHARDING_H

#include "gate/side.h"

/* Those of the selected entries. It notes the others in the side, and the shard in its results. */
json_t *sharding_take(struct side *side, const struct request *request, const json_t *selected);

#endif
