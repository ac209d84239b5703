/* Each kernel has one edit, which -DPLANTED=1 turns on. */
enum { BLOCK = 256, COUNT = 8 << 20 };
enum { spill_terms = 64, vector_terms = 2, constant_terms = 32, barrier_terms = 64 };

static __device__ size_t place() {
    return (size_t)blockIdx.x * blockDim.x + threadIdx.x;
}

static __device__ float series(float x, int terms) {
    float sum = 0;
    for (int k = 0; k < terms; k++)
        sum = sum * x * 0.9f + 1;
    return sum;
}

enum { HELD = 16 };

__global__ void __launch_bounds__(BLOCK, PLANTED ? 8 : 1) unrolled(const float *x, float *y) {
    float ratios[HELD], sums[HELD] = {};
    for (int i = 0; i < HELD; i++)
        ratios[i] = 0.9f * x[place() + i * (COUNT / HELD)];
#pragma unroll 1
    for (int k = 0; k < spill_terms; k++)
        for (int i = 0; i < HELD; i++)
            sums[i] = sums[i] * ratios[i] + 1;
    for (int i = 0; i < HELD; i++)
        y[place() + i * (COUNT / HELD)] = sums[i];
}

namespace {
__global__ void wide(const float *x, float4 *y) {
    for (size_t i = 4 * place(); i < 4 * place() + 4; i++) {
        float4 in = PLANTED ? float4{x[4 * i], x[4 * i + 1], x[4 * i + 2], x[4 * i + 3]}
                            : ((const float4 *)x)[i];
        y[i] = {series(in.x, vector_terms), series(in.y, vector_terms), series(in.z, vector_terms),
                series(in.w, vector_terms)};
    }
}
} // namespace

static __global__ void horner(const float *x, float *y) {
    float sum = 0, value = x[place()];
    for (int k = 0; k < constant_terms; k++)
#if PLANTED
        sum = sum * value * 0.9 + 1;
#else
        sum = sum * value * 0.9f + 1;
#endif
    y[place()] = sum;
}

__global__ void stepped(const float *x, float *y) {
    __shared__ float tile[BLOCK];
    tile[threadIdx.x] = x[place() ^ (BLOCK - 1)];
    __syncthreads();
    float sum = 0, ratio = 0.9f * tile[BLOCK - 1 - threadIdx.x];
#pragma unroll 1
    for (int k = 0; k < barrier_terms; k += 4) {
        for (int i = 0; i < 4; i++)
            sum = sum * ratio + 1;
        if (PLANTED)
            __syncthreads();
    }
    y[place()] = sum;
}
