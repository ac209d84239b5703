/* The generations of a packed board, bound by the rate of bitwise logic: about ten operations
 * for 32 cells.
 *
 * The GPU's registers hold a window of the board for a whole pass. A lane has one span of eight
 * rows, and a warp the window's whole width. In each generation a warp offers its two outer rows to
 * its neighbours, and updates the inner six while those travel. Only a board that exceeds one
 * window has cells computed twice: there each generation spoils one more cell of a window's rim. */
#include "packed.cuh"

#include <utility>
#include <vector>

enum { ROWS = 8, WARPS = LIFE_BAND / ROWS, PAIRS = LIFE_WORDS / 2 };
enum edge { TOP, BOTTOM, EDGES };
static_assert((int)LIFE_LONGEST_PASS <= (int)LIFE_SPAN, "one span holds a rim of columns");

/* Of rows or of spans. A window starts at `first`, and is right from `begin` up to `end`. */
struct extent {
    int first, begin, end;

    __device__ bool holds(int at) const {
        return at >= begin && at < end;
    }
};

/* Between blocks. Each word travels in one store with its generation's stamp, so no fence is
 * needed. A block is at most one generation ahead of its neighbours, hence two of everything. */
struct mailbox {
    ulonglong2 stamped[2][EDGES][PAIRS][WARP];
};
static_assert(sizeof(mailbox) == LIFE_MAILBOX_WORDS * sizeof(uint32_t), "as it is declared");

/* Between the warps of a block. */
struct outer_rows {
    uint4 words[2][WARPS][EDGES][2][WARP];
};

/* Bit-sliced: for each of 32 cells, a number from 0 to 3. */
struct sum {
    uint32_t ones, twos;
};

struct span_sums {
    sum word[LIFE_WORDS];
};

/* Volatile, or the inner rows' updates would be moved behind the wait that they are to cover. */
template <int TABLE> static __device__ uint32_t logic(uint32_t a, uint32_t b, uint32_t c) {
    uint32_t result;
    asm volatile("lop3.b32 %0, %1, %2, %3, %4;"
                 : "=r"(result)
                 : "r"(a), "r"(b), "r"(c), "n"(TABLE));
    return result;
}

static __device__ sum add(uint32_t a, uint32_t b, uint32_t c) {
    enum { PARITY = 0x96, MAJORITY = 0xE8 };
    return {logic<PARITY>(a, b, c), logic<MAJORITY>(a, b, c)};
}

/* Each cell plus its left and right neighbours. The bits from the next lanes are shifted by
 * multiplying, which uses an idle unit, and gives the outermost lanes dead neighbours. */
static __device__ __forceinline__ span_sums sum_across(const span &row) {
    const uint32_t *word = row.word, first = word[0], last = word[LIFE_WORDS - 1];
    const uint32_t left =
        2 * last + __umulhi(__shfl_up_sync(ALL_LANES, last, 1), 2 * min(threadIdx.x, 1));
    const uint32_t right = (first >> 1) + __shfl_down_sync(ALL_LANES, first, 1) *
                                              (min(WARP - 1 - threadIdx.x, 1) << 31);
    span_sums sums;
#pragma unroll
    for (int w = 0; w < LIFE_WORDS; w++)
        sums.word[w] =
            add(w ? word[w - 1] : left, word[w], w + 1 < LIFE_WORDS ? word[w + 1] : right);
    return sums;
}

/* A cell lives if its 3 x 3 square holds three, or holds four with itself among them. The three
 * tables come from a search, and tests/test_peers.py tries them on every square. */
static __device__ uint32_t next_cells(sum above, sum level, sum below, uint32_t alive) {
    const sum low = add(above.ones, level.ones, below.ones);
    const sum high = add(above.twos, level.twos, below.twos);
    const uint32_t partial = logic<0x16>(low.ones, low.twos, high.twos);
    return logic<0x54>(low.ones, alive, logic<0xD6>(high.ones, high.twos, partial));
}

static __device__ span columns_on_board(const life &life, int across) {
    span columns;
#pragma unroll
    for (int w = 0; w < LIFE_WORDS; w++) {
        const int outside = ((across + 1) * LIFE_SPAN + w - life.width) / LIFE_WORDS;
        columns.word[w] = __funnelshift_rc(~0U, 0, max(outside, 0));
    }
    return columns;
}

struct exchange {
    mailbox *mail; /* this block's */
    outer_rows *shared;
    uint32_t stamp;

    __device__ bool ends_block(edge edge) const {
        return threadIdx.y == (edge == TOP ? 0 : WARPS - 1);
    }

    __device__ __forceinline__ void offer(edge edge, const span &row) const {
        if (!ends_block(edge)) {
            for (int half = 0; half < 2; half++)
                shared->words[stamp % 2][threadIdx.y][edge][half][threadIdx.x] =
                    ((const uint4 *)&row)[half];
            return;
        }
        const uint64_t high = (uint64_t)stamp << 32;
#pragma unroll
        for (int pair = 0; pair < PAIRS; pair++)
            asm volatile("st.relaxed.gpu.global.v2.u64 [%0], {%1, %2};" ::"l"(
                             &mail->stamped[stamp % 2][edge][pair][threadIdx.x]),
                         "l"(high | row.word[2 * pair]), "l"(high | row.word[2 * pair + 1]));
    }

