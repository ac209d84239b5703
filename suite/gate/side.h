/* The sources at one revision, with the cases chosen from them and the rounds that they have had.
 */
#ifndef GATE_SIDE_H
#define GATE_SIDE_H

#include "source/source.h"

struct side {
    GPtrArray *sources;
    struct results *results;   /* the first source's; holds a case from its first round on */
    json_t *listed;            /* by all sources, chosen or not */
    GHashTable *listed_by_kin; /* see store/kin.h */
    GHashTable *sources_by_case;
    const char *failure; /* of the first source that failed as it named its cases, or null */
    GPtrArray *tracks;   /* one for each chosen case */
    GHashTable *tracks_by_name;
    GHashTable *other_shards; /* the names that are left to them */
    int passes;
};

/* Opens all that the request covers, and chooses the cases that it asks for. */
struct side *side_open(const struct request *whole, GError **error);

/* For another revision, whose sources come one by one, and whose cases are all chosen. */
struct side *side_new(void);
/* Takes the source. */
bool side_add(struct side *side, struct source *source, GError **error);
void side_choose_all(struct side *side);
void side_free(struct side *side);

const char *side_case_name(const struct side *side, size_t index);
/* The source that listed the case, or null. */
struct source *side_source(const struct side *side, const char *name);
/* Its entry in the source's listing, or null if the side lacks the case. */
json_t *side_listed(const struct side *side, const char *name);
/* Those of the entries that the source listed. */
json_t *side_share_of(const struct side *side, const struct source *source, const json_t *entries);
/* As in struct request, for the cases that it has not left out. */
const char *side_needed_modules(const struct side *side);
/* Null if the side lacks the case, or its source cannot tell. */
const char *side_fingerprint(const struct side *side, const char *name);
/* False too while it lacks the files that only a round shows. These two complete it: from what the
 * case used elsewhere, if that is known, or by a round of these entries that is not kept. */
bool side_knows_fingerprint(const struct side *side, const char *name);
void side_foresee(struct side *side, const char *name, const json_t *used);
bool side_learn(const struct side *side, const json_t *entries, GError **error);

/* Spares the source what it learnt when it measured this stored case, if that had the same code.
 * The case rests if that one did. */
void side_recall(struct side *side, const struct case_result *stored);

/* The case whose place one of another side took (store/launches.h), or null. */
const char *side_forerunner(const struct side *side, const struct side *later, const char *name);

/* Measures a case that the source has, but found too small to judge. */
void side_add_minor(struct side *side, const char *name);
/* Never measures the case, and says in the results that its code is the base's. */
void side_leave_out(struct side *side, const char *name);
/* Forgets the case's rounds. */
void side_restart(struct side *side, const char *name);
/* Whether the device cools off before each of the case's samples. Times with and without a rest do
 * not mix, so a case that begins to rest forgets its rounds. */
bool side_rests(const struct side *side, const char *name);
void side_rest(struct side *side, const char *name);
/* Forgets every result, and chooses those of these cases that the source has. Where it is a program
 * that failed, so have the cases that it never named. */
void side_start_over(struct side *side, const GPtrArray *names);

/* Asks for a case to have this many rounds in all. */
void side_want(struct side *side, const char *name, int rounds);
/* False once the case has its rounds, has failed or was skipped, or stays disturbed. */
bool side_wants(const struct side *side, const char *name);
/* Over all its cases. */
size_t side_rounds_wanted(const struct side *side);
/* Gives one more round, in a fresh process, to each case that wants one. `whose` may be empty. */
bool side_measure_round(struct side *side, const char *whose, GError **error);
/* Gives every case this many rounds, or stops at a deferred interrupt (util/process.h). */
bool side_measure(struct side *side, int rounds, GError **error);
/* Says so in the results, with the cases that were not reached. */
void side_mark_partial(struct side *side);

/* What the source can check before any round, such as the known answers. */
bool side_check(struct side *side, GError **error);

typedef struct side Side;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Side, side_free)

#endif
