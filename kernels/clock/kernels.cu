/* Bound by the SM clock alone: one thread a block watches the cycle counter. The nanosecond timer,
 * which runs from another oscillator, measures the same span without the launch's overhead. */
#include "clock.h"

static __device__ uint64_t timer_ns() {
    uint64_t time;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time)::"memory");
    return time;
}

__global__ void clock_spin_kernel(uint64_t cycles, clock_spin *spins) {
    clock_spin spin = {};
    uint32_t a = CLOCK_FIRST_A, b = CLOCK_FIRST_B;
    uint64_t began = timer_ns(), start = clock64();
    while (spin.cycles < cycles) {
        a += b;
        b += a;
        spin.steps++;
        spin.short_of_it = spin.cycles;
        spin.cycles = clock64() - start;
    }
    spin.nanoseconds = timer_ns() - began;
    spin.sum = b;
    spin.seal = clock_seal(&spin, sizeof spin);
    spins[blockIdx.x] = spin;
}

__global__ void clock_gaps_kernel(uint64_t pairs, clock_gaps *result) {
    clock_gaps gaps = {0, UINT64_MAX, 0, 0, 0};
    for (; gaps.pairs < pairs; gaps.pairs++) {
        uint64_t first = clock64(), gap = clock64() - first;
        gaps.least = min(gaps.least, gap);
        gaps.most = max(gaps.most, gap);
        gaps.total += gap;
    }
    gaps.seal = clock_seal(&gaps, sizeof gaps);
    *result = gaps;
}

void clock_spin_launch(kg_run *run) {
    const clock_request *request = KG_STATE_OF(clock_request, run);
    for (size_t i = 0; i < request->spins; i++)
        clock_spin_kernel<<<1, 1, 0, kg_stream(run)>>>(
            request->cycles << (request->doubling && i % 2), KG_DATA(clock_spin, run, "spins") + i);
}

/* A block that claims all the shared memory has its SM to itself. */
void clock_per_sm_prepare(kg_run *run) {
    KG_CUDA(run,
            cudaFuncSetAttribute(clock_spin_kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                 kg_device_info(run)->shared_bytes));
}

void clock_per_sm_launch(kg_run *run) {
    const clock_request *request = KG_STATE_OF(clock_request, run);
    clock_spin_kernel<<<request->spins, 1, kg_device_info(run)->shared_bytes, kg_stream(run)>>>(
        request->cycles, KG_DATA(clock_spin, run, "spins"));
}

void clock_gaps_launch(kg_run *run) {
    clock_gaps_kernel<<<1, 1, 0, kg_stream(run)>>>(KG_STATE_OF(clock_request, run)->pairs,
                                                   KG_DATA(clock_gaps, run, "gaps"));
}