    /* The row beyond that edge. The block must have met since the offers. */
    __device__ __forceinline__ span take(edge edge) const {
        const int step = edge == TOP ? -1 : 1, facing = edge == TOP ? BOTTOM : TOP;
        span row = {};
        if (!ends_block(edge)) {
            for (int half = 0; half < 2; half++)
                ((uint4 *)&row)[half] =
                    shared->words[stamp % 2][threadIdx.y + step][facing][half][threadIdx.x];
            return row;
        }
        for (bool is_stale = blockIdx.x + step < gridDim.x; is_stale;) {
            uint64_t stamped[LIFE_WORDS];
#pragma unroll
            for (int pair = 0; pair < PAIRS; pair++)
                asm volatile("ld.relaxed.gpu.global.v2.u64 {%0, %1}, [%2];"
                             : "=l"(stamped[2 * pair]), "=l"(stamped[2 * pair + 1])
                             : "l"(&mail[step].stamped[stamp % 2][facing][pair][threadIdx.x]));
            uint32_t others = 0;
#pragma unroll
            for (int w = 0; w < LIFE_WORDS; w++) {
                row.word[w] = stamped[w];
                others |= (uint32_t)(stamped[w] >> 32) ^ stamp;
            }
            is_stale = __any_sync(ALL_LANES, others);
        }
        return row;
    }
};

/* Cells beyond `columns` and `row_count` lie outside the board, and stay dead. */
template <bool OVERHANGS>
static __device__ __forceinline__ void advance(span (&rows)[ROWS], const span &columns,
                                               int row_count, const exchange &neighbours) {
    span_sums sums[ROWS];
    auto update = [&](int row, const span_sums &above, const span_sums &below) {
        const uint32_t inside = (row - row_count) >> 31;
#pragma unroll
        for (int w = 0; w < LIFE_WORDS; w++) {
            uint32_t &cells = rows[row].word[w];
            cells = next_cells(above.word[w], sums[row].word[w], below.word[w], cells);
            if (OVERHANGS)
                cells = logic<0x80>(cells, columns.word[w], inside);
        }
    };
    neighbours.offer(TOP, rows[0]);
    neighbours.offer(BOTTOM, rows[ROWS - 1]);
#pragma unroll
    for (int row = 0; row < ROWS; row++) {
        sums[row] = sum_across(rows[row]);
        if (row >= 2)
            update(row - 1, sums[row - 2], sums[row]);
    }
    __syncthreads();
    update(0, sum_across(neighbours.take(TOP)), sums[1]);
    update(ROWS - 1, sums[ROWS - 2], sum_across(neighbours.take(BOTTOM)));
}

struct pass {
    const span *from;
    span *to;
    mailbox *mail;
    extent down, across;
    uint32_t first_stamp, generations;
};

template <bool OVERHANGS>
__global__ void __launch_bounds__(WARP *WARPS, 1) life_packed_kernel(life life, pass pass) {
    __shared__ outer_rows shared;
    const int across = pass.across.first + threadIdx.x;
    const int top = pass.down.first + blockIdx.x * LIFE_BAND + threadIdx.y * ROWS;
    const span columns = columns_on_board(life, across);
    span rows[ROWS] = {};
#pragma unroll
    for (int row = 0; row < ROWS; row++)
        if (across < life.spans && top + row < life.height)
            rows[row] = pass.from[(top + row) * life.spans + across];
#pragma unroll 1
    for (uint32_t generation = 0; generation < pass.generations; generation++)
        advance<OVERHANGS>(rows, columns, life.height - top,
                           {pass.mail + blockIdx.x, &shared, pass.first_stamp + generation});
#pragma unroll
    for (int row = 0; row < ROWS; row++)
        if (pass.across.holds(across) && pass.down.holds(top + row))
            pass.to[(top + row) * life.spans + across] = rows[row];
}

/* The board's own sides need no rim. */
static std::vector<extent> cover(int length, int window, int rim) {
    std::vector<extent> extents;
    for (int begin = 0; begin < length; begin = extents.back().end) {
        const int first = max(begin - rim, 0);
        extents.push_back({first, begin, first + window >= length ? length : first + window - rim});
    }
    return extents;
}

/* Cooperatively, because blocks that wait for each other must all be resident. */
static void launch(kg_run *run, life life, pass pass, int window_rows) {
    const unsigned blocks = kg_blocks(min(life.height - pass.down.first, window_rows), LIFE_BAND);
    const bool overhangs = pass.down.first + (int)blocks * LIFE_BAND > life.height ||
                           (pass.across.first + WARP) * LIFE_SPAN > life.width;
    const auto kernel = overhangs ? life_packed_kernel<true> : life_packed_kernel<false>;
    void *arguments[] = {&life, &pass};
    KG_CUDA(run, cudaLaunchCooperativeKernel((void *)kernel, blocks, dim3(WARP, WARPS), arguments,
                                             0, kg_stream(run)));
}

const span *life_run_generations(kg_run *run, span *board, span *spare) {
    const life life = *KG_STATE_OF(struct life, run);
    const int window_rows = LIFE_BAND * kg_device_info(run)->multiprocessors;
    const int per_pass = min(life.per_pass, window_rows / 4);
    mailbox *mail = KG_DATA(mailbox, run, "mail");
    KG_CUDA(run,
            cudaMemsetAsync(mail, 0, kg_count(run, "mail") * sizeof(uint32_t), kg_stream(run)));
    uint32_t stamp = 1;
    for (int left = life.generations; left > 0; left -= per_pass, std::swap(board, spare)) {
        const uint32_t generations = min(left, per_pass);
        for (extent down : cover(life.height, window_rows, generations))
            for (extent across : cover(life.spans, WARP, 1)) {
                launch(run, life, {board, spare, mail, down, across, stamp, generations},
                       window_rows);
                stamp += generations;
            }
    }
    return board;
}
