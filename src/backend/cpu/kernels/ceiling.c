/* The most that the cores can multiply: independent sums that never leave their registers. */
#include <omp.h>

#include "backend/cpu/kernels/kernels.h"

enum { CHAINS = 12, ROUNDS = 1 << 19, TRIES = 25 };

INLINE float multiply_in_registers(ElementType type) {
    Vec sums[CHAINS], factor = vec_splat(0.5F), total = vec_splat(0);
    UNROLL for (int chain = 0; chain < CHAINS; chain++) {
        sums[chain] = vec_splat((float)chain);
    }
    for (int round = 0; round < ROUNDS; round++) {
        UNROLL for (int chain = 0; chain < CHAINS; chain++) {
            sums[chain] = type == TYPE_BF16 ? vec_dot_bf16(factor, factor, sums[chain])
                                            : vec_accumulate(factor, factor, sums[chain]);
        }
    }
    UNROLL for (int chain = 0; chain < CHAINS; chain++) {
        total += sums[chain];
    }
    return vec_sum(total);
}

double measure_ceiling(Backend *backend) {
    const bool is_bf16 = backend->activations == TYPE_BF16;
    const int parts = cpu_of(backend)->parts;
    double least = 0;
    for (int try = 0; try < TRIES; try++) {
        double start = omp_get_wtime();
#pragma omp parallel for
        for (int part = 0; part < parts; part++) {
            volatile float kept =
                is_bf16 ? multiply_in_registers(TYPE_BF16) : multiply_in_registers(TYPE_F32);
            (void)kept;
        }
        double seconds = omp_get_wtime() - start;
        least = try == 0 ? seconds : MIN(least, seconds);
    }
    return (double)parts * ROUNDS * CHAINS * LANES * (is_bf16 ? 2 : 1) / least;
}
