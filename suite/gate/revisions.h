/* The sides of other revisions that one run has built. Each is built once, when first asked for. */
#ifndef GATE_REVISIONS_H
#define GATE_REVISIONS_H

#include "gate/gate.h"

struct revisions;

struct revisions *revisions_new(const struct request *candidate);
void revisions_free(struct revisions *revisions);

/* The side of a commit, with the candidate's parameters. It belongs to `revisions`. */
struct side *revisions_side(struct revisions *revisions, const char *commit, const char *name,
                            GError **error);

/* The same for a bisection. There a program that fails before it names a case is
 * a finding, so it has a side too. */
struct side *revisions_suspect(struct revisions *revisions, const char *commit, GError **error);

/* From now on, this runs on another thread beside each build, since nothing is timed then. */
void revisions_meanwhile(struct revisions *revisions, void (*work)(void *data), void *data);

/* Finds the code of the cases in this baseline. */
struct code_finder revisions_finder(struct revisions *revisions, const char *baseline_path);

/* For a struct harness_finder, whose data is the revisions. */
struct harnessed revisions_harnessed(void *data, const struct source *candidate,
                                     const struct source *base);

#endif
