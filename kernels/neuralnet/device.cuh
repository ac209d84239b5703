/* A neuron's arithmetic on the device. */
#ifndef NEURALNET_DEVICE_CUH
#define NEURALNET_DEVICE_CUH

#include "neuralnet.h"

enum { WARP = 32 };

struct unit {
    neuralnet_activation kind;
    float steepness;

    template <typename Real> __device__ Real activate(Real sum) const {
        const Real x = steepness * sum;
        return kind == SYMMETRIC ? tanh(x) : 1 / (1 + exp(-2 * x));
    }

    __device__ float derivative(float value) const {
        if (kind == SYMMETRIC) {
            const float y = fminf(fabsf(value), 0.98f);
            return steepness * (1 - y * y);
        }
        const float y = fminf(fmaxf(value, 0.01f), 0.99f);
        return 2 * steepness * y * (1 - y);
    }

    /* In FP64, because the logarithm magnifies the rounding of a saturated output. */
    __device__ float output_delta(float sum, float target, double *squares) const {
        const double y = activate<double>(sum), r = (target - y) * (kind == SYMMETRIC ? 0.5 : 1);
        *squares += r * r;
        const float error = fabs(r) > 0.9999999
                                ? copysignf(17, r)
                                : copysignf(log1pf((float)(2 * fabs(r)) / (float)(1 - fabs(r))), r);
        return error * derivative(y);
    }
};

template <typename Real> static __device__ Real warp_sum(Real value) {
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        value += __shfl_xor_sync(~0U, value, distance);
    return value;
}

/* rules.cu: both keep "matrices" equal to "weights". The first starts from "initial_weights"; the
 * second adds "slope_parts" up into the epoch's slopes, and moves the weights by them. */
void neuralnet_queue_start(kg_run *run);
void neuralnet_queue_update(kg_run *run, unsigned epoch);

#endif
