#ifndef LIFE_H
#define LIFE_H

#include <kernelgate.h>

enum life_kernel { LIFE_TEXTURED, LIFE_PLAIN, LIFE_PACKED };

/* A packed board is cut into strips of columns, and each strip into groups of rows. One row of a
 * strip takes four words, which leaves room for a halo on either side. */
enum { LIFE_STRIP = 96, LIFE_GROUP = 16, LIFE_HALO = 16, LIFE_WORDS = 4 };

/* Buffers: "start" in, "end" out, and with read-back "history", which holds every generation.
 * A cell is a 32-bit 0 or 1. */
struct life {
    enum life_kernel kernel;
    int width, height, pitch, generations;
    int strips, groups, per_pass;
    bool read_back;
    uint64_t textures[3]; /* of "start", "spare" and "end" */
};

KG_EXTERN_C const struct life *life_declare(kg_run *run, size_t width, size_t height);
KG_EXTERN_C kg_hook life_reference;

KG_EXTERN_C kg_hook life_blocks_setup;
KG_EXTERN_C kg_hook life_blocks_verify;
KG_EXTERN_C kg_hook life_blinker_setup;
KG_EXTERN_C kg_hook life_blinker_verify;
KG_EXTERN_C kg_hook life_glider_setup;
KG_EXTERN_C kg_hook life_glider_verify;
KG_EXTERN_C kg_hook life_pentomino_setup;
KG_EXTERN_C kg_hook life_pentomino_verify;

KG_GPU_HOOK(life_prepare);
KG_GPU_HOOK(life_launch);
KG_GPU_HOOK(life_packed_launch);

#endif
