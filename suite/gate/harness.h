/* A trace cannot tell a longer benchmark from a slower library; the repository can. Where a case
 * loses or gains and its harness changed, it is paired again, with that on the base's code. */
#ifndef GATE_HARNESS_H
#define GATE_HARNESS_H

#include "gate/schedule.h"

/* Gives such cases that partner, and forgets their rounds. Returns their names. */
GPtrArray *harness_pair_again(struct schedule *schedule);

/* Gives one case that partner, in place of `entry`, which may be null. A test that has the
 * partner's fingerprint is cleared. */
void harness_adopt(struct schedule *schedule, struct entrant *entrant,
                   const struct case_result *entry, struct harnessed harnessed);

bool harness_is_new_test(const struct judged_case *judged);

#endif
