#include "stereo.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_DISPARITIES = 128, UNREACHABLE = 10000 };
enum view { LEFT, RIGHT, VIEWS };

struct matcher {
    struct stereo stereo;
    const void *images[VIEWS];
    uint32_t *census[VIEWS];
    uint8_t *costs;
    int16_t *sums;
    uint16_t *winners[VIEWS];
    void *disparity;
    int step_x, step_y; /* the direction being aggregated */
};

static bool inside(const struct stereo *stereo, int x, int y) {
    return x >= 0 && x < stereo->width && y >= 0 && y < stereo->height;
}

static size_t pixel(const struct stereo *stereo, int x, int y) {
    return (size_t)y * stereo->width + x;
}

static uint32_t census(const struct stereo *stereo, const void *image, int x, int y) {
    if (!inside(stereo, x - STEREO_CENSUS_REACH_X, y - STEREO_CENSUS_REACH_Y) ||
        !inside(stereo, x + STEREO_CENSUS_REACH_X, y + STEREO_CENSUS_REACH_Y))
        return 0;
    uint32_t bits = 0;
    for (int bit = 0; bit < STEREO_CENSUS_BITS; bit++) {
        int dx = bit % (2 * STEREO_CENSUS_REACH_X + 1) - STEREO_CENSUS_REACH_X;
        int dy = bit / (2 * STEREO_CENSUS_REACH_X + 1) - STEREO_CENSUS_REACH_Y;
        int before = stereo_load(image, stereo->input_bytes, pixel(stereo, x + dx, y + dy));
        int after = stereo_load(image, stereo->input_bytes, pixel(stereo, x - dx, y - dy));
        bits |= (uint32_t)(before > after) << bit;
    }
    return bits;
}

static void cost_rows(void *data, size_t begin, size_t end) {
    const struct matcher *matcher = data;
    const struct stereo stereo = matcher->stereo;
    for (int y = begin; y < (int)end; y++)
        for (int x = 0; x < stereo.width; x++) {
            size_t at = pixel(&stereo, x, y);
            for (int view = LEFT; view < VIEWS; view++)
                matcher->census[view][at] = census(&stereo, matcher->images[view], x, y);
            for (int d = 0; d < stereo.disparities; d++)
                matcher->costs[at * stereo.disparities + d] = __builtin_popcount(
                    matcher->census[LEFT][at] ^ (d <= x ? matcher->census[RIGHT][at - d] : 0));
        }
}

static int16_t lesser(int16_t a, int16_t b) {
    return a < b ? a : b;
}

/* Disparity d is at index d + 1 of `before`, between two entries that never win. */
static void follow_path(const struct matcher *matcher, int x, int y) {
    const struct stereo stereo = matcher->stereo;
    int16_t before[MOST_DISPARITIES + 2] = {0}, now[MOST_DISPARITIES], least = 0;
    before[0] = before[stereo.disparities + 1] = UNREACHABLE;
    for (; inside(&stereo, x, y); x += matcher->step_x, y += matcher->step_y) {
        const uint8_t *costs = matcher->costs + pixel(&stereo, x, y) * stereo.disparities;
        int16_t *sums = matcher->sums + pixel(&stereo, x, y) * stereo.disparities;
        int16_t jump = least + stereo.large_penalty, least_now = UNREACHABLE;
        for (int d = 0; d < stereo.disparities; d++) {
            int16_t step = lesser(before[d], before[d + 2]) + stereo.small_penalty;
            now[d] = costs[d] + lesser(before[d + 1], lesser(step, jump)) - least;
            least_now = lesser(least_now, now[d]);
            sums[d] += now[d];
        }
        memcpy(before + 1, now, stereo.disparities * sizeof *now);
        least = least_now;
    }
}

/* A path starts at each pixel whose predecessor is outside the image. */
static void start_path(const struct matcher *matcher, int x, int y) {
    if (!inside(&matcher->stereo, x - matcher->step_x, y - matcher->step_y))
        follow_path(matcher, x, y);
}

static void paths_from_columns(void *data, size_t begin, size_t end) {
    const struct matcher *matcher = data;
    for (int y = 0; y < matcher->stereo.height; y++)
        for (int x = begin; x < (int)end; x++)
            start_path(matcher, x, y);
}

static void paths_from_rows(void *data, size_t begin, size_t end) {
    const struct matcher *matcher = data;
    for (int y = begin; y < (int)end; y++)
        for (int x = 0; x < matcher->stereo.width; x++)
            start_path(matcher, x, y);
}

/* The best of `count` sums that lie `stride` apart, or 0 if a distant one is nearly as good. */
static int unique_winner(const int16_t *sums, int stride, int count, float uniqueness) {
    int best = 0, second = -1;
    for (int d = 1; d < count; d++)
        if (sums[d * stride] < sums[best * stride]) {
            second = best;
            best = d;
        } else if (second < 0 || sums[d * stride] < sums[second * stride]) {
            second = d;
        }
    if (abs(second - best) <= 1)
        return best;
    return uniqueness * (float)sums[second * stride] >= (float)sums[best * stride] ? best : 0;
}

