/* What a CPU run times: the GPU's sequence of matrix products, as plain loops. */
#include "tensortrain.h"

/* product (m x n) = x' y, for column-major x (k x m) and y (k x n). */
static void multiply(int m, int n, int k, const double *x, const double *y, double *product) {
    for (size_t column = 0; column < (size_t)n; column++)
        for (size_t row = 0; row < (size_t)m; row++) {
            double sum = 0;
            for (int i = 0; i < k; i++)
                sum += x[i + k * row] * y[i + k * column];
            product[row + m * column] = sum;
        }
}

static double contract_pair(const struct train *t, const double *a, const double *b, int i, int j,
                            double *environment, double *half_step) {
    const int r = t->rank, d = t->dimension;
    for (int at = 0; at < r * r; at++) {
        environment[at] = 0;
        for (int s = 0; s < d; s++)
            environment[at] += a[train_at(t, 0, i, s, at % r)] * b[train_at(t, 0, j, s, at / r)];
    }
    for (int core = 1; core < t->cores; core++) {
        const bool is_last = core == t->cores - 1;
        const int width = is_last ? 1 : r;
        multiply(r, d * width, r, environment, &a[train_at(t, core, 0, 0, is_last ? i : 0)],
                 half_step);
        multiply(width, width, r * d, half_step, &b[train_at(t, core, 0, 0, is_last ? j : 0)],
                 environment);
    }
    return environment[0];
}

void tensortrain_contract(kg_run *run) {
    const struct train *t = kg_state(run);
    const double *a = kg_data(run, "a"), *b = kg_data(run, "b");
    double *environment = kg_alloc(run, (size_t)t->rank * t->rank, sizeof(double));
    double *half_step = kg_alloc(run, train_core_size(t), sizeof(double));
    double *terms = kg_data(run, "terms");
    long double total = 0;
    for (int pair = 0; pair < t->boundary * t->boundary; pair++) {
        terms[pair] =
            contract_pair(t, a, b, pair % t->boundary, pair / t->boundary, environment, half_step);
        total += terms[pair];
    }
    *KG_DATA(double, run, "total") = (double)total;
}
