/* A block in strips of rows. A strip is finished while its sums are still in the cache. */
#include "backend/cpu/kernels/block.h"

/* This strip's outputs, the next one's A, and this strip's share of the next block's B, which would
 * otherwise come from main memory all at once. */
static void look_past_strip(const Walk *walk, int strip, int strips) {
    const Product *product = walk->product;
    const Block block = walk->block, next = walk->next, below = strip + 1 < strips ? block : next;
    Ahead *ahead = walk->ahead;
    ahead_clear(ahead);
    look_ahead(ahead, matrix_part(product->a, strip_of(below, (strip + 1) % strips), below.depth));
    if (walk->last)
        look_ahead(ahead, matrix_part(product->out, strip_of(block, strip), block.columns));
    if (walk->last && has_own_slope(product))
        look_ahead(ahead, matrix_part(product->slope, strip_of(block, strip), block.columns));
    Range steps = share_of(words_for(product->a.type, range_size(next.depth)), 1, strip, strips);
    look_ahead(ahead, (Matrix){panels_at(panels_of(product, next), steps.begin, 0), TYPE_F32,
                               CEIL_DIV(range_size(next.columns), PANEL), range_size(steps) * PANEL,
                               (size_t)product->b.steps * PANEL});
}

void walk_strips(const Walk *walk) {
    const Block block = walk->block;
    const Panels b = panels_of(walk->product, block);
    const int strips = CEIL_DIV(range_size(block.rows), STRIP_ROWS);
    for (int strip = 0; strip < strips; strip++) {
        const Range rows = strip_of(block, strip);
        const int kept = walk->first && walk->last ? 0 : strip * STRIP_ROWS;
        const Matrix sums = matrix_part(walk->sums, (Range){kept, kept + STRIP_ROWS},
                                        (Range){0, range_size(block.columns)});
        look_past_strip(walk, strip, strips);
        multiply_block(whole_tiles(walk, rows), b, sums, !walk->first, walk->ahead);
        if (walk->last)
            finish_rows(&(Unfinished){walk->product, sums, rows, block.columns}, STRIP_ROWS);
    }
}
