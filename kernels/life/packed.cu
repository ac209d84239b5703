/* Packing and unpacking, both bound by memory. A warp takes one span of a few rows. */
#include "packed.cuh"

enum {
    WARPS = 4,
    ROWS = 8,
    VECTOR = sizeof(int4) / sizeof(int32_t),
    VECTORS = LIFE_WORDS / VECTOR
};

/* A lane has eight neighbouring cells, so one bit of each word. */
__global__ void life_pack_kernel(life life, const int32_t *__restrict__ cells,
                                 span *__restrict__ packed) {
    const int lane = threadIdx.x, across = blockIdx.x * WARPS + threadIdx.y;
    const int x = across * LIFE_SPAN + lane * LIFE_WORDS, top = blockIdx.y * ROWS;
    if (across >= life.spans)
        return;
    int4 loaded[ROWS][VECTORS] = {};
#pragma unroll
    for (int row = 0; row < ROWS; row++)
        for (int i = 0; i < VECTORS; i++)
            if (x < life.width && top + row < life.height)
                loaded[row][i] = __ldg((const int4 *)&cells[(top + row) * life.pitch + x] + i);
    span mine = {};
#pragma unroll
    for (int row = 0; row < ROWS; row++)
#pragma unroll
        for (int w = 0; w < LIFE_WORDS; w++) {
            const int4 four = loaded[row][w / VECTOR];
            const int alive[] = {four.x, four.y, four.z, four.w};
            const uint32_t bits = __ballot_sync(ALL_LANES, alive[w % VECTOR] && x + w < life.width);
            if (lane == row)
                mine.word[w] = bits;
        }
    if (lane < ROWS && top + lane < life.height)
        packed[(top + lane) * life.spans + across] = mine;
}

/* A lane has four cells of each half of the span, so that its stores fill whole sectors. */
__global__ void life_unpack_kernel(life life, const span *__restrict__ packed,
                                   int32_t *__restrict__ cells) {
    const int lane = threadIdx.x, across = blockIdx.x * WARPS + threadIdx.y;
    if (across >= life.spans)
        return;
    uint4 words[ROWS];
#pragma unroll
    for (int row = 0; row < ROWS; row++) {
        const int y = min(blockIdx.y * ROWS + row, life.height - 1);
        words[row] = ((const uint4 *)&packed[y * life.spans + across])[lane % VECTORS];
    }
#pragma unroll
    for (int row = 0; row < ROWS; row++)
        for (int half = 0; half < VECTORS; half++) {
            const int column = (half * WARP + lane) * VECTOR;
            const int x = across * LIFE_SPAN + column, y = blockIdx.y * ROWS + row;
            auto cell = [&](uint32_t word) { return (int)(word >> column / LIFE_WORDS & 1); };
            if (x < life.width && y < life.height)
                __stcs((int4 *)&cells[y * life.pitch + x],
                       make_int4(cell(words[row].x), cell(words[row].y), cell(words[row].z),
                                 cell(words[row].w)));
        }
}

void life_packed_launch(kg_run *run) {
    const life life = *KG_STATE_OF(struct life, run);
    span *packed = KG_DATA(span, run, "packed");
    const dim3 block(WARP, WARPS), grid(kg_blocks(life.spans, WARPS), kg_blocks(life.height, ROWS));
    kg_phase(run, "pack");
    life_pack_kernel<<<grid, block, 0, kg_stream(run)>>>(life, KG_DATA(int32_t, run, "start"),
                                                         packed);
    kg_phase(run, "generations");
    const span *last = life_run_generations(run, packed, KG_DATA(span, run, "spare"));
    kg_phase(run, "unpack");
    life_unpack_kernel<<<grid, block, 0, kg_stream(run)>>>(life, last,
                                                           KG_DATA(int32_t, run, "end"));
}
