/* Semi-global stereo matching (Hirschmüller), with the steps and defaults of libSGM 2.2. */
#include "stereo.h"

enum scene { LAYERS, SHIFTED };
enum { LONGEST_SIDE = 16384, TILE_SIDE = 96 };

static void read_method(kg_run *run, struct stereo *stereo) {
    stereo->disparities = kg_choice(run, "disparities", "64|128") ? 128 : 64;
    stereo->paths = kg_choice(run, "paths", "4|8") ? 8 : 4;
    /* A path's cost is at most the census bits plus P2, and must fit a byte. */
    stereo->large_penalty = kg_int(run, "p2", 0, UINT8_MAX - STEREO_CENSUS_BITS);
    stereo->small_penalty = kg_int(run, "p1", 0, stereo->large_penalty);
    stereo->uniqueness = (float)kg_real(run, "uniqueness", 0, 1);
    stereo->subpixel = kg_int(run, "subpixel", 0, 1);
    stereo->host_buffers = kg_choice(run, "buffers", "device|host");
    stereo->input_bytes = 1 + kg_choice(run, "input_bits", "8|16");
    stereo->output_bytes = 1 + kg_choice(run, "output_bits", "8|16");
    if (stereo->subpixel && stereo->output_bytes == 1)
        kg_reject(run, "subpixel disparities do not fit 8 bits: set output_bits=16");
}

static void adopt_pair(kg_run *run, struct stereo *stereo, const struct kg_image *left,
                       const struct kg_image *right) {
    if (!left || !right)
        kg_reject(run, "a stereo pair is two images: set both left and right");
    if (left->width != right->width || left->height != right->height)
        kg_reject(run, "%s is %zux%zu but %s is %zux%zu: give a rectified pair of one size",
                  kg_string(run, "left"), left->width, left->height, kg_string(run, "right"),
                  right->width, right->height);
    if (left->width > LONGEST_SIDE || left->height > LONGEST_SIDE)
        kg_reject(run, "%s is %zux%zu: scale the pair to at most %d pixels a side",
                  kg_string(run, "left"), left->width, left->height, LONGEST_SIDE);
    stereo->width = left->width;
    stereo->height = left->height;
    if (left->max_value > UINT8_MAX || right->max_value > UINT8_MAX)
        stereo->input_bytes = 2;
}

static void declare_image(kg_run *run, const char *name, enum kg_role role, int bytes) {
    const struct stereo *stereo = kg_state(run);
    kg_declare(run, (struct kg_buffer){.name = name,
                                       .role = role,
                                       .type = bytes == 1 ? KG_U8 : KG_U16,
                                       .count = stereo_pixels(stereo),
                                       .columns = stereo->width,
                                       .picture = KG_GREY,
                                       .memory = stereo->host_buffers ? KG_PINNED : KG_DEVICE});
}

static void declare_workspace(kg_run *run, const struct stereo *stereo) {
    size_t pixels = stereo_pixels(stereo);
    kg_scratch(run, "census", KG_U32, 2 * pixels);
    kg_scratch(run, "costs", KG_U8, pixels * stereo->disparities);
    kg_scratch(run, "path_costs", KG_U8, pixels * stereo->disparities * stereo->paths);
    kg_scratch(run, "winners", KG_U16, 2 * pixels);
    kg_scratch(run, "medians", KG_U16, 2 * pixels);
    if (stereo->host_buffers) {
        kg_scratch(run, "device_left", KG_U8, pixels * stereo->input_bytes);
        kg_scratch(run, "device_right", KG_U8, pixels * stereo->input_bytes);
        kg_scratch(run, "device_disparity", KG_U8, pixels * stereo->output_bytes);
    }
}

static void copy_image(kg_run *run, const char *name, const struct kg_image *image) {
    const struct stereo *stereo = kg_state(run);
    void *pixels = kg_data(run, name);
    for (size_t i = 0; i < stereo_pixels(stereo); i++)
        stereo_store(pixels, stereo->input_bytes, i, image->pixels[i]);
}

/* A floor that comes nearer down the image, and a chequer of tiles at all depths before it. */
static int layered_disparity(const struct stereo *stereo, int x, int y) {
    int column = x / TILE_SIDE, row = y / TILE_SIDE;
    if ((column + row) % 2)
        return (int)(kg_random(row, column) & (stereo->disparities - 1));
    return 2 + y * stereo->disparities / 4 / stereo->height;
}

static int texture(int x, int y, int brightest) {
    return 1 + (int)((kg_random(y, x) >> 32) * brightest >> 32);
}

