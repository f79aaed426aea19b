/* One block of a large product, on one thread. */
#ifndef PITH_BACKEND_CPU_BLOCK_H
#define PITH_BACKEND_CPU_BLOCK_H

#include "backend/cpu/kernels/finish.h"
#include "backend/cpu/kernels/tile.h"

#define walk_bands ISA_NAME(walk_bands)
#define walk_on_unit ISA_NAME(walk_on_unit)

typedef struct {
    Range rows, columns, depth;
} Block;

typedef struct {
    const Product *product;
    Block block;
    const Product *next_product; /* this one, or the following */
    Block next;                  /* is prefetched, and may be empty */
    bool first, last; /* of the depth; unless it is both, the whole block's sums are kept */
    Range bands;      /* those to walk; the matrix unit takes all */
    Panels b;         /* the block's own */
    Matrix sums;
    Matrix edge; /* room for a band of A */
    Ahead *ahead;
} Walk;

/* Multiplies and, if the block is the last of its depth, finishes. */
void walk_bands(const Walk *walk);

/* The same on the matrix unit, for a depth of whole tiles. */
void walk_on_unit(const Walk *walk);

INLINE Panels panels_of(const Product *product, Block block) {
    return panels_from(product->b, words_for(product->a.type, block.depth.begin),
                       block.columns.begin);
}

INLINE Matrix unpacked_of(const Product *product, Block block) {
    const Range depth = {block.depth.begin, MIN(block.depth.end, product->unpacked.rows)};
    return matrix_part(product->unpacked, depth, block.columns);
}

/* The `index`th strip or band. */
INLINE Range rows_of(Block block, int height, int index) {
    const int begin = block.rows.begin + index * height;
    return (Range){begin, MIN(begin + height, block.rows.end)};
}

/* Some rows of A in place or, if it is not whole tiles, padded. */
INLINE Matrix whole_tiles(const Walk *walk, Range rows) {
    const Matrix a = matrix_part(walk->product->a, rows, walk->block.depth);
    if (a.rows % tile_rows(a.type) == 0 && a.columns % tile_depth(a.type) == 0)
        return a;
    matrix_pad(a, walk->edge);
    return matrix_part(walk->edge, (Range){0, a.rows}, (Range){0, a.columns});
}

#endif
