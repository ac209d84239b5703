/* FP64 GEMMs on cuBLAS: 2 * cores - 1 for each pair of boundary indices.
 *
 * One at a time they are bound by launch latency, or by the FP64 tensor cores when they are large.
 * Batched over the pairs they are bound by memory: a core's two GEMMs move 48 bytes for each 8 *
 * rank FLOP. */
#include "gemms.cuh"

enum { WARP = 32, THREADS = 256 };

static train *train_of(kg_run *run) {
    return KG_STATE_OF(train, run);
}

/* A block a pair. */
__global__ void tensortrain_gather_kernel(train t, const double *a, const double *b, int first_pair,
                                          double *slices) {
    const int pair = first_pair + blockIdx.x, i = pair % t.boundary, j = pair / t.boundary;
    const size_t length = t.rank * t.dimension, section = gridDim.x * length;
    slices += blockIdx.x * length;
    for (size_t at = threadIdx.x; at < length; at += THREADS) {
        slices[FIRST_OF_A * section + at] = a[i + t.rank * at];
        slices[FIRST_OF_B * section + at] = b[j + t.rank * at];
        slices[LAST_OF_A * section + at] = a[train_at(&t, t.cores - 1, 0, 0, i) + at];
        slices[LAST_OF_B * section + at] = b[train_at(&t, t.cores - 1, 0, 0, j) + at];
    }
}

/* The sum of the block's values, in thread 0 and in a fixed order. */
static __device__ double block_sum(double value) {
    __shared__ double warp_sums[THREADS / WARP];
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        value += __shfl_down_sync(~0U, value, distance);
    if (threadIdx.x % WARP == 0)
        warp_sums[threadIdx.x / WARP] = value;
    __syncthreads();
    for (int warp = 1; warp < THREADS / WARP && threadIdx.x == 0; warp++)
        value += warp_sums[warp];
    return value;
}

__global__ void tensortrain_total_kernel(const double *terms, int count, double *total) {
    double sum = 0;
#pragma unroll 8
    for (int i = threadIdx.x; i < count; i += THREADS)
        sum += terms[i];
    sum = block_sum(sum);
    if (threadIdx.x == 0)
        *total = sum;
}

/* product (m x n) = x' y, for x (k x m) and y (k x n). */
static void gemm(kg_run *run, batch pairs, int m, int n, int k, matrices x, matrices y,
                 matrices product) {
    const cublasHandle_t handle = (cublasHandle_t)train_of(run)->cublas;
    const double one = 1, zero = 0;
    if (pairs.count == 1)
        KG_CHECK(run, cublasDgemm(handle, CUBLAS_OP_T, CUBLAS_OP_N, m, n, k, &one, x.first, k,
                                  y.first, k, &zero, product.first, m));
    else
        KG_CHECK(run, cublasDgemmStridedBatched(handle, CUBLAS_OP_T, CUBLAS_OP_N, m, n, k, &one,
                                                x.first, k, x.stride, y.first, k, y.stride, &zero,
                                                product.first, m, product.stride, pairs.count));
    if (pairs.synchronises)
        KG_CUDA(run, cudaStreamSynchronize(kg_stream(run)));
}

static matrices environments_of(kg_run *run) {
    const long long rank = train_of(run)->rank;
    return {KG_DATA(double, run, "environments"), rank * rank};
}

/* Carries the environments through every core but the first and the last. */
static void multiply_inner_cores(kg_run *run, batch pairs) {
    const train *t = train_of(run);
    const int r = t->rank, d = t->dimension;
    const matrices environments = environments_of(run);
    const matrices half_steps = {KG_DATA(double, run, "half_steps"), (long long)train_core_size(t)};
    for (int core = 1; core < t->cores - 1; core++) {
        const size_t start = train_at(t, core, 0, 0, 0);
        const matrices a = {KG_DATA(double, run, "a") + start, 0};
        const matrices b = {KG_DATA(double, run, "b") + start, 0};
        gemm(run, pairs, r, d * r, r, environments, a, half_steps);
        gemm(run, pairs, r, r, r * d, half_steps, b, environments);
    }
}

void tensortrain_multiply(kg_run *run, batch pairs, double *slices) {
    const int r = train_of(run)->rank, d = train_of(run)->dimension;
    const auto slice_of = [=](slice which) {
        return matrices{slices + (size_t)which * pairs.count * r * d, r * d};
    };
    const matrices half_steps = {KG_DATA(double, run, "half_steps"), r * d};
    const matrices terms = {KG_DATA(double, run, "terms") + pairs.first, 1};
    gemm(run, pairs, r, r, d, slice_of(FIRST_OF_A), slice_of(FIRST_OF_B), environments_of(run));
    multiply_inner_cores(run, pairs);
    gemm(run, pairs, r, d, r, environments_of(run), slice_of(LAST_OF_A), half_steps);
    gemm(run, pairs, 1, 1, r * d, half_steps, slice_of(LAST_OF_B), terms);
}

void tensortrain_gather(kg_run *run, batch pairs, double *slices) {
    tensortrain_gather_kernel<<<pairs.count, THREADS, 0, kg_stream(run)>>>(
        *train_of(run), KG_DATA(double, run, "a"), KG_DATA(double, run, "b"), pairs.first, slices);
}

static void contract_by_gemms(kg_run *run, batch pairs) {
    tensortrain_gather(run, pairs, KG_DATA(double, run, "slices"));
    tensortrain_multiply(run, pairs, KG_DATA(double, run, "slices"));
}

static void contract(kg_run *run, int batch_size, bool synchronises,
                     void (*contract_batch)(kg_run *, batch)) {
    const int pairs = kg_count(run, "terms");
    for (int first = 0; first < pairs; first += batch_size)
        contract_batch(run, {first, min(batch_size, pairs - first), synchronises});
    tensortrain_total_kernel<<<1, THREADS, 0, kg_stream(run)>>>(
        KG_DATA(double, run, "terms"), pairs, KG_DATA(double, run, "total"));
}

void tensortrain_batched_launch(kg_run *run) {
    contract(run, train_of(run)->batch, false, contract_by_gemms);
}

void tensortrain_single_launch(kg_run *run) {
    contract(run, 1, false, contract_by_gemms);
}

void tensortrain_synchronised_launch(kg_run *run) {
    contract(run, 1, true, contract_by_gemms);
}

void tensortrain_prepare(kg_run *run) {
    cublasHandle_t handle;
    KG_CHECK(run, cublasCreate(&handle));
    kg_defer(
        run, [](void *done) { cublasDestroy((cublasHandle_t)done); }, handle);
    KG_CHECK(run, cublasSetStream(handle, kg_stream(run))); /* resets the workspace, so first */
    KG_CHECK(run, cublasSetWorkspace(handle, kg_data(run, "workspace"), TRAIN_WORKSPACE_BYTES));
    train_of(run)->cublas = handle;
}