/* Random texture. The layered scene's left view also has sensor noise, so no match is exact. */
static void draw_scene(kg_run *run, const struct stereo *stereo) {
    enum scene scene = kg_choice(run, "scene", "layers|shifted");
    int bytes = stereo->input_bytes, brightest = bytes == 1 ? UINT8_MAX : UINT16_MAX;
    int noise = scene == LAYERS ? brightest / 8 : 0;
    void *left = kg_data(run, "left"), *right = kg_data(run, "right");
    size_t at = 0;
    for (int y = 0; y < stereo->height; y++)
        for (int x = 0; x < stereo->width; x++, at++) {
            int shift = scene == LAYERS ? layered_disparity(stereo, x, y) : STEREO_TEXTURE_SHIFT;
            int grain = texture(x, y + LONGEST_SIDE, noise) - 1;
            stereo_store(left, bytes, at, texture(x - shift, y, brightest - noise) + grain);
            stereo_store(right, bytes, at, texture(x, y, brightest - noise));
        }
}

static void setup(kg_run *run) {
    struct stereo *stereo = kg_state(run);
    read_method(run, stereo);
    const struct kg_image *left = kg_read_image(run, "left"), *right = kg_read_image(run, "right");
    if (left || right) {
        adopt_pair(run, stereo, left, right);
    } else {
        stereo->width = kg_int(run, "width", 1, LONGEST_SIDE);
        stereo->height = kg_int(run, "height", 1, LONGEST_SIDE);
    }
    size_t cells = stereo_pixels(stereo) * stereo->disparities;
    if (cells > INT32_MAX)
        kg_skip(run, "%dx%d pixels with %d disparities exceed 2^31 costs: use a smaller pair",
                stereo->width, stereo->height, stereo->disparities);
    declare_image(run, "left", KG_INPUT, stereo->input_bytes);
    declare_image(run, "right", KG_INPUT, stereo->input_bytes);
    declare_image(run, "disparity", KG_OUTPUT, stereo->output_bytes);
    if (kg_device_info(run)->is_gpu)
        declare_workspace(run, stereo);
    if (left && right) {
        copy_image(run, "left", left);
        copy_image(run, "right", right);
    } else {
        draw_scene(run, stereo);
    }
    kg_rate(run, 1, "frames");
    kg_demand(run, 2.0 * stereo->paths * (double)cells, 0);
}

static void setup_with_truth(kg_run *run) {
    setup(run);
    KG_STATE_OF(struct stereo, run)->truth = kg_read_image(run, "truth");
}

static const struct kg_param params[] = {
    {"width", "1024", "of the generated pair", false},
    {"height", "440", "of the generated pair", false},
    {"scene", "layers", "layers, or shifted for one disparity everywhere", false},
    {"left", "", "match this PGM or PPM image instead", false},
    {"right", "", "the other image of the rectified pair", false},
    {"truth", "", "the true disparities of the Cones known answer", false},
    {"disparities", "128", "64 or 128", false},
    {"paths", "8", "4 or 8", false},
    {"p1", "10", "penalty for a disparity step of one, at most p2", false},
    {"p2", "120", "penalty for a larger step, at most 224", false},
    {"uniqueness", "0.95", "the best cost may be this fraction of a distant runner-up's", false},
    {"subpixel", "0", "1 for sixteenths of a pixel; needs output_bits=16", false},
    {"input_bits", "8", "8 or 16; a 16-bit file is always read as 16", false},
    {"output_bits", "8", "8 or 16", false},
    {"buffers", "device", "device, or host to upload the pair and download the result", false},
};

#define MATCH .launch = stereo_launch
#define KNOWN(hook) MATCH, .verify = (hook), .flags = KG_KNOWN_ANSWER
#define CONES                                                                                      \
    "left=@data/workloads/cones_left.pgm right=@data/workloads/cones_right.pgm "                   \
    "truth=@data/workloads/cones_disp_x4.pgm disparities=64 output_bits=16"

static const struct kg_case cases[] = {
    {"128_disparities", "", MATCH},
    {"64_disparities", "disparities=64", MATCH},
    {"16_bit_subpixel_4_paths", "input_bits=16 output_bits=16 subpixel=1 paths=4", MATCH},
    {"host_buffers", "buffers=host disparities=64 output_bits=16", MATCH, .flags = KG_HOST_BOUND,
     .small_size = "width=7 height=5"}, /* fewer pixels than one block takes */
    {"shift_is_recovered", "scene=shifted width=139 height=27", "disparities=64,128",
     KNOWN(stereo_verify_shift)},
    {"cones", CONES, "subpixel=0,1", .setup = setup_with_truth, KNOWN(stereo_verify_cones)},
};

static const struct kg_workload stereo = {
    .name = "stereo",
    .summary = "Semi-global stereo matching on census costs",
    .setup = setup,
    .reference = stereo_reference,
    KG_CASES(cases),
    KG_PARAMS(params),
    .cpu_size = "width=48 height=14",
    .small_size = "width=149 height=19",
    .state_size = sizeof(struct stereo),
};
KG_MODULE(&stereo);
