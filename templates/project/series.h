/* The code under test. The kernel and its CPU form both call it. */
#include <kernelgate.h>
#include <math.h>

enum { TERMS = 16 };

/* 1 + x + x^2 + ... */
KG_INLINE float series(float x) {
    float sum = 0;
    for (int k = 0; k < TERMS; k++)
        sum = sum * x + 1;
    return sum;
}

KG_GPU_HOOK(series_launch);
