enum { TURNS = 20000, THREADS = 256 };

__global__ void compiled_settle(float *values) {
    float value = values[blockIdx.x * THREADS + threadIdx.x];
    for (int turn = 0; turn < TURNS; turn++)
        value = value * 0.5f + 0.25f;
    values[blockIdx.x * THREADS + threadIdx.x] = value;
}

extern "C" void settle(float *values, int count) {
    compiled_settle<<<count / THREADS, THREADS>>>(values);
}
