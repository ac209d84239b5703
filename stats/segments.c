#include "stats/segments.h"

#include "stats/memory.h"

#include <math.h>

/* A place is as good as the best one if its squared z-score is within this: three sigmas. */
#define INDISTINCT 9.0

/* Running totals, so that any interval's weighted mean takes constant time. */
struct totals {
    double weight, weighted;
};

struct split {
    size_t at;
    double gain; /* the squared z-score of the difference between the two means */
};

/* Noise alone reaches about sqrt(2 log n). */
double segments_threshold(size_t count) {
    return sqrt(2 * log((double)count)) + 1.75;
}

static struct totals *accumulate(const double *values, const double *errors, size_t count) {
    struct totals *totals = zeroed(count + 1, sizeof *totals);
    for (size_t i = 0; i < count; i++) {
        double weight = 1 / (errors[i] * errors[i]);
        totals[i + 1] = (struct totals){totals[i].weight + weight,
                                        totals[i].weighted + weight * (values[i] - values[0])};
    }
    return totals;
}

static double gain_of(const struct totals *totals, size_t start, size_t at, size_t end) {
    double left = totals[at].weight - totals[start].weight;
    double right = totals[end].weight - totals[at].weight;
    double difference = (totals[end].weighted - totals[at].weighted) * left -
                        (totals[at].weighted - totals[start].weighted) * right;
    return difference * difference / (left * right * (left + right));
}

static struct split best_split(const struct totals *totals, size_t start, size_t end) {
    struct split best = {start + 1, 0};
    for (size_t at = start + 1; at < end; at++) {
        double gain = gain_of(totals, start, at, end);
        if (gain > best.gain)
            best = (struct split){at, gain};
    }
    return best;
}

/* Searches each piece that earlier cuts have left of the interval. */
static void search_interval(const struct totals *totals, size_t start, size_t end,
                            double least_gain, bool *cuts) {
    for (size_t stop = start + 1; stop <= end; stop++) {
        if (stop < end && !cuts[stop])
            continue;
        struct split split = best_split(totals, start, stop);
        if (split.gain > least_gain)
            cuts[split.at] = true;
        start = stop;
    }
}

/* Each layer's intervals overlap by half, and are twice as wide as the last layer's. */
static size_t search_layers(const struct totals *totals, size_t count, double least_gain,
                            size_t *bounds) {
    bool *cuts = zeroed(count, sizeof *cuts);
    for (size_t half = 1; half < 2 * count; half *= 2)
        for (size_t start = 0; start + 1 < count; start += half)
            search_interval(totals, start, start + 2 * half < count ? start + 2 * half : count,
                            least_gain, cuts);
    size_t segments = 0;
    for (size_t i = 0; i < count; i++)
        if (i == 0 || cuts[i])
            bounds[segments++] = i;
    bounds[segments] = count;
    free(cuts);
    return segments;
}

static size_t likeliest_place(const struct totals *totals, const bool *likely, size_t start,
                              struct split best, size_t end) {
    for (size_t at = best.at - 1; !likely[best.at] && at <= best.at + 1; at += 2)
        if (at > start && at < end && likely[at] &&
            gain_of(totals, start, at, end) > best.gain - INDISTINCT)
            return at;
    return best.at;
}

/* A narrow interval saw little data: all of it between a cut's neighbours places the cut better,
 * or shows that it is none. */
static size_t refine(const struct totals *totals, const bool *likely, double least_gain,
                     size_t *bounds, size_t segments) {
    size_t kept = 1;
    for (size_t i = 1; i < segments; i++) {
        size_t start = bounds[kept - 1], end = bounds[i + 1];
        struct split split = best_split(totals, start, end);
        if (split.gain > least_gain)
            bounds[kept++] = likeliest_place(totals, likely, start, split, end);
    }
    bounds[kept] = bounds[segments];
    return kept;
}

size_t segments_find(const double *values, const double *errors, const bool *likely, size_t count,
                     size_t *bounds) {
    struct totals *totals = accumulate(values, errors, count);
    double least_gain = pow(segments_threshold(count), 2);
    size_t segments = search_layers(totals, count, least_gain, bounds);
    segments = refine(totals, likely, least_gain, bounds, segments);
    free(totals);
    return segments;
}
