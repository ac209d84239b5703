/* From two sets of round medians to a verdict, for a family of cases (docs/method.md). */
#ifndef STATS_VERDICT_H
#define STATS_VERDICT_H

#include "stats/stats.h"

#define FAMILY_LEVEL 0.01
enum { CONFIRMING_ROUNDS = 3 };

/* Worst first. The rule below gives the four that concern speed. */
enum verdict {
    VERDICT_FAILED,
    VERDICT_MISSING,
    VERDICT_SLOWER,
    VERDICT_NEW,
    VERDICT_UNRESOLVED,
    VERDICT_SKIPPED,
    VERDICT_FASTER,
    VERDICT_SAME,
    VERDICTS
};

/* Why a case is unresolved. */
enum doubt {
    DOUBT_NONE,
    DOUBT_NOISE,
    DOUBT_BORDERLINE, /* measured closely, and about as large as its margin */
    DOUBT_FEW_ROUNDS,
    DOUBT_OUTLIERS,
    DOUBT_UNCONFIRMED,
    DOUBT_MACHINE
};

struct evidence {
    const double *base, *candidate; /* round medians, in the order measured */
    size_t base_count, candidate_count;
    double margin;
    int looks;           /* look k spends 2^-k of the level; 0, for a fixed count, spends it all */
    size_t confirm_from; /* candidate rounds from here on are fresh; 0 if none are */
    /* How much of a slowdown, and of a speed-up, a change in the machine could account for. */
    double machine_slowdown, machine_speedup;
    const double *round_slowdowns; /* the first of these, for each candidate round */
    double card_spread;            /* how far another card could move the case, either way */
};

struct finding {
    enum verdict verdict;
    enum doubt doubt;
    struct estimate change;
    double p_value;       /* two-sided, and not corrected */
    bool could_be_slower; /* the rounds are enough to pass the correction */
    double least_visible; /* for DOUBT_NOISE: the smallest slowdown that the data could show */
    size_t outliers;      /* candidate rounds far above every base round */
};

/* Fills a finding for each of the family's `count` cases. */
void verdicts_draw(const struct evidence *evidence, struct finding *findings, size_t count);

/* The one-sided p that the best case in a family must reach at this look. */
double verdict_level(size_t family, int looks);

/* The fewest candidate rounds that could show a slowdown, or 0 if no sensible count could.
 * A `base_count` of 0 stands for as many as the candidate has. */
size_t verdict_rounds_needed(size_t base_count, size_t family, int looks);

#endif
