/* Disassembles changed kernels with the toolkit's nvdisasm, several at once. */
#ifndef EXPLAIN_ASSEMBLY_H
#define EXPLAIN_ASSEMBLY_H

#include "trace/cubins.h"
#include "util/ownership.h"

struct assembly;

struct assembly *assembly_new(void);
void assembly_free(struct assembly *assembly);
/* For one of a profile's kernels, with its code before and after. It borrows all three. */
void assembly_ask(struct assembly *assembly, json_t *entry, const struct kernel_code *codes[2]);
/* Gives each entry its "instructions", and with a report's folder its "diff". */
void assembly_make(struct assembly *assembly, const char *folder);
/* Then a code's instructions (explain/listing.h), or null. */
const GArray *assembly_listing(const struct assembly *assembly, const struct kernel_code *code);

/* The path in the report's folder of the diff that a clue ends in, or null. */
const char *assembly_diff_named(const char *clue);

/* An earlier run's, in a report's folder. */
void assembly_claim_diffs(struct claims *claims, const char *folder);

#endif
