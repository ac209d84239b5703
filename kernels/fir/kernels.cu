/* 2 FLOP a tap for 8 bytes a sample in FP32, so bound by arithmetic beyond about 80 taps.
 *
 * In the tiled kernel a thread keeps 28 neighbouring outputs (14 in FP64) and a sliding window of
 * samples in registers. Two 16-byte loads from shared memory then feed 112 multiply-adds.
 * The direct kernel loads a sample and a tap for every product, and so measures the L1 cache. */
#include "fir.h"

#include <cuda_pipeline.h>

enum { DIRECT_THREADS = 256, TILE_THREADS = 64 };
/* An odd number of packs a thread keeps neighbouring threads in different banks. */
enum { THREAD_PACKS = 7, TILE_PACKS = TILE_THREADS * THREAD_PACKS };

template <typename T> struct alignas(16) pack {
    static constexpr int SIZE = 16 / sizeof(T);
    T at[SIZE];
};

template <typename T> struct rows {
    T *first;
    size_t pitch;
    __device__ T *operator[](unsigned channel) const {
        return first + channel * pitch;
    }
};

/* One block of samples, for all channels. */
template <typename T> struct block {
    const T *taps;
    rows<const T> signal, history;
    rows<T> filtered, next_history;
    int tap_count, samples;

    /* A negative n, down to 1 - tap_count, is in the history. */
    __device__ const T *address(unsigned channel, int n) const {
        return n >= 0 ? &signal[channel][n] : &history[channel][tap_count + n];
    }
    __device__ T sample(unsigned channel, int n) const {
        return __ldg(address(channel, n));
    }
};

template <typename T> static __device__ void save_history(const block<T> &b, unsigned channel) {
    for (int k = threadIdx.x; k < b.tap_count; k += blockDim.x)
        b.next_history[channel][k] = b.sample(channel, b.samples - b.tap_count + k);
}

template <typename T> __global__ void fir_direct_kernel(block<T> b) {
    __shared__ T taps[FIR_MOST_TAPS];
    const unsigned channel = blockIdx.y;
    for (int k = threadIdx.x; k < b.tap_count; k += DIRECT_THREADS)
        taps[k] = b.taps[k];
    __syncthreads();
    if (blockIdx.x == 0)
        save_history(b, channel);
    const int n = blockIdx.x * DIRECT_THREADS + threadIdx.x;
    if (n >= b.samples)
        return;
    T sum = 0;
    for (int k = 0; k < b.tap_count; k++)
        sum += taps[k] * b.sample(channel, n - k);
    b.filtered[channel][n] = sum;
}

static __device__ bool is_aligned(const void *address) {
    return (uintptr_t)address % 16 == 0;
}

template <typename T> static __device__ void fetch_or_zero(T *to, const T *from, bool exists) {
    if (exists)
        __pipeline_memcpy_async(to, from, sizeof(T));
    else
        *to = 0;
}

/* Starts copying `count` packs from sample `first` on. What does not exist becomes 0. */
template <typename T>
static __device__ void fetch_samples(const block<T> &b, int first, int count, pack<T> *to) {
    constexpr int SIZE = pack<T>::SIZE;
    const T *row = b.signal[blockIdx.y];
    const int whole = is_aligned(row) ? b.samples - SIZE : -1; /* the last start of a whole pack */
#pragma unroll 1
    for (int i = threadIdx.x; i < count; i += TILE_THREADS) {
        const int n = first + i * SIZE;
        if (n >= 0 && n <= whole) {
            __pipeline_memcpy_async(&to[i], &row[n], sizeof *to);
            continue;
        }
        for (int j = 0; j < SIZE; j++)
            fetch_or_zero(&to[i].at[j], b.address(blockIdx.y, n + j),
                          n + j > -b.tap_count && n + j < b.samples);
    }
}

template <typename T>
static __device__ void store_tile(const block<T> &b, int first, const pack<T> *tile) {
    constexpr int SIZE = pack<T>::SIZE;
    T *to = b.filtered[blockIdx.y] + first;
    if (is_aligned(to) && first + TILE_PACKS * SIZE <= b.samples) {
#pragma unroll
        for (int i = 0; i < TILE_PACKS; i += TILE_THREADS)
            ((pack<T> *)to)[i + threadIdx.x] = tile[i + threadIdx.x];
        return;
    }
    for (int n = threadIdx.x; n < min(TILE_PACKS * SIZE, b.samples - first); n += TILE_THREADS)
        to[n] = ((const T *)tile)[n];
}

/* Finds the outputs at own[0] to own[THREAD_PACKS - 1]. Unrolling by the window's length turns its
 * shift into a renaming of registers. Even and odd registers are in different banks, and an FP32
 * multiply-add stalls if its sample and its sum share one. So even and odd taps have sums of their
 * own, each of which meets the samples of only one bank. */
template <typename T>
static __device__ __forceinline__ void convolve(const pack<T> *own, const pack<T> *taps,
                                                int tap_packs, pack<T> *outputs) {
    constexpr int SIZE = pack<T>::SIZE, WINDOW = THREAD_PACKS + 1, PARTS = SIZE / 2;
    T sums[THREAD_PACKS * SIZE][PARTS] = {};
    pack<T> window[WINDOW];
#pragma unroll
    for (int i = 0; i < THREAD_PACKS; i++)
        window[i] = own[i];
#pragma unroll WINDOW
    for (int step = 0; step < tap_packs; step++) {
#pragma unroll
        for (int i = THREAD_PACKS; i > 0; i--)
            window[i] = window[i - 1];
        window[0] = own[-1 - step];
        const pack<T> tap = taps[step];
#pragma unroll
        for (int k = 0; k < SIZE; k++)
#pragma unroll
            for (int n = 0; n < THREAD_PACKS * SIZE; n++)
                sums[n][k % PARTS] +=
                    tap.at[k] * window[(SIZE + n - k) / SIZE].at[(SIZE + n - k) % SIZE];
    }
#pragma unroll
    for (int n = 0; n < THREAD_PACKS * SIZE; n++)
        outputs[n / SIZE].at[n % SIZE] = PARTS == 2 ? sums[n][0] + sums[n][PARTS - 1] : sums[n][0];
}

