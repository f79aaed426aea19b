/* The exponential and GELU on vectors, to about one part in a million. */
#ifndef PITH_BACKEND_CPU_FUNCTIONS_H
#define PITH_BACKEND_CPU_FUNCTIONS_H

#include <math.h>

#include "backend/cpu/vector/vector.h"

/* 2^x for x below 128. It is 0 below 2^-60, which keeps slow denormals out of later products. */
INLINE Vec vec_exp2(Vec x) {
    const float lowest = -60, round = 0x1.8p23F; /* adding `round` leaves an integer's bits */
    Bits vanishes = (Bits)(x < lowest);
    Vec shifted = x + round, fraction = x - (shifted - round);
    Vec power = vec_splat(1.3390863e-3F); /* interpolates 2^f at Chebyshev's nodes in [-1/2, 1/2] */
    power = vec_fma(power, fraction, vec_splat(9.6760319e-3F));
    power = vec_fma(power, fraction, vec_splat(5.5503571e-2F));
    power = vec_fma(power, fraction, vec_splat(2.4022107e-1F));
    power = vec_fma(power, fraction, vec_splat(6.9314719e-1F));
    power = vec_fma(power, fraction, vec_splat(1.0000001F));
    return (Vec)((Bits)(power * (Vec)(((Bits)shifted + 127) << 23)) & ~vanishes);
}

/* x Phi(x), and its derivative. Phi is Abramowitz and Stegun's 26.2.17, whose error is under
 * 7.5e-8, and which shares its exponential with the derivative. */
INLINE Vec vec_gelu(Vec x, Vec *slope) {
    Vec density = vec_exp2(vec_fma(x * x, vec_splat(-0.5F * (float)M_LOG2E),
                                   vec_splat(-1.3257481F))); /* log2(1 / sqrt(2 pi)) */
    Vec t = 1.0F / vec_fma(vec_abs(x), vec_splat(0.2316419F), vec_splat(1));
    Vec series = vec_fma(t, vec_splat(1.330274429F), vec_splat(-1.821255978F));
    series = vec_fma(t, series, vec_splat(1.781477937F));
    series = vec_fma(t, series, vec_splat(-0.356563782F));
    series = vec_fma(t, series, vec_splat(0.319381530F));
    Vec tail = density * t * series;
    Bits negative = (Bits)(x < 0);
    Vec phi = (Vec)((negative & (Bits)tail) | (~negative & (Bits)(1.0F - tail)));
    *slope = vec_fma(x, density, phi);
    return x * phi;
}

#endif
