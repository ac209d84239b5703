__global__ void product(const float *a, const float *b, float *c, int n) {
    __shared__ float as[32][32], bs[32][32];
    int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * 32 + y, column = blockIdx.x * 32 + x;
    float sum = 0;
    for (int at = 0; at < n; at += 32) {
        as[y][x] = a[row * n + at + x];
        bs[y][x] = b[(at + y) * n + column];
        __syncthreads();
        for (int k = 0; k < 32; k++)
            sum += as[y][k] * bs[k][x];
        __syncthreads();
    }
    c[row * n + column] = sum;
}
