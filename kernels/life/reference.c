/* One byte a cell, inside a frame of dead cells. */
#include "life.h"

#include <string.h>

enum { FEWEST_CELLS_FOR_THREADS = 1 << 20 }; /* below it, starting them costs more than a step */

struct boards {
    size_t width, height, pitch;
    uint8_t *now, *next;
    int32_t *cells; /* the buffer being read or written */
};

static uint8_t *row_of(const struct boards *boards, uint8_t *board, size_t y) {
    return board + (y + 1) * (boards->width + 2) + 1;
}

static void load_rows(void *data, size_t begin, size_t end) {
    const struct boards boards = *(const struct boards *)data;
    for (size_t y = begin; y < end; y++)
        for (size_t x = 0; x < boards.width; x++)
            row_of(&boards, boards.now, y)[x] = boards.cells[y * boards.pitch + x];
}

static void store_rows(void *data, size_t begin, size_t end) {
    const struct boards boards = *(const struct boards *)data;
    for (size_t y = begin; y < end; y++)
        for (size_t x = 0; x < boards.width; x++)
            boards.cells[y * boards.pitch + x] = row_of(&boards, boards.now, y)[x];
}

static void step_row(const uint8_t *row, uint8_t *restrict next, ptrdiff_t width) {
    const uint8_t *above = row - (width + 2), *below = row + (width + 2);
    if (!memchr(above, 1, below + width - above)) { /* most rows, around a lone pattern */
        memset(next, 0, width);
        return;
    }
    for (ptrdiff_t x = 0; x < width; x++) {
        uint8_t neighbours = above[x - 1] + above[x] + above[x + 1] + row[x - 1] + row[x + 1] +
                             below[x - 1] + below[x] + below[x + 1];
        next[x] = (neighbours == 3) | ((neighbours == 2) & row[x]);
    }
}

static void step_rows(void *data, size_t begin, size_t end) {
    const struct boards *boards = data;
    for (size_t y = begin; y < end; y++)
        step_row(row_of(boards, boards->now, y), row_of(boards, boards->next, y), boards->width);
}

static void step(kg_run *run, struct boards *boards) {
    if (boards->width * boards->height < FEWEST_CELLS_FOR_THREADS)
        step_rows(boards, 0, boards->height);
    else
        kg_parallel_for(run, boards->height, step_rows, boards);
    uint8_t *previous = boards->now;
    boards->now = boards->next;
    boards->next = previous;
}

static void store(kg_run *run, struct boards *boards, const char *name, size_t index) {
    boards->cells = KG_DATA(int32_t, run, name) + index * boards->pitch * boards->height;
    kg_parallel_for(run, boards->height, store_rows, boards);
}

void life_reference(kg_run *run) {
    const struct life *life = kg_state(run);
    struct boards boards = {.width = life->width,
                            .height = life->height,
                            .pitch = life->pitch,
                            .now = kg_alloc(run, life->height + 2, life->width + 2),
                            .next = kg_alloc(run, life->height + 2, life->width + 2),
                            .cells = kg_data(run, "start")};
    kg_parallel_for(run, boards.height, load_rows, &boards);
    for (int generation = 0; generation < life->generations; generation++) {
        step(run, &boards);
        if (life->read_back)
            store(run, &boards, "history", generation);
    }
    store(run, &boards, "end", 0);
}
