/* A case's outputs once they are on the host: comparing them, and writing them out. */
#ifndef WORKER_OUTPUTS_H
#define WORKER_OUTPUTS_H

#include "worker/buffers.h"

/* compare.c. Each returns null if all is well, or else a message for the caller to free. */
bool element_is_right(const struct buffer *buffer, size_t index);
char *buffer_compare(const struct buffer *buffer);
/* Compares every output, then calls the verify hook. */
char *outputs_judge(struct case_run *run);
/* Damages each output in turn, and complains of any damage that passes. */
char *outputs_prove_check(struct case_run *run);

/* dump.c */
void outputs_dump(struct case_run *run);
/* Writes expected, actual and difference of each picture. Returns their folder, or null. */
char *outputs_write_differences(struct case_run *run);

#endif
