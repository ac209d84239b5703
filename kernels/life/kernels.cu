/* One thread a cell and one launch a generation, between two boards that take turns.
 *
 * The textured kernel is bound by its nine fetches a cell, and gets the dead border from the
 * texture unit. The plain kernel moves 8 bytes a cell, and leaves reuse to the L1 cache. */
#include "life.h"

#include <initializer_list>

enum { BLOCK_WIDTH = 32, BLOCK_HEIGHT = 8 };
enum board { START, SPARE, END };
static const char *const board_names[] = {"start", "spare", "end"};

struct textured_board {
    cudaTextureObject_t texture;
    __device__ int at(const life &, int x, int y) const {
        return tex2D<int>(texture, x + 0.5F, y + 0.5F);
    }
};

struct plain_board {
    const int32_t *cells;
    __device__ int at(const life &life, int x, int y) const {
        bool inside = x >= 0 && y >= 0 && x < life.width && y < life.height;
        return inside ? cells[y * life.pitch + x] : 0;
    }
};

template <typename Board> __global__ void life_kernel(life life, Board board, int32_t *next) {
    int x = blockIdx.x * BLOCK_WIDTH + threadIdx.x, y = blockIdx.y * BLOCK_HEIGHT + threadIdx.y;
    if (x >= life.width || y >= life.height)
        return;
    int alive = board.at(life, x, y), neighbours = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            if (dx || dy)
                neighbours += board.at(life, x + dx, y + dy);
    next[y * life.pitch + x] = neighbours == 3 || (neighbours == 2 && alive);
}

static void bind_texture(kg_run *run, life *life, board board) {
    cudaResourceDesc resource = {};
    resource.resType = cudaResourceTypePitch2D;
    resource.res.pitch2D = {kg_data(run, board_names[board]), cudaCreateChannelDesc<int>(),
                            (size_t)life->width, (size_t)life->height,
                            life->pitch * sizeof(int32_t)};
    cudaTextureDesc sampling = {};
    sampling.addressMode[0] = sampling.addressMode[1] = cudaAddressModeBorder;
    sampling.filterMode = cudaFilterModePoint;
    cudaTextureObject_t texture;
    KG_CUDA(run, cudaCreateTextureObject(&texture, &resource, &sampling, NULL));
    life->textures[board] = texture;
    kg_defer(
        run, [](void *handle) { cudaDestroyTextureObject((cudaTextureObject_t)handle); },
        (void *)texture);
}

void life_prepare(kg_run *run) {
    life *life = KG_STATE_OF(struct life, run);
    if (life->kernel == LIFE_TEXTURED)
        for (board board : {START, SPARE, END})
            bind_texture(run, life, board);
}

static void step(kg_run *run, const life &life, board from, int32_t *next) {
    dim3 grid(kg_blocks(life.width, BLOCK_WIDTH), kg_blocks(life.height, BLOCK_HEIGHT));
    dim3 block(BLOCK_WIDTH, BLOCK_HEIGHT);
    if (life.kernel == LIFE_TEXTURED)
        life_kernel<<<grid, block, 0, kg_stream(run)>>>(life, textured_board{life.textures[from]},
                                                        next);
    else
        life_kernel<<<grid, block, 0, kg_stream(run)>>>(
            life, plain_board{KG_DATA(int32_t, run, board_names[from])}, next);
}

static void read_back(kg_run *run, const int32_t *cells, int generation) {
    size_t count = kg_count(run, "end");
    KG_CUDA(run, cudaMemcpyAsync(KG_DATA(int32_t, run, "history") + generation * count, cells,
                                 count * sizeof *cells, cudaMemcpyDeviceToHost, kg_stream(run)));
}

void life_launch(kg_run *run) {
    const life life = *KG_STATE_OF(struct life, run);
    if (life.kernel == LIFE_PACKED)
        return life_packed_launch(run);
    board from = START;
    for (int generation = 0; generation < life.generations; generation++) {
        board to = (life.generations - generation) % 2 ? END : SPARE;
        int32_t *next = KG_DATA(int32_t, run, board_names[to]);
        step(run, life, from, next);
        if (life.read_back)
            read_back(run, next, generation);
        from = to;
    }
}
