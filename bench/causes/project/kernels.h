/* Six ways to compute y = 1 + r + r^2 + ..., where r is 0.9 x, each with its number of terms. */
#include <stddef.h>

#define KERNELS(X)                                                                                 \
    X(staged, 4)                                                                                   \
    X(batched, 4)                                                                                  \
    X(rotating, 64)                                                                                \
    X(stepped, 64)                                                                                 \
    X(tallied, 4)                                                                                  \
    X(corrected, 4)

#define DECLARE_TERMS(name, terms) name##_terms = (terms),
enum { KERNELS(DECLARE_TERMS) COUNT = 8 << 20 };

#ifdef __CUDACC__
#define DECLARE_QUEUE(name, terms) void queue_##name(const float *x, float *y, cudaStream_t stream);
KERNELS(DECLARE_QUEUE)
#endif
