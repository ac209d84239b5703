/* The potential of a unit charge, as a function of squared distance, for each dielectric.
 * `real` is the type of distances, and UNITS how many of their units make an Å. */
#ifndef ELECTROSTATICS_FIELDS_CUH
#define ELECTROSTATICS_FIELDS_CUH

#include "electrostatics.h"

/* One instruction each: CUDA's own functions add three more to rescale subnormal numbers. */
#define SPECIAL_FUNCTION(name, instruction)                                                        \
    static __device__ __forceinline__ float name(float x) {                                        \
        asm(instruction ".approx.ftz.f32 %0, %0;" : "+f"(x));                                      \
        return x;                                                                                  \
    }
SPECIAL_FUNCTION(inverse_root, "rsqrt")
SPECIAL_FUNCTION(power_of_two, "ex2")
SPECIAL_FUNCTION(reciprocal, "rcp")

/* The constant itself is applied once a point, at the end. */
struct constant_field {
    using real = float;
    static constexpr int UNITS = 1;
    __device__ float operator()(float squared) const {
        return inverse_root(fmaxf(squared, NEAREST * NEAREST));
    }
};

/* 1 / (A + B / d) = d / (A d + B) saves a division. */
struct direct_field {
    using real = float;
    static constexpr int UNITS = 1;
    __device__ float operator()(float squared) const {
        const float decay = -SCREEN_LAMBDA * SCREEN_B * M_LOG2E;
        float inverse = inverse_root(fmaxf(squared, 1e-30F));
        float d = fmaf(SCREEN_K, power_of_two(decay * squared * inverse), 1);
        return fminf(inverse, 1 / NEAREST) * d * reciprocal(fmaf(SCREEN_A, d, SCREEN_B));
    }
};

/* The table has steps of up to 2%, and FP32 would put some distances on the wrong side of one.
 * So squares are FP64, and an integer comparison corrects the approximate root. */
template <bool BY_TEXTURE> struct table_field {
    using real = double;
    static constexpr int UNITS = TABLE_STEPS;
    const float *table; /* 1 / dielectric */
    cudaTextureObject_t texture;

    __device__ float operator()(double squared) const {
        const float rough = fmaxf((float)squared, 1e-30F), inverse = inverse_root(rough);
        const unsigned nearest = min(__float2uint_rn(rough * inverse), (unsigned)TABLE_ENTRIES);
        const unsigned below =
            nearest - (__double2uint_rd(squared + TABLE_TIE) < nearest * nearest);
        const unsigned entry = min(below, TABLE_ENTRIES - 1U);
        return fminf(UNITS * inverse, 1 / NEAREST) *
               (BY_TEXTURE ? tex1Dfetch<float>(texture, entry) : __ldg(&table[entry]));
    }
};

#endif
