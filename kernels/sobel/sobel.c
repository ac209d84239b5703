/* Sobel edges: 255 where the squared gradient exceeds a threshold, else 0, as on the border. */
#include "sobel.h"

enum { LONGEST_SIDE = 32768 }; /* so that an int can index any pixel */

static enum kg_type pixel_type(const struct sobel *sobel) {
    return sobel->kernel == SOBEL_BYTES ? KG_U8 : KG_I32;
}

static void declare_picture(kg_run *run, const char *name, enum kg_role role,
                            enum kg_memory memory) {
    const struct sobel *sobel = kg_state(run);
    kg_declare(run, (struct kg_buffer){.name = name,
                                       .role = role,
                                       .type = pixel_type(sobel),
                                       .count = (size_t)sobel->pitch * sobel->height,
                                       .columns = sobel->width,
                                       .pitch = sobel->pitch,
                                       .picture = KG_GREY,
                                       .memory = memory});
}

const struct sobel *sobel_declare(kg_run *run, size_t width, size_t height, enum kg_memory memory) {
    struct sobel *sobel = kg_state(run);
    sobel->kernel = kg_choice(run, "kernel", "direct|tiled|bytes");
    sobel->threshold = kg_int(run, "threshold", 0, INT32_MAX);
    sobel->width = width;
    sobel->height = height;
    bool bytes = sobel->kernel == SOBEL_BYTES;
    sobel->pitch = bytes ? (width + SOBEL_VECTOR - 1) / SOBEL_VECTOR * SOBEL_VECTOR : width;
    declare_picture(run, "image", KG_INPUT, memory);
    declare_picture(run, "edges", KG_OUTPUT, memory); /* integers, so no tolerance */
    kg_rate(run, (double)(width * height), "pixels");
    kg_demand(run, (double)(width * height) * (bytes ? 2 : 8), 0);
    return sobel;
}

/* The file's own range of grey levels is scaled to 0-255. */
static void use_file(kg_run *run, const struct kg_image *file, enum kg_memory memory) {
    if (file->width > LONGEST_SIDE || file->height > LONGEST_SIDE)
        kg_reject(run, "%s: %zu x %zu pixels; crop it to at most %d a side", kg_string(run, "file"),
                  file->width, file->height, LONGEST_SIDE);
    const struct sobel *sobel = sobel_declare(run, file->width, file->height, memory);
    void *image = kg_data(run, "image");
    const uint16_t *level = file->pixels;
    for (int y = 0; y < sobel->height; y++)
        for (int x = 0; x < sobel->width; x++)
            sobel_set(sobel, image, x, y, (*level++ * 255 + file->max_value / 2) / file->max_value);
}

static void use_noise(kg_run *run, enum kg_memory memory) {
    sobel_declare(run, kg_int(run, "width", 1, LONGEST_SIDE),
                  kg_int(run, "height", 1, LONGEST_SIDE), memory);
    kg_fill_random(run, "image", 0, 255);
}

static void setup_in(kg_run *run, enum kg_memory memory) {
    const struct kg_image *file = kg_read_image(run, "file");
    if (file)
        use_file(run, file, memory);
    else
        use_noise(run, memory);
}

static void setup(kg_run *run) {
    setup_in(run, KG_DEVICE);
}

static void setup_transfers(kg_run *run) {
    setup_in(run, KG_PINNED);
    enum kg_type type = pixel_type(kg_state(run));
    kg_scratch(run, "device_image", type, kg_count(run, "image"));
    kg_scratch(run, "device_edges", type, kg_count(run, "edges"));
}

static const struct kg_param params[] = {
    {"width", "8192", "pixels a row", false},
    {"height", "8192", "rows", false},
    {"threshold", "4000", "an edge's squared gradient exceeds this", false},
    {"kernel", "tiled", "direct or tiled on 32-bit pixels, or bytes on 8-bit ones", false},
    {"file", "", "a PGM or PPM image to use instead of noise", false},
};

#define EVERY_KERNEL "kernel=direct,tiled,bytes"
#define KNOWN(name)                                                                                \
    .launch = sobel_launch, .setup = sobel_##name##_setup, .verify = sobel_##name##_verify,        \
    .flags = KG_KNOWN_ANSWER

static const struct kg_case cases[] = {
    {"direct", "kernel=direct", .launch = sobel_launch},
    {"tiled", "kernel=tiled", .launch = sobel_launch},
    {"tiled_odd_size", "width=4099 height=4093", .launch = sobel_launch,
     .cpu_size = "width=387 height=253"},
    {"8bit", "kernel=bytes", .launch = sobel_launch},
    {"with_transfers", "width=2048 height=1024", .launch = sobel_transfers_launch,
     .setup = setup_transfers, .flags = KG_HOST_BOUND},
    {"npp", "kernel=bytes", .launch = sobel_npp_launch, .prepare = sobel_npp_prepare,
     .flags = KG_PEER},
    {"constant_has_no_edges", "threshold=0", EVERY_KERNEL, KNOWN(constant)},
    {"step_of_16_fires_and_15_does_not", "", EVERY_KERNEL, KNOWN(steps)},
    {"ramp_must_exceed_threshold", "", EVERY_KERNEL " threshold=831,832", KNOWN(ramp)},
    {"transpose_commutes", "", EVERY_KERNEL, KNOWN(transpose)},
    {"cones", "file=@data/workloads/cones_left.pgm", EVERY_KERNEL, .launch = sobel_launch,
     .verify = sobel_cones_verify, .flags = KG_KNOWN_ANSWER},
};

static const struct kg_workload sobel = {
    .name = "sobel",
    .summary = "Sobel edge threshold on 32-bit and 8-bit images",
    .setup = setup,
    .reference = sobel_reference,
    KG_CASES(cases),
    KG_PARAMS(params),
    .cpu_size = "width=384 height=256",
    .small_size = "width=531 height=67",
    .state_size = sizeof(struct sobel),
};
KG_MODULE(&sobel);
