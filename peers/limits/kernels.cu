/* Each kernel saturates one unit and leaves the others nearly idle.
 *
 * Memory: 16-byte accesses, and more loads in flight than the latency needs. Rates: a full SM of
 * threads with independent chains, unrolled until the loop itself is under 1% of the instructions,
 * and running for a millisecond so that the launch is too. */
#include "peaks.h"

enum { THREADS = 256, PIECE_VECTORS = LIMITS_PIECE_WORDS / LIMITS_VECTOR_WORDS };

static __device__ unsigned thread_index() {
    return blockIdx.x * THREADS + threadIdx.x;
}

__global__ void __launch_bounds__(THREADS)
    limits_copy_kernel(const uint4 *source, unsigned vectors, uint4 *target) {
    if (thread_index() < vectors)
        target[thread_index()] = __ldg(&source[thread_index()]);
}

/* One warp a piece. */
__global__ void __launch_bounds__(THREADS)
    limits_read_kernel(const uint4 *source, unsigned vectors, uint32_t *sums) {
    const unsigned piece = thread_index() / LIMITS_LANES, lane = threadIdx.x % LIMITS_LANES;
    uint4 loaded[PIECE_VECTORS / LIMITS_LANES];
#pragma unroll
    for (unsigned i = 0; i < KG_COUNT(loaded); i++) {
        unsigned at = piece * PIECE_VECTORS + i * LIMITS_LANES + lane;
        loaded[i] = at < vectors ? __ldg(&source[at]) : uint4{};
    }
    uint32_t sum = 0;
#pragma unroll
    for (uint4 vector : loaded)
        sum += vector.x + vector.y + vector.z + vector.w;
    for (int distance = LIMITS_LANES / 2; distance > 0; distance /= 2)
        sum += __shfl_down_sync(~0U, sum, distance);
    if (lane == 0 && piece * PIECE_VECTORS < vectors)
        sums[piece] = sum;
}

__global__ void __launch_bounds__(THREADS) limits_fma_kernel(float term, float *sums) {
    float values[LIMITS_CHAINS], sum = 0;
    for (unsigned chain = 0; chain < LIMITS_CHAINS; chain++)
        values[chain] = limits_chain_start(threadIdx.x % LIMITS_LANES, chain);
#pragma unroll 64
    for (int step = 0; step < LIMITS_FMA_STEPS; step++)
        for (float &value : values)
            value = fmaf(value, LIMITS_FMA_FACTOR, term);
    for (float value : values)
        sum += value;
    sums[thread_index()] = sum;
}

/* The step arrives at run time, so that the compiler cannot share a root between two chains. */
__global__ void __launch_bounds__(THREADS) limits_rsqrt_kernel(float increment, float *sums) {
    float values[LIMITS_CHAINS], totals[LIMITS_CHAINS] = {}, sum = 0;
    for (unsigned chain = 0; chain < LIMITS_CHAINS; chain++)
        values[chain] = limits_chain_start(threadIdx.x % LIMITS_LANES, chain);
#pragma unroll 8
    for (int step = 0; step < LIMITS_RSQRT_STEPS; step++)
        for (unsigned chain = 0; chain < LIMITS_CHAINS; chain++) {
            float root;
            asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(root) : "f"(values[chain]));
            totals[chain] += root;
            values[chain] += increment;
        }
    for (float total : totals)
        sum += total;
    sums[thread_index()] = sum;
}

template <bool TRILINEAR>
__global__ void __launch_bounds__(THREADS)
    limits_fetch_kernel(cudaTextureObject_t texture, float *sums) {
    const unsigned lane = threadIdx.x % LIMITS_LANES;
    float sum = 0;
#pragma unroll 1
    for (unsigned row = 0; row < LIMITS_FETCH_SIDE; row++) {
        float y = limits_fetch_y(lane, row), row_sum = 0;
#pragma unroll
        for (unsigned column = 0; column < LIMITS_FETCH_SIDE; column++) {
            float x = limits_fetch_x(lane, column);
            row_sum += TRILINEAR ? tex3D<float>(texture, x, y, LIMITS_FETCH_Z)
                                 : tex2D<float>(texture, x, y);
        }
        sum += row_sum;
    }
    sums[thread_index()] = sum;
}

static unsigned source_vectors(kg_run *run) {
    return kg_count(run, "source") / LIMITS_VECTOR_WORDS;
}

void limits_copy_launch(kg_run *run) {
    limits_copy_kernel<<<kg_blocks(source_vectors(run), THREADS), THREADS, 0, kg_stream(run)>>>(
        KG_DATA(uint4, run, "source"), source_vectors(run), KG_DATA(uint4, run, "target"));
}

void limits_memcpy_launch(kg_run *run) {
    KG_CUDA(run, cudaMemcpyAsync(kg_data(run, "target"), kg_data(run, "source"),
                                 source_vectors(run) * sizeof(uint4), cudaMemcpyDefault,
                                 kg_stream(run)));
}

void limits_read_launch(kg_run *run) {
    unsigned blocks = kg_blocks(kg_count(run, "target"), THREADS / LIMITS_LANES);
    limits_read_kernel<<<blocks, THREADS, 0, kg_stream(run)>>>(
        KG_DATA(uint4, run, "source"), source_vectors(run), KG_DATA(uint32_t, run, "target"));
}

template <typename Argument>
static void launch_rate(kg_run *run, void (*kernel)(Argument, float *), Argument argument) {
    kernel<<<kg_blocks(kg_count(run, "sums"), THREADS), THREADS, 0, kg_stream(run)>>>(
        argument, KG_DATA(float, run, "sums"));
}

void limits_fma_launch(kg_run *run) {
    launch_rate(run, limits_fma_kernel, LIMITS_FMA_TERM);
}

void limits_rsqrt_launch(kg_run *run) {
    launch_rate(run, limits_rsqrt_kernel, 1.0F);
}

static cudaTextureObject_t texture;

void limits_fetch_prepare(kg_run *run) {
    const size_t side = LIMITS_TEXTURE_SIDE, depth = limits_fetch_planes(run) == 2 ? side : 0;
    const cudaChannelFormatDesc format = cudaCreateChannelDesc<uint8_t>();
    cudaMemcpy3DParms copy = {};
    KG_CUDA(run, cudaMalloc3DArray(&copy.dstArray, &format, {side, side, depth}));
    kg_defer(
        run, [](void *array) { cudaFreeArray((cudaArray_t)array); }, copy.dstArray);
    copy.srcPtr = {kg_data(run, "texels"), side, side, side};
    copy.extent = {side, side, depth ? depth : 1};
    copy.kind = cudaMemcpyDeviceToDevice;
    KG_CUDA(run, cudaMemcpy3DAsync(&copy, kg_stream(run)));

    cudaResourceDesc resource = {};
    resource.res.array.array = copy.dstArray;
    cudaTextureDesc sampling = {};
    sampling.filterMode = cudaFilterModeLinear;
    sampling.readMode = cudaReadModeNormalizedFloat;
    KG_CUDA(run, cudaCreateTextureObject(&texture, &resource, &sampling, NULL));
    kg_defer(
        run, [](void *) { cudaDestroyTextureObject(texture); }, NULL);
}

void limits_fetch_launch(kg_run *run) {
    launch_rate(
        run, limits_fetch_planes(run) == 2 ? limits_fetch_kernel<true> : limits_fetch_kernel<false>,
        texture);
}
