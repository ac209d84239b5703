/* A case's outputs once they are on the host: comparing them, and writing them out. */
#ifndef WORKER_OUTPUTS_H
#define WORKER_OUTPUTS_H

#include "worker/buffers.h"

/* Those that judge return null if all is well, or else a message for the caller to free. */

/* reference.c: runs the reference, unless it has run. One on the GPU overwrites the live outputs.
 */
void outputs_expect(struct case_run *run);
bool uses_gpu_reference(const struct case_run *run);

/* compare.c */
char *buffer_compare(struct buffer *buffer);
char *outputs_compare(struct case_run *run);
/* Compares every output, then calls the verify hook. */
char *outputs_judge(struct case_run *run);

/* proving.c: damages each output in turn, and complains of any damage that passes. */
char *outputs_prove_check(struct case_run *run);

/* kept_result.c: launches once on other inputs, and leaves those in place. */
char *outputs_find_kept(struct case_run *run, const struct sample_request *request);

/* accuracy.c: the "outputs" of a case that has just passed a check (docs/reference.md). */
GArray *outputs_describe(const struct case_run *run);

/* dump.c */
void outputs_dump(struct case_run *run);
/* Writes expected, actual and difference of each picture. Returns their folder, or null. */
char *outputs_write_differences(struct case_run *run);

#endif
