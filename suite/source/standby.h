/* Workers for the rounds to come, started together. Each has loaded the driver and sleeps. It makes
 * its context only in its turn, so it holds nothing on the GPU, and its round is as if it were
 * started then. */
#ifndef SOURCE_STANDBY_H
#define SOURCE_STANDBY_H

#include "source/request.h"

enum { MOST_STANDING_BY = 8 };

struct standby {
    struct resident *workers[MOST_STANDING_BY];
    int count;
};

/* Starts workers for that many rounds, unless some are left. Returns when all of them sleep. */
void standby_call(struct standby *standby, const struct request *request, int rounds);
/* One of them, or else a new worker. `standby` may be null. */
struct resident *standby_take(struct standby *standby, const struct request *request,
                              GError **error);
void standby_dismiss(struct standby *standby);

#endif
