/* The most that the cores can multiply: independent sums that never leave their registers. */

#include "backend/cpu/kernels/kernels.h"
#include "backend/cpu/kernels/tile.h"
#include "base/monitor.h"

enum { CHAINS = 14, ROUNDS = 1 << 19, TRIES = 25 };

/* Each returns how many words it multiplied. */

INLINE double multiply_vectors(ElementType type) {
    Vec sums[CHAINS], factor = vec_splat(0.5F), total = vec_splat(0);
    UNROLL for (int chain = 0; chain < CHAINS; chain++) {
        sums[chain] = vec_splat((float)chain);
    }
    for (int round = 0; round < ROUNDS; round++) {
        UNROLL for (int chain = 0; chain < CHAINS; chain++) {
            sums[chain] = vec_dot(type, factor, factor, sums[chain]);
        }
    }
    UNROLL for (int chain = 0; chain < CHAINS; chain++) {
        total += sums[chain];
    }
    volatile float kept = vec_sum(total);
    (void)kept;
    return (double)ROUNDS * CHAINS * LANES;
}

static double multiply(ElementType type) {
#ifdef MATRIX_UNIT
    if (type != TYPE_F32) {
        enum { UNIT_ROUNDS = ROUNDS / UNIT_SIDE };
        unit_begin();
        for (int round = 0; round < UNIT_ROUNDS; round++) {
            UNIT_DOT(type, 0, 4, 6);
            UNIT_DOT(type, 1, 4, 7);
            UNIT_DOT(type, 2, 5, 6);
            UNIT_DOT(type, 3, 5, 7);
        }
        unit_end();
        return 4.0 * UNIT_ROUNDS * UNIT_SIDE * UNIT_SIDE * UNIT_SIDE;
    }
#endif
    return type == TYPE_F32    ? multiply_vectors(TYPE_F32)
           : type == TYPE_BF16 ? multiply_vectors(TYPE_BF16)
                               : multiply_vectors(TYPE_U8);
}

typedef struct {
    ElementType type;
    double *words; /* of one part */
} Try;

static void multiply_part(const void *context, int part, int thread) {
    const Try *try = context;
    const double words = multiply(try->type);
    if (part == 0)
        *try->words = words;
}

double measure_ceiling(Backend *backend, pith_precision precision) {
    const ElementType type = precision == PITH_PRECISION_INT8   ? TYPE_U8
                             : precision == PITH_PRECISION_BF16 ? TYPE_BF16
                                                                : TYPE_F32;
    const int parts = cpu_of(backend)->parts;
    double most = 0;
    for (int try = 0; try < TRIES; try++) {
        double start = seconds_now(), words = 0;
        crew_for(parts, parts, multiply_part, &(Try){type, &words});
        const double rate =
            parts * words * WORD / (double)element_bytes(type) / (seconds_now() - start);
        most = MAX(most, rate);
    }
    return most;
}
