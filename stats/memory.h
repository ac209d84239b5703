#ifndef STATS_MEMORY_H
#define STATS_MEMORY_H

#include <stdlib.h>

/* As with GLib in the rest of the runner, running out of memory ends the program. */
static inline void *zeroed(size_t count, size_t size) {
    void *memory = calloc(count ? count : 1, size);
    if (!memory)
        abort();
    return memory;
}

#endif
