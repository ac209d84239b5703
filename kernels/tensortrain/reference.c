/* The trace formula. For each string s of physical indices, a chain is a product of matrices, and
 * term (i, j) is the sum over s of a's product at (i, i) times b's at (j, j). This takes another
 * route than the contraction, and far fewer operations while the strings are few. */
#include "tensortrain.h"

#include <math.h>
#include <string.h>

struct diagonals {
    const struct train *train;
    const double *chains[2];
    double *values; /* [string][chain][boundary index] */
};

static double diagonal_entry(const struct train *t, const double *chain, size_t string, int i) {
    double row[TRAIN_MOST_RANK] = {0}, next[TRAIN_MOST_RANK];
    row[i] = 1;
    for (int core = 0; core < t->cores; core++, string /= t->dimension) {
        for (int right = 0; right < t->rank; right++) {
            const double *column = &chain[train_at(t, core, 0, string % t->dimension, right)];
            double sum = 0;
            for (int left = 0; left < t->rank; left++)
                sum += row[left] * column[left];
            next[right] = sum;
        }
        memcpy(row, next, t->rank * sizeof *row);
    }
    return row[i];
}

static void find_diagonals(void *data, size_t begin, size_t end) {
    const struct diagonals *job = data;
    const int boundary = job->train->boundary;
    for (size_t at = begin; at < end; at++)
        job->values[at] = diagonal_entry(job->train, job->chains[at / boundary % 2],
                                         at / boundary / 2, at % boundary);
}

void tensortrain_reference(kg_run *run) {
    const struct train *t = kg_state(run);
    const size_t count = 2 * t->boundary * (size_t)pow(t->dimension, t->cores);
    struct diagonals job = {
        t, {kg_data(run, "a"), kg_data(run, "b")}, kg_alloc(run, count, sizeof(double))};
    kg_parallel_for(run, count, find_diagonals, &job);
    double *terms = kg_data(run, "terms");
    long double total = 0;
    for (int j = 0; j < t->boundary; j++)
        for (int i = 0; i < t->boundary; i++) {
            long double term = 0;
            for (size_t at = 0; at < count; at += 2 * t->boundary)
                term += job.values[at + i] * job.values[at + t->boundary + j];
            terms[i + t->boundary * j] = (double)term;
            total += term;
        }
    *KG_DATA(double, run, "total") = (double)total;
}