/* The vertex of the parabola through the winner and its neighbours. Ties go to the smaller
 * disparity, so the curvature is positive. */
static int refine(const int16_t *sums, int d, int disparities) {
    if (d == 0 || d == disparities - 1)
        return STEREO_SUBPIXEL_SCALE * d;
    int slope = sums[d - 1] - sums[d + 1], curvature = sums[d - 1] - 2 * sums[d] + sums[d + 1];
    return STEREO_SUBPIXEL_SCALE * d +
           (STEREO_SUBPIXEL_SCALE * slope + curvature) / (2 * curvature);
}

static void winner_rows(void *data, size_t begin, size_t end) {
    const struct matcher *matcher = data;
    const struct stereo *stereo = &matcher->stereo;
    int disparities = stereo->disparities;
    for (size_t at = begin * stereo->width; at < end * stereo->width; at++) {
        const int16_t *sums = matcher->sums + at * disparities;
        int left = unique_winner(sums, 1, disparities, stereo->uniqueness);
        int in_row = lesser(disparities, stereo->width - at % stereo->width);
        matcher->winners[LEFT][at] = stereo->subpixel ? refine(sums, left, disparities) : left;
        matcher->winners[RIGHT][at] =
            unique_winner(sums, disparities + 1, in_row, stereo->uniqueness);
    }
}

static int median(const struct stereo *stereo, const uint16_t *map, int x, int y) {
    if (!inside(stereo, x - 1, y - 1) || !inside(stereo, x + 1, y + 1))
        return 0;
    int sorted[9];
    for (int i = 0; i < 9; i++) {
        int value = map[pixel(stereo, x + i % 3 - 1, y + i / 3 - 1)], place = i;
        for (; place > 0 && sorted[place - 1] > value; place--)
            sorted[place] = sorted[place - 1];
        sorted[place] = value;
    }
    return sorted[4];
}

static int checked_disparity(const struct matcher *matcher, int x, int y) {
    const struct stereo *stereo = &matcher->stereo;
    int value = median(stereo, matcher->winners[LEFT], x, y);
    int d = stereo->subpixel ? value / STEREO_SUBPIXEL_SCALE : value;
    if (d == 0 || stereo_load(matcher->images[LEFT], stereo->input_bytes, pixel(stereo, x, y)) == 0)
        return 0;
    return x >= d && abs(median(stereo, matcher->winners[RIGHT], x - d, y) - d) > 1 ? 0 : value;
}

static void output_rows(void *data, size_t begin, size_t end) {
    const struct matcher *matcher = data;
    const struct stereo *stereo = &matcher->stereo;
    for (int y = begin; y < (int)end; y++)
        for (int x = 0; x < stereo->width; x++)
            stereo_store(matcher->disparity, stereo->output_bytes, pixel(stereo, x, y),
                         checked_disparity(matcher, x, y));
}

static void aggregate(kg_run *run, struct matcher *matcher) {
    static const int steps[][2] = {{1, 0}, {-1, 0}, {0, 1},  {0, -1},
                                   {1, 1}, {-1, 1}, {1, -1}, {-1, -1}};
    for (int path = 0; path < matcher->stereo.paths; path++) {
        matcher->step_x = steps[path][0];
        matcher->step_y = steps[path][1];
        if (matcher->step_y == 0)
            kg_parallel_for(run, matcher->stereo.height, paths_from_rows, matcher);
        else
            kg_parallel_for(run, matcher->stereo.width, paths_from_columns, matcher);
    }
}

void stereo_reference(kg_run *run) {
    const struct stereo *stereo = kg_state(run);
    size_t pixels = stereo_pixels(stereo);
    struct matcher matcher = {
        .stereo = *stereo,
        .images = {kg_data(run, "left"), kg_data(run, "right")},
        .costs = kg_alloc(run, pixels * stereo->disparities, sizeof(uint8_t)),
        .sums = kg_alloc(run, pixels * stereo->disparities, sizeof(int16_t)),
        .disparity = kg_data(run, "disparity"),
    };
    for (int view = LEFT; view < VIEWS; view++) {
        matcher.census[view] = kg_alloc(run, pixels, sizeof(uint32_t));
        matcher.winners[view] = kg_alloc(run, pixels, sizeof(uint16_t));
    }
    kg_parallel_for(run, stereo->height, cost_rows, &matcher);
    aggregate(run, &matcher);
    kg_parallel_for(run, stereo->height, winner_rows, &matcher);
    kg_parallel_for(run, stereo->height, output_rows, &matcher);
}
