#ifndef LIFE_H
#define LIFE_H

#include <kernelgate.h>

enum life_kernel { LIFE_TEXTURED, LIFE_PLAIN, LIFE_PACKED };

/* A packed row is cut into spans of columns. A block takes a band of rows, and has a mailbox. */
enum { LIFE_WORDS = 8, LIFE_SPAN = 32 * LIFE_WORDS, LIFE_BAND = 64, LIFE_MAILBOX_WORDS = 2048 };
enum { LIFE_LONGEST_PASS = 128 };

/* Buffers: "start" in, "end" out, and with read-back "history", which holds every generation.
 * A cell is a 32-bit 0 or 1. */
struct life {
    enum life_kernel kernel;
    int width, height, pitch, generations;
    int spans, per_pass;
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
