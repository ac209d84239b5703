/* Conway's Game of Life on a board outside which everything is dead. */
#include "life.h"

enum {
    LONGEST_SIDE = 32768, /* so that an int can index any cell */
    MOST_GENERATIONS = 10000,
    MOST_HISTORY_CELLS = 1 << 28,
    PITCH_UNIT = 32,    /* cells: a texture's rows must be aligned */
    SOUP_PERIOD = 65521 /* prime, so that rows do not line up */
};

static void declare_boards(kg_run *run, const char *name, enum kg_role role, size_t boards,
                           enum kg_memory memory) {
    const struct life *life = kg_state(run);
    kg_declare(run, (struct kg_buffer){.name = name,
                                       .role = role,
                                       .type = KG_I32,
                                       .count = boards * life->pitch * life->height,
                                       .columns = life->width,
                                       .pitch = life->pitch,
                                       .picture = KG_GREY,
                                       .memory = memory});
}

static void declare_packed_boards(kg_run *run, struct life *life) {
    life->spans = (life->width + LIFE_SPAN - 1) / LIFE_SPAN;
    size_t words = (size_t)life->spans * life->height * LIFE_WORDS;
    size_t bands = (life->height + LIFE_BAND - 1) / LIFE_BAND;
    kg_scratch(run, "packed", KG_U32, words);
    kg_scratch(run, "spare", KG_U32, words);
    kg_scratch(run, "mail", KG_U32, bands * LIFE_MAILBOX_WORDS);
}

const struct life *life_declare(kg_run *run, size_t width, size_t height) {
    struct life *life = kg_state(run);
    life->kernel = kg_choice(run, "kernel", "textured|plain|packed");
    life->generations = kg_int(run, "generations", 1, MOST_GENERATIONS);
    life->per_pass = kg_int(run, "per_pass", 1, LIFE_LONGEST_PASS);
    life->width = width;
    life->height = height;
    life->pitch = (width + PITCH_UNIT - 1) / PITCH_UNIT * PITCH_UNIT;
    declare_boards(run, "start", KG_INPUT, 1, KG_DEVICE);
    declare_boards(run, "end", KG_OUTPUT, 1, KG_DEVICE);
    if (life->kernel == LIFE_PACKED)
        declare_packed_boards(run, life);
    else
        kg_scratch(run, "spare", KG_I32, kg_count(run, "end"));
    double cells = (double)(width * height);
    kg_rate(run, cells * life->generations, "updates");
    kg_demand(run, 8 * cells * (life->kernel == LIFE_PACKED ? 1 : life->generations), 0);
    if (life->kernel == LIFE_TEXTURED)
        kg_demand_texture(run, 9 * cells * life->generations);
    return life;
}

static void use_file(kg_run *run, const struct kg_image *file) {
    if (file->width > LONGEST_SIDE || file->height > LONGEST_SIDE)
        kg_reject(run, "%s: a board of %zu x %zu is too large; keep each side within %d",
                  kg_string(run, "file"), file->width, file->height, LONGEST_SIDE);
    const struct life *life = life_declare(run, file->width, file->height);
    int32_t *cells = kg_data(run, "start");
    for (size_t y = 0; y < file->height; y++)
        for (size_t x = 0; x < file->width; x++)
            cells[y * life->pitch + x] = 2U * file->pixels[y * file->width + x] > file->max_value;
}

/* The soup runs through the rows' padding too, which no kernel may count. */
static void use_soup(kg_run *run) {
    life_declare(run, kg_int(run, "width", 1, LONGEST_SIDE),
                 kg_int(run, "height", 1, LONGEST_SIDE));
    double density = kg_real(run, "density", 0, 1);
    int32_t *soup = kg_alloc(run, SOUP_PERIOD, sizeof *soup);
    for (size_t i = 0; i < SOUP_PERIOD; i++)
        soup[i] = kg_uniform(1, i) < density;
    kg_fill_repeat(run, "start", soup, SOUP_PERIOD * sizeof *soup);
}

static void setup(kg_run *run) {
    const struct kg_image *file = kg_read_image(run, "file");
    if (file)
        use_file(run, file);
    else
        use_soup(run);
}

static void setup_read_back(kg_run *run) {
    setup(run);
    struct life *life = kg_state(run);
    if (life->kernel == LIFE_PACKED)
        kg_reject(run, "kernel=packed cannot read every generation back; use textured or plain");
    if (kg_count(run, "end") * life->generations > MOST_HISTORY_CELLS)
        kg_skip(run, "read-back pins at most 1 GiB; lower width, height or generations");
    life->read_back = true;
    declare_boards(run, "history", KG_OUTPUT, life->generations, KG_PINNED);
}

static const struct kg_param params[] = {
    {"width", "8192", "cells a row", false},
    {"height", "8192", "rows", false},
    {"generations", "4", "steps to take", false},
    {"density", "0.4", "the share of cells alive at the start", false},
    {"file", "", "a PGM or PPM image to start from, alive where it is bright", false},
    {"kernel", "textured", "textured, plain or packed", true},
    {"per_pass", "128", "generations that the packed kernel takes in one pass, 1 to 128", true},
};

#define GPU .prepare = life_prepare, .launch = life_launch
#define EVERY_KERNEL "kernel=textured,plain,packed"
#define KNOWN(name)                                                                                \
    GPU, .setup = life_##name##_setup, .verify = life_##name##_verify, .flags = KG_KNOWN_ANSWER
#define LONG_RUN                                                                                   \
    .cpu_size = "width=256 height=128", .small_size = "width=523 height=203 generations=19"

static const struct kg_case cases[] = {
    {"textured", "", GPU},
    {"textured_read_back", "width=1024 height=512 generations=9", GPU, .setup = setup_read_back,
     .flags = KG_HOST_BOUND, .cpu_size = "width=256 height=256"},
    {"plain", "kernel=plain", GPU},
    {"bit_packed", "kernel=packed generations=100", GPU, LONG_RUN},
    {"blocks_in_corners_stay", "generations=3", EVERY_KERNEL, KNOWN(blocks)},
    {"blinker_has_period_2", "", EVERY_KERNEL " generations=1,2", KNOWN(blinker)},
    {"glider_moves_diagonally", "generations=40", EVERY_KERNEL, KNOWN(glider)},
    {"r_pentomino_leaves_116", "kernel=packed generations=1103", KNOWN(pentomino)},
};

static const struct kg_workload life = {
    .name = "life",
    .summary = "Game of Life through textures, plain loads and packed bits",
    .setup = setup,
    .reference = life_reference,
    KG_CASES(cases),
    KG_PARAMS(params),
    .cpu_size = "width=512 height=512",
    .small_size = "width=131 height=67",
    .state_size = sizeof(struct life),
};
KG_MODULE(&life);
