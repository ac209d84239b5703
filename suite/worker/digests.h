/* Digests of a case's buffers, taken where they lie. */
#ifndef WORKER_DIGESTS_H
#define WORKER_DIGESTS_H

#include "worker/buffers.h"

uint64_t buffer_digest(const struct buffer *buffer);
/* Adds the results, or else the inputs, that `owner` holds to its digest. */
void buffers_add_to_digest(struct case_run *run, const struct backend *owner, bool results);
/* The digest of the results, or else the inputs, that a GPU run keeps on the host. */
uint64_t buffers_host_digest(struct case_run *run, bool results);
uint64_t buffers_inputs_digest(struct case_run *run);
/* After a timed launch. */
uint64_t buffers_results_digest(struct case_run *run);
/* A digest of the inputs and of the shapes of all but scratch buffers. The caller frees it. */
char *buffers_describe(const struct case_run *run, uint64_t inputs_digest);

#endif
