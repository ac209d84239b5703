/* A kernel's launches by their shape, in bounded room. */
#ifndef TRACE_SHAPES_H
#define TRACE_SHAPES_H

#include "trace/recording.h"

struct usage *usage_new(void);
void usage_free(void *usage);

/* Adds the shape if it is new. Once there are too many, a new one joins its octave. */
struct shaped *usage_shaped(struct usage *usage, const struct shape *shape);

/* The mean over its shapes of their mean times. It does not depend on how often each was launched,
 * which an autotuner or a timed loop decides anew in each process. */
double usage_launch_ns(const struct usage *usage);

/* The most of any launch, for one of the numbers of a shape. */
json_int_t usage_most(const struct usage *usage, enum trace_shape number);

struct size {
    char label[128]; /* "grid=64,block=32x8", or with many shapes "grid=64..127" */
    bool is_octave;
    struct tally tally;
};
/* struct size, in the order of their first launches; octaves go from small to large. */
GArray *usage_sizes(const struct usage *usage);
/* Of their labels, in any order. */
guint32 usage_shapes_digest(const struct usage *usage);
bool size_includes(const char *label, const struct shape *shape);

#endif
