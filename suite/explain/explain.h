/* After the verdicts: traces slower cases once more on both sides, keeps what it finds as their
 * `profile`, and renews their clues (docs/results.md). It changes no verdict, and whatever goes
 * wrong in it is only a notice. */
#ifndef EXPLAIN_EXPLAIN_H
#define EXPLAIN_EXPLAIN_H

#include "gate/gate.h"

/* For the cases whose speed fails the run. Diffs of their assembly go into the report's folder. */
void explain_failures(const struct gate *gate, const struct comparison *comparison,
                      const char *folder);

/* For one of the comparison's cases, without diffs. */
void explain_one(const struct gate *gate, const struct comparison *comparison,
                 struct judged_case *judged);

#endif
