/* 2 FLOP a tap for 8 bytes a sample in FP32, so bound by arithmetic beyond about 80 taps.
 *
 * The direct kernel loads a sample and a tap for every product, and so measures the L1 cache. */
#include "fir.h"

enum { DIRECT_THREADS = 256 };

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
    __device__ T sample(unsigned channel, int n) const {
        return __ldg(n >= 0 ? &signal[channel][n] : &history[channel][tap_count + n]);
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
        filter_blocks<double>(run, signal, filtered, queue_direct);
    else
        filter_blocks<float>(run, signal, filtered, queue_direct);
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
