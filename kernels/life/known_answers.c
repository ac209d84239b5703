/* Patterns whose fate is known. The blinker and the glider cross the packed kernel's seams. */
#include "life.h"

enum {
    WIDTH = LIFE_SPAN + 11,
    HEIGHT = LIFE_BAND + 11,
    SEAM_X = LIFE_SPAN,
    SEAM_Y = LIFE_BAND,
    PENTOMINO_REACH = 272, /* its gliders get no further by generation 1103 */
    PENTOMINO_CELLS = 116
};

struct pattern {
    int count;
    struct {
        int x, y;
    } cells[5];
};

static const struct pattern block = {4, {{0, 0}, {1, 0}, {0, 1}, {1, 1}}};
static const struct pattern level_blinker = {3, {{-1, 0}, {0, 0}, {1, 0}}};
static const struct pattern upright_blinker = {3, {{0, -1}, {0, 0}, {0, 1}}};
static const struct pattern glider = {5, {{1, 2}, {2, 3}, {3, 1}, {3, 2}, {3, 3}}};
static const struct pattern pentomino = {5, {{1, 0}, {2, 0}, {0, 1}, {1, 1}, {1, 2}}};

static int32_t *cell(kg_run *run, const char *board, int x, int y) {
    return KG_DATA(int32_t, run, board) + y * KG_STATE_OF(struct life, run)->pitch + x;
}

static void place(kg_run *run, const struct pattern *pattern, int left, int top) {
    for (int i = 0; i < pattern->count; i++)
        *cell(run, "start", left + pattern->cells[i].x, top + pattern->cells[i].y) = 1;
}

static void expect_pattern(kg_run *run, const struct pattern *pattern, int left, int top) {
    for (int i = 0; i < pattern->count; i++) {
        int x = left + pattern->cells[i].x, y = top + pattern->cells[i].y;
        kg_expect(run, *cell(run, "end", x, y) == 1, "cell (%d, %d) should be alive", x, y);
    }
}

static void expect_population(kg_run *run, int expected) {
    const struct life *life = kg_state(run);
    int alive = 0;
    for (int y = 0; y < life->height; y++) {
        const int32_t *row = cell(run, "end", 0, y);
        for (int x = 0; x < life->width; x++)
            alive += row[x] != 0;
    }
    kg_expect_near(run, "live cells", alive, expected, 0);
}

/* On a board that wrapped around, these would touch and die. */
static void in_each_corner(kg_run *run, void (*act)(kg_run *, const struct pattern *, int, int)) {
    for (int corner = 0; corner < 4; corner++)
        act(run, &block, corner % 2 * (WIDTH - 2), corner / 2 * (HEIGHT - 2));
}

void life_blocks_setup(kg_run *run) {
    life_declare(run, WIDTH, HEIGHT);
    in_each_corner(run, place);
}

void life_blocks_verify(kg_run *run) {
    in_each_corner(run, expect_pattern);
    expect_population(run, 4 * block.count);
}

void life_blinker_setup(kg_run *run) {
    life_declare(run, WIDTH, HEIGHT);
    place(run, &level_blinker, SEAM_X, SEAM_Y);
}

void life_blinker_verify(kg_run *run) {
    bool turned = KG_STATE_OF(struct life, run)->generations % 2;
    expect_pattern(run, turned ? &upright_blinker : &level_blinker, SEAM_X, SEAM_Y);
    expect_population(run, level_blinker.count);
}

void life_glider_setup(kg_run *run) {
    life_declare(run, WIDTH, HEIGHT);
    place(run, &glider, SEAM_X - 7, SEAM_Y - 7);
}

void life_glider_verify(kg_run *run) {
    int moved = KG_STATE_OF(struct life, run)->generations / 4;
    expect_pattern(run, &glider, SEAM_X - 7 + moved, SEAM_Y - 7 + moved);
    expect_population(run, glider.count);
}

void life_pentomino_setup(kg_run *run) {
    life_declare(run, 2 * PENTOMINO_REACH, 2 * PENTOMINO_REACH);
    place(run, &pentomino, PENTOMINO_REACH, PENTOMINO_REACH);
}

void life_pentomino_verify(kg_run *run) {
    expect_population(run, PENTOMINO_CELLS);
}
