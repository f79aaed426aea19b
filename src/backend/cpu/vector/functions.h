/* The exponential and GELU on vectors: to about one part in a million, or rough, to about 1e-4, for
 * results that are then rounded to bf16 or to a byte. The polynomials are minimax fits. */
#ifndef PITH_BACKEND_CPU_FUNCTIONS_H
#define PITH_BACKEND_CPU_FUNCTIONS_H

#include <math.h>

#include "backend/cpu/vector/vector.h"

/* The highest power's coefficient comes first. */
INLINE Vec vec_polynomial(Vec x, const float *coefficients, size_t count) {
    Vec value = vec_splat(coefficients[0]);
    UNROLL for (size_t i = 1; i < count; i++) {
        value = vec_fma(value, x, vec_splat(coefficients[i]));
    }
    return value;
}

/* 2^x for x below 128. It stops at 2^-60, which keeps slow denormals out of later products. */
INLINE Vec vec_power_of_two(Vec x, const float *coefficients, size_t count) {
    x = vec_max(vec_splat(-60), x);
    return vec_scale(vec_polynomial(vec_fraction(x), coefficients, count), x);
}

INLINE Vec vec_exp2(Vec x) {
    static const float fit[] = {1.87757886e-3F, 8.98934225e-3F, 5.58263083e-2F,
                                0.240153624F,   0.693153071F,   0.999999925F};
    return vec_power_of_two(x, fit, COUNT_OF(fit));
}

INLINE Vec vec_rough_exp2(Vec x) {
    static const float fit[] = {7.80248124e-2F, 0.226067448F, 0.695833051F, 0.999925311F};
    return vec_power_of_two(x, fit, COUNT_OF(fit));
}

INLINE Vec vec_log2_normal_density(Vec square) {
    return vec_fma(square, vec_splat(-0.5F * (float)M_LOG2E),
                   vec_splat(-1.3257481F)); /* log2(1 / sqrt(2 pi)) */
}

/* x Phi(x), and its derivative. Phi is Abramowitz and Stegun's 26.2.17, whose error is under
 * 7.5e-8, and which shares its exponential with the derivative. */
INLINE Vec vec_gelu(Vec x, Vec *slope) {
    static const float series[] = {1.330274429F, -1.821255978F, 1.781477937F, -0.356563782F,
                                   0.319381530F};
    Vec density = vec_exp2(vec_log2_normal_density(x * x));
    Vec t = 1.0F / vec_fma(vec_abs(x), vec_splat(0.2316419F), vec_splat(1));
    Vec tail = density * t * vec_polynomial(t, series, COUNT_OF(series));
    Bits negative = (Bits)(x < 0);
    Vec phi = (Vec)((negative & (Bits)tail) | (~negative & (Bits)(1.0F - tail)));
    *slope = vec_fma(x, density, phi);
    return x * phi;
}

/* Each step of one polynomial waits for the last, and a core looks only a few polynomials ahead. So
 * these take their steps in turns, in an order that the compiler must keep. */
INLINE void vec_polynomials(int count, const Vec *x, const float *coefficients, size_t terms,
                            Vec *values) {
    UNROLL for (size_t term = 0; term < terms; term++) {
        const Vec coefficient = vec_splat(coefficients[term]);
        UNROLL for (int i = 0; i < count; i++) {
            values[i] = term == 0 ? coefficient : vec_accumulate(values[i], x[i], coefficient);
        }
    }
}

/* Of up to TILE_VECTORS, in place. Phi is an odd polynomial about 1/2, which reaches 0 and 1 at
 * `edge`. GELU is then within 2e-4; its common form with tanh is within 5e-4. */
INLINE void vec_rough_gelus(int count, Vec *x, Vec *slopes) {
    static const float edge = 3.9F,
                       fit[] = {2.76862269e-8F, -1.84751117e-6F, 5.28953118e-5F, -8.62362744e-4F,
                                9.01344124e-3F, -6.51362316e-2F, 0.398342804F};
    Vec within[TILE_VECTORS], squares[TILE_VECTORS], even[TILE_VECTORS];
    UNROLL for (int i = 0; i < count; i++) {
        x[i] = vec_max(vec_splat(-edge), x[i]);
        within[i] = vec_min(vec_splat(edge), x[i]);
        squares[i] = within[i] * within[i];
    }
    vec_polynomials(count, squares, fit, COUNT_OF(fit), even);
    UNROLL for (int i = 0; i < count; i++) {
        const Vec phi = vec_fma(within[i], even[i], vec_splat(0.5F));
        slopes[i] = vec_fma(within[i], vec_rough_exp2(vec_log2_normal_density(squares[i])), phi);
        x[i] *= phi;
    }
}

#endif
