/* Which of a traced program's kernels are due for the sanitizers, and whose code they replace. */
#ifndef GATE_SCREENING_CHANGES_H
#define GATE_SCREENING_CHANGES_H

#include "gate/gate.h"
#include "trace/uses.h"

/* Copies of the source's uses, with their cases' whole names. A use is due if it is of the
 * project's own kernel, in a case that this run has passed, and either `sanitize` is `all` or the
 * base ran no such machine code. Adds the symbols of that last sort to `changed`. */
GArray *changes_find(const struct gate *gate, const struct source *source, GHashTable *changed);

/* For one of those: the candidate's case of its test or program, and that of its kernel there.
 * Where one is lacking, the other stands for it. */
struct case_result *changes_whole_case(const struct gate *gate, const struct kernel_use *use);
struct case_result *changes_kernel_case(const struct gate *gate, const struct kernel_use *use);

struct former {
    const struct source *source; /* null if there is none, or it cannot be had */
    bool has_our_tests;          /* it is the base's code under the candidate's harness */
};
/* Opens the base's code if need be. An error says why it cannot be had. */
struct former changes_find_former(const struct gate *gate, const struct source *source,
                                  const struct kernel_use *use, GError **error);

#endif
