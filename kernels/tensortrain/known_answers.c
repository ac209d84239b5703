/* Totals that need no matrix product. */
#include "tensortrain.h"

#include <math.h>

/* Every choice of the physical and bond indices adds 1. */
void tensortrain_verify_ones(kg_run *run) {
    const struct train *t = kg_state(run);
    int free_bonds = t->boundary == 1 ? t->cores - 1 : t->cores;
    kg_expect_near(run, "the total of all-ones cores", *KG_DATA(double, run, "total"),
                   pow(t->dimension, t->cores) * pow(t->rank, 2 * free_bonds), 0);
}

/* One entry of the tensor that a ring stands for: a sum over every choice of bond indices. */
static double ring_entry(const struct train *t, const double *ring, long string) {
    const long r = t->rank, d = t->dimension, choices = lround(pow(r, t->cores));
    double sum = 0;
    for (long choice = 0; choice < choices; choice++) {
        double product = 1;
        long bonds = choice + choice % r * choices, physical = string; /* the last is the first */
        for (long core = 0; core < t->cores; core++, bonds /= r, physical /= d)
            product *= ring[((core * r + bonds / r % r) * d + physical % d) * r + bonds % r];
        sum += product;
    }
    return sum;
}

void tensortrain_verify_every_index(kg_run *run) {
    const struct train *t = kg_state(run);
    double total = 0, magnitude = 0;
    for (long string = 0; string < lround(pow(t->dimension, t->cores)); string++) {
        double term =
            ring_entry(t, kg_data(run, "a"), string) * ring_entry(t, kg_data(run, "b"), string);
        total += term;
        magnitude += fabs(term);
    }
    kg_expect_near(run, "the total over every index", *KG_DATA(double, run, "total"), total,
                   1e-13 * magnitude);
}
