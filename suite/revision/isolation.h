/* Tells from the record of another revision's rounds whether they ran that revision's code. */
#ifndef REVISION_ISOLATION_H
#define REVISION_ISOLATION_H

#include "observe/watch.h"

struct isolation;

/* `build` is the record of its build, and must outlive the result. */
struct isolation *isolation_new(const struct watch *build, const char *commit,
                                const GPtrArray *borrowed, const char *baselines);
void isolation_free(struct isolation *isolation);

/* Fails, and names the file, if its build used the candidate's code. */
bool isolation_check_build(struct isolation *isolation, GError **error);
/* The same for its rounds so far. Also fails if their record is not whole, or if they are
 * `complete` and used nothing of their own tree. */
bool isolation_check_rounds(struct isolation *isolation, const struct watch *rounds, bool complete,
                            GError **error);

#endif
