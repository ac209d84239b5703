/* One bit a cell. Packing and unpacking are bound by memory, and the generations between them by
 * the rate of bitwise logic: about eleven operations for 32 cells.
 *
 * A warp keeps a tile of 128 x 512 cells in registers, 16 rows a lane, for up to 16 generations.
 * Each spoils one more cell of the tile's rim, so only the inner 96 x 480 are stored. Column c is
 * bit c / 4 of word c % 4: neighbouring columns are neighbouring words, with few shifts. */
#include "life.h"

enum { WARP = 32, WARPS = 4, HALO_BITS = LIFE_HALO / LIFE_WORDS };
enum { STRIP_BITS = LIFE_STRIP / LIFE_WORDS, TILE_GROUPS = WARP - 2 };
static const unsigned ALL_LANES = ~0U;
static_assert(STRIP_BITS + 2 * HALO_BITS == 32 && (int)LIFE_HALO <= (int)LIFE_GROUP,
              "a word holds a strip and two halos, and one lane holds a halo of rows");

/* A stored row has its strip in the low bits. Groups come last, so that a warp's loads coalesce. */
struct __align__(16) row_bits {
    uint32_t word[LIFE_WORDS];
};

static __device__ int row_index(const life &life, int strip, int group, int row) {
    return (strip * LIFE_GROUP + row) * life.groups + group;
}

/* A warp takes one group of one strip, and a lane four cells of each row. */
__global__ void life_pack_kernel(life life, const int32_t *__restrict__ cells,
                                 row_bits *__restrict__ packed) {
    int lane = threadIdx.x, strip = blockIdx.x * WARPS + threadIdx.y, group = blockIdx.y;
    if (strip >= life.strips)
        return;
    int x = strip * LIFE_STRIP + lane * LIFE_WORDS, top = group * LIFE_GROUP;
    int4 loaded[LIFE_GROUP] = {};
#pragma unroll
    for (int row = 0; row < LIFE_GROUP; row++)
        if (lane < STRIP_BITS && x < life.width && top + row < life.height)
            loaded[row] = __ldcs((const int4 *)&cells[(top + row) * life.pitch + x]);
    row_bits mine = {};
#pragma unroll
    for (int row = 0; row < LIFE_GROUP; row++) {
        const int alive[] = {loaded[row].x, loaded[row].y, loaded[row].z, loaded[row].w};
#pragma unroll
        for (int w = 0; w < LIFE_WORDS; w++) {
            uint32_t bits = __ballot_sync(ALL_LANES, alive[w] && x + w < life.width);
            if (lane == row)
                mine.word[w] = bits;
        }
    }
    if (lane < LIFE_GROUP)
        packed[row_index(life, strip, group, lane)] = mine;
}

__global__ void life_unpack_kernel(life life, const row_bits *__restrict__ packed,
                                   int32_t *__restrict__ cells) {
    int lane = threadIdx.x, strip = blockIdx.x * WARPS + threadIdx.y, group = blockIdx.y;
    int x = strip * LIFE_STRIP + lane * LIFE_WORDS, top = group * LIFE_GROUP;
    if (lane >= STRIP_BITS || x >= life.width)
        return;
#pragma unroll
    for (int row = 0; row < LIFE_GROUP; row++) {
        row_bits bits = packed[row_index(life, strip, group, row)];
        auto cell = [&](int w) { return (int)(bits.word[w] >> lane & 1); };
        if (top + row < life.height)
            __stcs((int4 *)&cells[(top + row) * life.pitch + x],
                   make_int4(cell(0), cell(1), cell(2), cell(3)));
    }
}

/* Bit-sliced: for each of 32 cells, a number from 0 to 3. */
struct sum {
    uint32_t ones, twos;
};

struct row_sums {
    sum word[LIFE_WORDS];
};

static __device__ sum add(uint32_t a, uint32_t b, uint32_t c) {
    return {a ^ b ^ c, (a & b) | (c & (a | b))};
}

/* Each cell plus its left and right neighbours. */
static __device__ row_sums sum_across(const row_bits &row) {
    const uint32_t *word = row.word;
    return {{add(word[3] << 1, word[0], word[1]), add(word[0], word[1], word[2]),
             add(word[1], word[2], word[3]), add(word[2], word[3], word[0] >> 1)}};
}

static __device__ row_sums from_lane(row_sums sums, int lane) {
#pragma unroll
    for (sum &sum : sums.word)
        sum = {__shfl_sync(ALL_LANES, sum.ones, lane), __shfl_sync(ALL_LANES, sum.twos, lane)};
    return sums;
}

