/* A block in bands of rows. A band is finished while its sums are still in the cache. */
#include "backend/cpu/kernels/block.h"
#include "backend/cpu/kernels/blocking.h"

/* One of `count` shares of the memory that holds a block's B. */
static Matrix share_of_b(const Product *product, Block block, int index, int count) {
    if (!product->b.words) {
        const Matrix b = unpacked_of(product, block);
        return matrix_rows(b, share_of(b.rows, 1, index, count));
    }
    const int words = words_for(product->a.type, range_size(block.depth));
    const Range steps = share_of(words, 1, index, count);
    return (Matrix){panels_at(panels_of(product, block), steps.begin, 0), TYPE_F32,
                    CEIL_DIV(range_size(block.columns), PANEL), range_size(steps) * PANEL,
                    (size_t)product->b.steps * PANEL};
}

/* This band's outputs, the next one's A, and this band's share of the next block's B, which would
 * otherwise come from main memory all at once. */
static void look_past_band(const Walk *walk, int band, int bands) {
    const Product *product = walk->product;
    const Block block = walk->block, next = walk->next, below = band + 1 < bands ? block : next;
    const Range rows = rows_of(block, BAND_ROWS, band);
    Ahead *ahead = walk->ahead;
    ahead_clear(ahead);
    if (walk->last)
        look_ahead(ahead, matrix_part(product->out, rows, block.columns));
    if (walk->last && has_own_slope(product))
        look_ahead(ahead, matrix_part(product->slope, rows, block.columns));
    look_ahead(ahead,
               matrix_part(product->a, rows_of(below, BAND_ROWS, (band + 1) % bands), below.depth));
    look_ahead(ahead, share_of_b(product, next, band, bands));
}

/* Whole tiles of fp32 that need no finishing are summed where they belong. */
static bool sums_in_place(const Product *product, Matrix out) {
    const bool plain = product->then == THEN_ADD || (product->then == THEN_STORE && !product->bias);
    return plain && out.type == TYPE_F32 && product->a.type == TYPE_F32 &&
           out.rows % TILE_ROWS == 0 && out.columns % LANES == 0;
}

void walk_bands(const Walk *walk) {
    const Product *product = walk->product;
    const Block block = walk->block;
    const int bands = CEIL_DIV(range_size(block.rows), BAND_ROWS);
    for (int band = 0; band < bands; band++) {
        const Range rows = rows_of(block, BAND_ROWS, band);
        const Matrix a = whole_tiles(walk, rows),
                     out = matrix_part(product->out, rows, block.columns);
        look_past_band(walk, band, bands);
        if (sums_in_place(product, out)) {
            multiply_block(a, walk->b, out, !walk->first || product->then == THEN_ADD, walk->ahead);
            continue;
        }
        const int kept = walk->first && walk->last ? 0 : band * BAND_ROWS;
        const Matrix sums =
            matrix_part(walk->sums, (Range){kept, kept + BAND_ROWS}, (Range){0, out.columns});
        multiply_block(a, walk->b, sums, !walk->first, walk->ahead);
        if (walk->last)
            finish_rows(&(Unfinished){product, sums, rows, block.columns}, BAND_ROWS);
    }
}
