/* Frames go through a pipeline whose kernels never change. The words of the file `variant` say what
 * else does. It prints the seconds that all frames took. */
#include <chrono>
#include <cstdio>
#include <fstream>
#include <iterator>
#include <set>
#include <string>

enum { FRAMES = 200, STREAMS = 2, PIXELS = 1 << 20, BLOCK = 256, LINKS = 20, ROUNDS = 4000 };

static std::set<std::string> variant;
static cudaStream_t streams[STREAMS];
static float *source, *frames[STREAMS];

static bool has(const char *word) {
    return variant.count(word);
}

static __device__ void iterate(float *pixels, int rounds) {
    float *pixel = &pixels[blockIdx.x * blockDim.x + threadIdx.x], value = *pixel;
    for (int i = 0; i < rounds; i++)
        value = value * 0.5f + 0.25f;
    *pixel = value;
}

__global__ void filter(float *pixels, int rounds) {
    iterate(pixels, rounds);
}

__global__ void nudge(float *pixels) {
    pixels[threadIdx.x] += 1;
}

__global__ void refine(float *pixels, int rounds) {
    cudaTriggerProgrammaticLaunchCompletion();
    cudaGridDependencySynchronize();
    iterate(pixels, rounds);
}

static void stream_frame(int frame) {
    cudaStream_t stream = streams[has("serial") ? 0 : frame % STREAMS];
    float *pixels = frames[frame % STREAMS], *scratch;
    if (has("malloc"))
        cudaMalloc(&scratch, 2 * PIXELS * sizeof(float));
    cudaMemcpyAsync(pixels, source, PIXELS * sizeof(float), cudaMemcpyHostToDevice, stream);
    filter<<<PIXELS / BLOCK, BLOCK, 0, stream>>>(pixels, ROUNDS);
    if (has("sync"))
        cudaDeviceSynchronize();
    if (has("malloc"))
        cudaFree(scratch);
}

static void nudge_often() {
    for (int i = 0; i < LINKS; i++)
        nudge<<<1, BLOCK, 0, streams[0]>>>(frames[0]);
}

static void nudge_frame(int) {
    static cudaGraphExec_t executable;
    if (has("plain"))
        return nudge_often();
    if (!executable) {
        cudaGraph_t graph;
        cudaStreamBeginCapture(streams[0], cudaStreamCaptureModeGlobal);
        nudge_often();
        cudaStreamEndCapture(streams[0], &graph);
        cudaGraphInstantiate(&executable, graph);
    }
    cudaGraphLaunch(executable, streams[0]);
}

static void refine_frame(int) {
    cudaLaunchAttribute early = {cudaLaunchAttributeProgrammaticStreamSerialization};
    early.val.programmaticStreamSerializationAllowed = has("early");
    cudaLaunchConfig_t launch = {128, BLOCK / 2, 0, streams[0], &early, 1};
    for (int i = 0; i < LINKS; i++)
        cudaLaunchKernelEx(&launch, refine, frames[0], (int)ROUNDS);
}

/* A thumbnail after every tenth frame has about 0.5% of the kernel's time. */
static void sized_frame(int frame) {
    int blocks = has("narrow") ? 2 : 64, rounds = has("thumbnail") ? 5100 : 3200;
    filter<<<PIXELS / BLOCK, BLOCK, 0, streams[0]>>>(frames[0], ROUNDS);
    if (frame % 10 == 0)
        filter<<<blocks, BLOCK, 0, streams[0]>>>(frames[0], rounds * 64 / blocks);
}

int main() {
    std::ifstream file("variant");
    variant.insert(std::istream_iterator<std::string>(file), {});
    void (*step)(int) = has("nudges")    ? nudge_frame
                        : has("refines") ? refine_frame
                        : has("sizes")   ? sized_frame
                                         : stream_frame;
    cudaMallocHost(&source, PIXELS * sizeof(float));
    for (int i = 0; i < STREAMS; i++) {
        cudaMalloc(&frames[i], PIXELS * sizeof(float));
        cudaStreamCreate(&streams[i]);
    }
    if (has("table")) {
        float *table;
        cudaMalloc(&table, 1024);
        cudaMemcpy(table, source, 1024, cudaMemcpyHostToDevice);
        cudaDeviceSynchronize();
    }
    step(0);
    cudaDeviceSynchronize();
    auto start = std::chrono::steady_clock::now();
    for (int frame = 0; frame < FRAMES; frame++)
        step(frame);
    if (cudaDeviceSynchronize() != cudaSuccess)
        return 1;
    printf("%f\n", std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
}
