/* A block on the matrix unit, tile by tile. While one tile is multiplied, the vector units finish
 * the one before it and prefetch for those to come.
 *
 * No struct is copied between tiles: a load that straddles two recent stores would wait for the
 * unit's slow stores too. */
#include "backend/cpu/kernels/block.h"
#include "backend/cpu/kernels/blocking.h"
#include "backend/cpu/kernels/squares.h"

#ifdef MATRIX_UNIT

/* Evenly spaced cache lines, to be asked for over a tile's steps. */
typedef struct {
    const char *next;
    size_t stride;
    int left, per_step;
} Lines;

INLINE Lines lines_of(const void *first, size_t stride, int count, int steps) {
    return (Lines){first, stride, count, CEIL_DIV(count, steps)};
}

INLINE void fetch_some(Lines *lines) {
    const int count = MIN(lines->per_step, lines->left);
    for (int i = 0; i < count; i++, lines->next += lines->stride)
        __builtin_prefetch(lines->next, 0, 2);
    lines->left -= count;
}

/* Whether the slope is another array than the output. */
INLINE bool has_own_slope(const Product *product) {
    return product->slope.data && product->slope.data != product->out.data;
}

/* The first line of each row of a tile, or the second. */
INLINE Lines tile_lines(const Matrix *matrix, Range rows, int column, int line, int steps) {
    const size_t size = element_bytes(matrix->type);
    const bool exists = matrix->data && (size_t)line * LINE < PANEL * size;
    return lines_of(exists ? (char *)matrix_at(*matrix, rows.begin, column) + line * LINE : NULL,
                    matrix->stride * size, exists ? range_size(rows) : 0, steps);
}

/* Some lines of the next block's panel at this column. Unpacked, each row of bf16 has one. */
INLINE Lines share_of_next(const Walk *walk, int column, int first, int count, int steps) {
    const int left = column < range_size(walk->next.columns) ? steps * PANEL - first : 0;
    if (left <= 0)
        return (Lines){0};
    if (!walk->next_product->b.words) {
        const Matrix b = unpacked_of(walk->next_product, walk->next);
        return first < b.rows
                   ? lines_of(matrix_at(b, first, column), b.stride * element_bytes(b.type),
                              MIN(count, b.rows - first), steps)
                   : (Lines){0};
    }
    const float *panel = panels_at(panels_of(walk->next_product, walk->next), 0, column);
    return lines_of(panel + first * WORDS_PER_LINE, LINE, MIN(count, left), steps);
}

typedef struct {
    const float *sums;
    Range rows, columns;
} Unfinished;

/* Finishes up to `count` of a tile's first rows, and takes them off. */
INLINE void finish_some(const Walk *walk, Unfinished *tile, int count) {
    const Range rows = {tile->rows.begin, MIN(tile->rows.begin + count, tile->rows.end)};
    if (range_size(rows) == 0)
        return;
    finish_tile(walk->product, tile->sums, walk->sums.stride, rows, tile->columns);
    tile->sums += (size_t)range_size(rows) * walk->sums.stride;
    tile->rows.begin = rows.end;
}

INLINE void walk_tiles(ElementType type, const Walk *walk) {
    const Product *product = walk->product;
    const Block block = walk->block;
    const int strips = CEIL_DIV(range_size(block.rows), STRIP_ROWS);
    const int panels = CEIL_DIV(range_size(block.columns), PANEL);
    const int steps = range_size(block.depth) / tile_depth(type);
    const int share = CEIL_DIV(steps * PANEL, strips); /* of a panel's lines */
    const Panels b = walk->b;
    const Matrix a = matrix_part(product->a, block.rows, block.depth);
    const Matrix edge = whole_tiles(walk, rows_of(block, STRIP_ROWS, strips - 1));
    const size_t size = element_bytes(type);
    Unfinished before = {0};
    for (int tile = 0; tile < strips * panels; tile++) {
        const int strip = tile / panels, column = tile % panels * PANEL;
        const Range rows = rows_of(block, STRIP_ROWS, strip);
        const int begin = block.columns.begin + column, end = MIN(begin + PANEL, block.columns.end);
        char *sums = walk->first && walk->last ? matrix_at(walk->sums, tile % 2 * STRIP_ROWS, 0)
                                               : matrix_at(walk->sums, strip * STRIP_ROWS, column);
        const bool at_edge = strip == strips - 1;
        const Squares s = {at_edge ? edge.data : matrix_at(a, strip * STRIP_ROWS, 0),
                           panels_at(b, 0, column),
                           sums,
                           (at_edge ? edge.stride : a.stride) * size,
                           walk->sums.stride * WORD,
                           range_size(rows) > UNIT_SIDE,
                           end - begin > UNIT_SIDE};
        Lines weights = share_of_next(walk, column, strip * share, share, steps);
        const Range written = walk->last ? rows : (Range){0};
        const int early = MAX(1, steps * 2 / 3);
        Lines out = tile_lines(&product->out, written, begin, 0, early);
        Lines more = has_own_slope(product) ? tile_lines(&product->slope, written, begin, 0, early)
                                            : tile_lines(&product->out, written, begin, 1, early);
        start_squares(s, !walk->first);
        for (int step = 0; step < steps; step++) {
            step_squares(type, s, (size_t)step);
            fetch_some(&weights);
            fetch_some(&out);
            fetch_some(&more);
            if (step > 0)
                finish_some(walk, &before, ROWS_PER_STEP);
        }
        store_squares(s);
        finish_some(walk, &before, STRIP_ROWS);
        before.sums = (float *)sums;
        before.rows = written;
        before.columns = (Range){begin, end};
    }
    finish_some(walk, &before, STRIP_ROWS);
}

void walk_on_unit(const Walk *walk) {
    if (walk->product->a.type == TYPE_BF16)
        walk_tiles(TYPE_BF16, walk);
    else
        walk_tiles(TYPE_U8, walk);
}

#endif
