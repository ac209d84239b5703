/* The buffers that a case declared, and their copies on the host. */
#ifndef WORKER_BUFFERS_H
#define WORKER_BUFFERS_H

#include "worker/case_run.h"

/* Two, so that an element left unwritten cannot look right under both. */
enum { POISON_FIRST = 0xA5, POISON_SECOND = 0x5A };

extern const char *const type_names[];
size_t type_size(enum kg_type type);

static inline struct buffer *buffer_at(const struct case_run *run, size_t index) {
    return g_ptr_array_index(run->buffers, index);
}

static inline bool buffer_is_compared(const struct buffer *buffer) {
    return buffer->spec.role == KG_OUTPUT || buffer->spec.role == KG_INOUT;
}

static inline bool buffer_is_result(const struct buffer *buffer) {
    return buffer_is_compared(buffer) || buffer->spec.role == KG_OBSERVED;
}

/* The one that allocates such memory, and can reach it. */
static inline const struct backend *backend_of_memory(const struct case_run *run,
                                                      enum kg_memory memory) {
    return memory == KG_PAGEABLE ? &cpu_backend : run->backend;
}

void buffer_declare(struct case_run *run, struct kg_buffer spec);
struct buffer *buffer_find(struct case_run *run, const char *name);
/* Skips the case if the device cannot hold this much more. */
void buffers_reserve(struct case_run *run, double bytes);
/* The host copy of what setup filled it with. */
void *buffer_initial(struct case_run *run, struct buffer *buffer);
/* The copy that this view shows. */
void *buffer_view(struct case_run *run, struct buffer *buffer, enum view view);
void buffer_fill_random(struct case_run *run, struct buffer *buffer, double low, double high,
                        bool is_normal);
void buffer_fill_repeat(struct case_run *run, struct buffer *buffer, const void *pattern,
                        size_t bytes);
/* Makes a host copy look as it would if no launch had written to it. */
void buffer_unwrite(struct case_run *run, struct buffer *buffer, void *copy, uint8_t poison);

/* After setup: allocates on the device and fills. */
void buffers_place(struct case_run *run);
void buffers_restore(struct case_run *run);
void buffers_poison(struct case_run *run);
/* Before a timed launch. */
void buffers_poison_results(struct case_run *run);
/* Gives a randomly filled buffer other values of the same distribution. */
void buffer_reseed(struct buffer *buffer);
/* For the reference to run again. */
void buffers_forget_expected(struct case_run *run);
void buffers_download(struct case_run *run);
/* The first buffer with a write just past its end, or null. */
const struct buffer *buffers_find_overrun(struct case_run *run);
void buffers_free(struct case_run *run);

#endif
