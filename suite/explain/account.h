/* A comparison with its words: each case's reason and clues, the notes and the summary. */
#ifndef EXPLAIN_ACCOUNT_H
#define EXPLAIN_ACCOUNT_H

#include "judge/comparison.h"

struct comparison *comparison_new(const struct results *base, const struct results *candidate,
                                  const struct rules *rules);
/* For a run that could not be judged at all. */
struct comparison *comparison_from_error(const char *message);

/* The parts of that. */
/* findings.c: says which cases only repeat another's loss. It may begin that one's reason. */
void findings_group(const struct comparison *comparison);
/* reasons.c: a case's reason and excuse. */
void reasons_give(const struct comparison *comparison, struct judged_case *judged);
/* clues.c: what else changed, in place of any earlier clues. */
void clues_gather(const struct comparison *comparison, struct judged_case *judged);
/* clues.c: whether its loss is one that a closer look at its kernels could explain. */
bool clues_concern_kernels(const struct judged_case *judged);
/* clues.c: the controls that surely moved, such as "SM clock 1980 -> 1755 MHz", or null. */
char *clues_describe_drift(const struct case_result *base, const struct case_result *candidate);
/* accuracy.c: notes outputs that differ from the base's, and lists weaker checks as gate edits. */
void accuracy_review(struct comparison *comparison);
/* clues.c: the names of kernels and cases that its clues may hold. They are borrowed. */
GPtrArray *clues_names(const struct judged_case *judged);
/* remarks.c: the warnings and the notes that decide nothing; and the last line. */
void remarks_add(struct comparison *comparison, const struct rules *rules);
char *remarks_summarise(const struct comparison *comparison);

#endif