/* A cell lives if its 3 x 3 square holds three, or holds four with itself among them. */
static __device__ uint32_t next_cells(sum above, sum level, sum below, uint32_t alive) {
    sum low = add(above.ones, level.ones, below.ones);
    sum high = add(above.twos, level.twos, below.twos);
    uint32_t one_pair = (low.twos ^ high.ones) & ~high.twos;
    uint32_t two_pairs = ~(low.twos ^ high.ones) & (high.ones ^ high.twos);
    return (low.ones & one_pair) | (~low.ones & two_pairs & alive);
}

/* Cells beyond `columns` and `row_count` lie outside the board, and stay dead. */
static __device__ void advance(row_bits (&rows)[LIFE_GROUP], const row_bits &columns,
                               int row_count) {
    row_sums level = sum_across(rows[0]), last = sum_across(rows[LIFE_GROUP - 1]);
    row_sums above = from_lane(last, threadIdx.x - 1), beyond = from_lane(level, threadIdx.x + 1);
#pragma unroll
    for (int row = 0; row < LIFE_GROUP; row++) {
        row_sums below = row + 1 < LIFE_GROUP ? sum_across(rows[row + 1]) : beyond;
        uint32_t inside = (row - row_count) >> 31;
#pragma unroll
        for (int w = 0; w < LIFE_WORDS; w++)
            rows[row].word[w] =
                next_cells(above.word[w], level.word[w], below.word[w], rows[row].word[w]) &
                columns.word[w] & inside;
        above = level;
        level = below;
    }
}

static __device__ row_bits columns_on_board(const life &life, int strip) {
    row_bits columns;
#pragma unroll
    for (int w = 0; w < LIFE_WORDS; w++) {
        int x = strip * LIFE_STRIP - LIFE_HALO + (int)threadIdx.x * LIFE_WORDS + w;
        columns.word[w] = __ballot_sync(ALL_LANES, x >= 0 && x < life.width);
    }
    return columns;
}

static __device__ row_bits load_with_halo(const life &life, const row_bits *packed, int strip,
                                          int group, int row) {
    auto load = [&](int from) {
        bool exists = from >= 0 && from < life.strips && group >= 0 && group < life.groups;
        return exists ? packed[row_index(life, from, group, row)] : row_bits{};
    };
    row_bits left = load(strip - 1), middle = load(strip), right = load(strip + 1), joined;
#pragma unroll
    for (int w = 0; w < LIFE_WORDS; w++)
        joined.word[w] = left.word[w] >> (STRIP_BITS - HALO_BITS) | middle.word[w] << HALO_BITS |
                         right.word[w] << (HALO_BITS + STRIP_BITS);
    return joined;
}

static __device__ row_bits without_halo(row_bits row) {
#pragma unroll
    for (uint32_t &word : row.word)
        word = word << HALO_BITS >> 2 * HALO_BITS;
    return row;
}

__global__ void __launch_bounds__(WARP *WARPS, 3)
    life_packed_kernel(life life, const row_bits *__restrict__ from, row_bits *__restrict__ to,
                       int generations) {
    int lane = threadIdx.x, tile = blockIdx.x * WARPS + threadIdx.y;
    int strip = tile % life.strips, group = tile / life.strips * TILE_GROUPS + lane - 1;
    row_bits rows[LIFE_GROUP], columns = columns_on_board(life, strip);
#pragma unroll
    for (int row = 0; row < LIFE_GROUP; row++)
        rows[row] = load_with_halo(life, from, strip, group, row);
    int row_count = group < 0 ? 0 : life.height - group * LIFE_GROUP;
#pragma unroll 1
    for (int generation = 0; generation < generations; generation++)
        advance(rows, columns, row_count);
    if (lane == 0 || lane > TILE_GROUPS || group >= life.groups)
        return;
#pragma unroll
    for (int row = 0; row < LIFE_GROUP; row++)
        to[row_index(life, strip, group, row)] = without_halo(rows[row]);
}

void life_packed_launch(kg_run *run) {
    const life life = *KG_STATE_OF(struct life, run);
    row_bits *boards[] = {KG_DATA(row_bits, run, "packed"), KG_DATA(row_bits, run, "spare")};
    dim3 block(WARP, WARPS), groups(kg_blocks(life.strips, WARPS), life.groups);
    unsigned tile_blocks = kg_blocks(life.strips * kg_blocks(life.groups, TILE_GROUPS), WARPS);
    kg_phase(run, "pack");
    life_pack_kernel<<<groups, block, 0, kg_stream(run)>>>(life, KG_DATA(int32_t, run, "start"),
                                                           boards[0]);
    kg_phase(run, "generations");
    int now = 0;
    for (int left = life.generations; left > 0; left -= life.per_pass, now ^= 1)
        life_packed_kernel<<<tile_blocks, block, 0, kg_stream(run)>>>(
            life, boards[now], boards[now ^ 1], min(left, life.per_pass));
    kg_phase(run, "unpack");
    life_unpack_kernel<<<groups, block, 0, kg_stream(run)>>>(life, boards[now],
                                                             KG_DATA(int32_t, run, "end"));
}
