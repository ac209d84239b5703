/* Takes the rounds that the gate has asked for, in alternation and within the budget. */
#ifndef GATE_SCHEDULE_H
#define GATE_SCHEDULE_H

#include "gate/gate.h"

/* One of the candidate's cases. */
struct entrant {
    const char *name;
    struct side *partner;     /* measured in alternation with it, or null */
    const char *partner_name; /* before any rename */
    double allowance_s;       /* its wanted rounds lapse once this much is spent; may be infinite */
    bool rests;
    bool is_cleared;      /* by its first round; see gate/clearing.h */
    unsigned rounds_seen; /* at its last look */
};

struct schedule {
    const struct gate *gate;
    GHashTable *entrants; /* by name */
    GPtrArray *sides;     /* the candidate first */
    GRand *random;
    double spent_s;      /* on passes that no case was owed, and up to */
    double chargeable_s; /* this much more on those that one was */
};

struct schedule *schedule_new(const struct gate *gate);
void schedule_free(struct schedule *schedule);

/* Null for a name that the candidate does not measure. */
struct entrant *schedule_entrant(const struct schedule *schedule, const char *name);
void schedule_partner(struct schedule *schedule, struct entrant *entrant, struct side *partner,
                      const char *partner_name);

/* Asks for the case and its partner to have this many rounds in all. */
void schedule_want(struct schedule *schedule, struct entrant *entrant, int rounds,
                   double allowance_s);

/* Passes start at least `spacing_s` apart. */
bool schedule_measure(struct schedule *schedule, double spacing_s, GError **error);

typedef struct schedule Schedule;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Schedule, schedule_free)

#endif
