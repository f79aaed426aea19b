#include "backend/cpu/kernels/block_sums.h"

#include "backend/cpu/kernels/convolution.h"

enum { MOST_ROWS = 6, MOST_VECTORS = LANES == 16 ? 4 : 2 }; /* of sums in registers */

INLINE void add_tile(int rows, int vectors, Block block, Terms terms, float *total) {
    Vec sums[MOST_ROWS][MOST_VECTORS];
    UNROLL for (int r = 0; r < rows; r++) {
        UNROLL for (int v = 0; v < vectors; v++) {
            sums[r][v] = vec_splat(0);
        }
    }
    for (size_t term = 0; term < (size_t)terms.count * terms.stride; term += (size_t)terms.stride) {
        const Vec factor = vec_splat(terms.factors[term]);
        const float *from = opaque(terms.source + terms.offsets[term]);
        UNROLL for (int r = 0; r < rows; r++) {
            UNROLL for (int v = 0; v < vectors; v++) {
                sums[r][v] = vec_fma(factor, vec_load(from + v * LANES), sums[r][v]);
            }
            from = opaque(from + block.from_row);
        }
    }
    UNROLL for (int r = 0; r < rows; r++) {
        UNROLL for (int v = 0; v < vectors; v++) {
            vec_add_to(total + v * LANES, sums[r][v]);
        }
        total = (float *)opaque(total + block.to_row);
    }
}

INLINE void add_tiles(int rows, int vectors, Block block, Sums sums) {
    for (int i = 0; i < sums.count; i++) {
        add_tile(rows, vectors, block, sums.terms, sums.totals + sums.places[i * sums.step]);
        sums.terms.offsets += sums.step;
        sums.terms.factors += sums.step;
    }
}

/* One part of the block at a time, through all sums, so that what it reads stays in the cache. */
void add_blocks(const Block *block, const Sums *all) {
    for (int row = 0; row < block->rows; row += MOST_ROWS)
        for (int vector = 0; vector < block->vectors; vector += MOST_VECTORS) {
            Sums sums = *all;
            sums.terms.source += row * block->from_row + (size_t)vector * LANES;
            sums.totals += row * block->to_row + (size_t)vector * LANES;
            UNROLL for (int rows = 1; rows <= MOST_ROWS; rows++) {
                UNROLL for (int vectors = 1; vectors <= MOST_VECTORS; vectors++) {
                    if (rows == MIN(MOST_ROWS, block->rows - row) &&
                        vectors == MIN(MOST_VECTORS, block->vectors - vector))
                        add_tiles(rows, vectors, *block, sums);
                }
            }
        }
}
