#ifndef VOLUME_TEXTURES_CUH
#define VOLUME_TEXTURES_CUH

#include "volume.h"

/* Both are clamped and filtered. The table takes coordinates from 0 to 1, the voxels their own. */
struct volume_textures {
    cudaTextureObject_t table, voxels;
};

volume_textures volume_current_textures();

/* Waits for the stream, edits the table, uploads it and makes its texture anew. */
void volume_apply_edit(kg_run *run);

#endif
