#include "signals.h"

#include <string>
#include <vector>

int main(int, char **argv) {
    bool smooths = std::string(argv[1]) == "smooth";
    int count = std::stoi(argv[2]);
    size_t bytes = count * sizeof(float);
    std::vector<float> input(count), output(count);
    for (int i = 0; i < count; i++)
        input[i] = i % 97;
    float *from, *to;
    cudaMalloc(&from, bytes);
    cudaMalloc(&to, bytes);
    cudaMemcpy(from, input.data(), bytes, cudaMemcpyHostToDevice);
    (smooths ? signals::smooth : signals::scale)(from, to, count);
    if (cudaMemcpy(output.data(), to, bytes, cudaMemcpyDeviceToHost) != cudaSuccess)
        return 1;
    for (int i = 0; i < count; i++) {
        int opposite = i ^ (signals::TILE - 1);
        float sum = input[i] + (opposite < count ? input[opposite] : 0);
        if (output[i] != (smooths ? sum : 3 * input[i]))
            return 1;
    }
}
