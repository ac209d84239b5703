/* The judging of single cases, for comparison.c. */
#ifndef JUDGE_JUDGE_CASE_H
#define JUDGE_JUDGE_CASE_H

#include "judge/comparison.h"

struct trial {
    const struct results *base, *candidate;
    const struct rules *rules;
    enum comparison_mode mode;
    bool other_device;
    size_t family; /* the cases that are compared */
};

/* judge_case.c: gives the verdict if the case's presence, status or problem decides it, and
 * otherwise marks it compared and sets its margin. */
void judge_standing(const struct trial *trial, struct judged_case *judged);
/* judge_case.c: the verdict, status and reason of a compared case, from its finding. */
void judge_speed(const struct trial *trial, struct judged_case *judged);

/* drift.c: what the controls say of the machine. Fills the evidence's allowances. */
void drift_weigh(const struct judged_case *judged, struct evidence *evidence);
/* drift.c: the evidence's round_slowdowns, which the caller frees. */
double *drift_by_round(const struct judged_case *judged);
/* drift.c: the controls that moved, such as "SM clock 1980 -> 1755 MHz", or null. */
char *drift_describe(const struct judged_case *judged);

/* clues.c */
void clues_gather(const struct trial *trial, struct judged_case *judged);
/* clues.c: such as "driver 570.86 -> 580.65", or null if neither it nor the toolkit changed. */
char *clues_software_change(const struct trial *trial, const struct judged_case *judged);
/* clues.c: true if both sides are known to have run the same code, libraries and parameters. */
bool clues_same_software(const struct trial *trial, const struct judged_case *judged);

#endif
