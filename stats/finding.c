#include "stats/finding.h"

enum { MOST_ROUNDS_ADVISED = 1000 };

double finding_level(size_t family, int looks) {
    return FAMILY_LEVEL / (double)family / (looks ? looks * (looks + 1.0) : 1);
}

size_t finding_rounds_needed(size_t base_count, size_t family, int looks) {
    double level = finding_level(family, looks) * (1 + 1e-12);
    for (size_t rounds = 1; rounds <= MOST_ROUNDS_ADVISED; rounds++)
        if (mann_whitney_least_p(base_count ? base_count : rounds, rounds) <= level)
            return rounds;
    return 0;
}
