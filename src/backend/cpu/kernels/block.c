/* A block in bands of rows. Each band prefetches for the next. */
#include "backend/cpu/kernels/block.h"
#include "backend/cpu/kernels/blocking.h"

/* The share of `count` that goes with some of a block's rows. */
static Range share_for(int count, Block block, Range rows) {
    const int first = block.rows.begin, all = range_size(block.rows);
    return (Range){count * (rows.begin - first) / all, count * (rows.end - first) / all};
}

/* The next block's B would otherwise come from main memory all at once. */
static Matrix share_of_next_b(const Walk *walk, Range rows) {
    const Product *product = walk->next_product;
    const Block next = walk->next;
    if (!product->b.words) {
        const Matrix b = unpacked_of(product, next);
        return matrix_rows(b, share_for(b.rows, walk->block, rows));
    }
    const Range steps =
        share_for(words_for(product->a.type, range_size(next.depth)), walk->block, rows);
    return (Matrix){panels_at(panels_of(product, next), steps.begin, 0), TYPE_F32,
                    CEIL_DIV(range_size(next.columns), PANEL), range_size(steps) * PANEL,
                    (size_t)product->b.steps * PANEL};
}

static void look_at_columns(Ahead *ahead, const void *words, Range columns) {
    if (words)
        look_ahead(ahead,
                   (Matrix){(float *)words + columns.begin, TYPE_F32, 1, range_size(columns), 0});
}

/* Outputs that are only written are left out: their stores wait beside the next tile. */
static void look_past_band(const Walk *walk, int band, int bands) {
    const Product *product = walk->product, *next = walk->next_product;
    const Block block = walk->block, below = band + 1 < bands ? block : walk->next;
    const Range rows = rows_of(block, BAND_ROWS, band);
    const Range rows_below = rows_of(below, BAND_ROWS, (band + 1) % bands);
    Ahead *ahead = walk->ahead;
    ahead_clear(ahead);
    look_ahead(ahead, share_of_next_b(walk, rows));
    if (band == 0) {
        look_at_columns(ahead, next->bias, walk->next.columns);
        look_at_columns(ahead, next->b_scales.scales, walk->next.columns);
        look_at_columns(ahead, next->b_scales.offsets, walk->next.columns);
    }
    if (band + 1 == bands && next != product)
        return;
    if (product->then == THEN_ADD || product->then == THEN_TIMES_SLOPE)
        look_ahead(ahead, matrix_part(product->then == THEN_ADD ? product->out : product->slope,
                                      rows_below, below.columns));
    look_ahead(ahead, matrix_part(product->a, rows_below, below.depth));
}

/* Whole tiles of fp32 that need no finishing are summed where they belong. */
static bool sums_in_place(const Product *product, Matrix out) {
    const bool plain = product->then == THEN_ADD || (product->then == THEN_STORE && !product->bias);
    const bool vectors_of_floats = product->a.type != TYPE_U8 && tile_rows(product->a.type) == 1;
    return plain && vectors_of_floats && out.type == TYPE_F32 && out.rows % TILE_ROWS == 0 &&
           out.columns % LANES == 0;
}

void walk_bands(const Walk *walk) {
    const Product *product = walk->product;
    const Block block = walk->block;
    const int bands = CEIL_DIV(range_size(block.rows), BAND_ROWS);
    for (int band = walk->bands.begin; band < walk->bands.end; band++) {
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
        const Corner corner = {walk->last ? product : NULL, rows.begin, block.columns.begin};
        multiply_and_finish(a, walk->b, sums, !walk->first, corner, walk->ahead);
    }
}
