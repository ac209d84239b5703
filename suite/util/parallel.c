#include "util/parallel.h"

#include <glib.h>

enum { RANGES_PER_THREAD = 4, MOST_THREADS = 64 };

struct shared_ranges {
    kg_range_task *task;
    void *data;
    size_t count, step, next;
};

static void *take_ranges(void *data) {
    struct shared_ranges *ranges = data;
    size_t begin;
    while ((begin = __atomic_fetch_add(&ranges->next, ranges->step, __ATOMIC_RELAXED)) <
           ranges->count)
        ranges->task(ranges->data, begin, MIN(begin + ranges->step, ranges->count));
    return NULL;
}

/* Asked once: the answer is in a file, and the observer stops a worker at each that it opens. */
static size_t count_cores(void) {
    static gsize cores;
    if (g_once_init_enter(&cores))
        g_once_init_leave(&cores, MIN(g_get_num_processors(), MOST_THREADS));
    return cores;
}

void parallel_for(size_t count, size_t grain, kg_range_task *task, void *data) {
    size_t cores = count_cores();
    struct shared_ranges ranges = {task, data, count,
                                   MAX(grain, count / (cores * RANGES_PER_THREAD)), 0};
    size_t threads = MIN(cores, count / ranges.step), started = 0;
    GThread *helpers[MOST_THREADS];
    while (started + 1 < threads)
        helpers[started++] = g_thread_new("ranges", take_ranges, &ranges);
    take_ranges(&ranges);
    while (started)
        g_thread_join(helpers[--started]);
}