/* Shared memory holds the taps, as many earlier samples, and the tile. */
template <typename T>
__global__ void __launch_bounds__(TILE_THREADS, 8) fir_tiled_kernel(block<T> b, int tap_packs) {
    constexpr int SIZE = pack<T>::SIZE;
    extern __shared__ uint4 shared[];
    pack<T> *taps = (pack<T> *)shared, *tile = taps + 2 * tap_packs;
    const int first = blockIdx.x * TILE_PACKS * SIZE;
    fetch_samples(b, first - tap_packs * SIZE, tap_packs + TILE_PACKS, tile - tap_packs);
#pragma unroll 1
    for (int k = threadIdx.x; k < tap_packs * SIZE; k += TILE_THREADS)
        fetch_or_zero((T *)taps + k, b.taps + k, k < b.tap_count);
    __pipeline_commit();
    if (blockIdx.x == 0)
        save_history(b, blockIdx.y);
    __pipeline_wait_prior(0);
    __syncthreads();

    pack<T> *own = tile + threadIdx.x * THREAD_PACKS, sums[THREAD_PACKS] = {};
    if (first + threadIdx.x * THREAD_PACKS * SIZE < b.samples)
        convolve(own, taps, tap_packs, sums);
    __syncthreads();
#pragma unroll
    for (int i = 0; i < THREAD_PACKS; i++)
        own[i] = sums[i];
    __syncthreads();
    store_tile(b, first, tile);
}

template <typename T> static void queue_tiled(kg_run *run, const block<T> &b, unsigned channels) {
    const int tap_packs = kg_blocks(b.tap_count, pack<T>::SIZE);
    const size_t shared_bytes = (2 * tap_packs + TILE_PACKS) * sizeof(pack<T>);
    dim3 grid(kg_blocks(b.samples, TILE_PACKS * pack<T>::SIZE), channels);
    fir_tiled_kernel<<<grid, TILE_THREADS, shared_bytes, kg_stream(run)>>>(b, tap_packs);
}

template <typename T> static void queue_direct(kg_run *run, const block<T> &b, unsigned channels) {
    dim3 grid(kg_blocks(b.samples, DIRECT_THREADS), channels);
    fir_direct_kernel<<<grid, DIRECT_THREADS, 0, kg_stream(run)>>>(b);
}

/* The histories alternate between two buffers, so that the last lands in "next_history". */
template <typename T>
static void filter_blocks(kg_run *run, const char *signal, const char *filtered,
                          void (*queue)(kg_run *, const block<T> &, unsigned)) {
    const fir_problem *p = KG_STATE_OF(fir_problem, run);
    T *histories[] = {KG_DATA(T, run, "next_history"), KG_DATA(T, run, "spare_history")};
    const T *history = KG_DATA(T, run, "history");
    for (int start = 0; start < p->samples; start += p->block) {
        T *next_history = histories[(p->samples - 1 - start) / p->block % 2];
        block<T> b = {KG_DATA(T, run, "taps"),
                      {KG_DATA(T, run, signal) + start, p->device_signal_pitch},
                      {history, p->history_pitch},
                      {KG_DATA(T, run, filtered) + start, p->device_filtered_pitch},
                      {next_history, p->history_pitch},
                      p->taps,
                      min(p->block, p->samples - start)};
        queue(run, b, p->channels);
        history = next_history;
    }
}

static void filter(kg_run *run, const char *signal, const char *filtered) {
    if (KG_STATE_OF(fir_problem, run)->is_double)
        filter_blocks<double>(run, signal, filtered, queue_tiled);
    else
        filter_blocks<float>(run, signal, filtered, queue_tiled);
}

void fir_direct_launch(kg_run *run) {
    if (KG_STATE_OF(fir_problem, run)->is_double)
        filter_blocks<double>(run, "signal", "filtered", queue_direct);
    else
        filter_blocks<float>(run, "signal", "filtered", queue_direct);
}

void fir_launch(kg_run *run) {
    filter(run, "signal", "filtered");
}

static void copy_rows(kg_run *run, const char *to, size_t to_pitch, const char *from,
                      size_t from_pitch) {
    const fir_problem *p = KG_STATE_OF(fir_problem, run);
    size_t size = p->is_double ? sizeof(double) : sizeof(float);
    KG_CUDA(run, cudaMemcpy2DAsync(kg_data(run, to), to_pitch * size, kg_data(run, from),
                                   from_pitch * size, p->samples * size, p->channels,
                                   cudaMemcpyDefault, kg_stream(run)));
}

void fir_transfer_launch(kg_run *run) {
    const fir_problem *p = KG_STATE_OF(fir_problem, run);
    kg_phase(run, "upload");
    copy_rows(run, "device_signal", p->device_signal_pitch, "signal", p->signal_pitch);
    kg_phase(run, "filter");
    filter(run, "device_signal", "device_filtered");
    kg_phase(run, "download");
    copy_rows(run, "filtered", p->filtered_pitch, "device_filtered", p->device_filtered_pitch);
}
