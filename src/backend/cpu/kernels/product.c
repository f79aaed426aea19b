/* Each thread takes a rectangle of the output, and walks it in blocks whose piece of B stays in
 * the second-level cache. A strip of rows is finished while its sums are still in the first. */
#include "backend/cpu/kernels/product.h"

#include <limits.h>

#include "backend/cpu/kernels/tile.h"
#include "backend/cpu/onednn.h"
#include "backend/cpu/vector/functions.h"

enum { BLOCK_ROWS = 132 * TILE_ROWS, BLOCK_COLUMNS = 12 * LANES, BLOCK_STEPS = 400 };
enum { ONEDNN_ROWS = 256, MANY_ROWS = 160 };

typedef struct {
    Range rows, columns, depth;
} Block;

static Matrix carve_sums(Carver *carver) {
    return carve_matrix(carver, TYPE_F32, BLOCK_ROWS, BLOCK_COLUMNS);
}

static size_t scratch_per_part(void) {
    Carver measure = {0};
    carve_sums(&measure);
    return measure.used;
}

void *product_scratch(const Cpu *cpu, Carver *carver) {
    return carve(carver, (size_t)cpu->parts * scratch_per_part());
}

typedef struct {
    const float *sums, *bias;
    void *out, *slopes;
} Row;

INLINE void finish_vector(Then then, ElementType type, Row row, size_t j, int left) {
    Vec value = vec_load(row.sums + j), slope;
    if (row.bias)
        value += vec_get_some(row.bias, TYPE_F32, j, left);
    if (then == THEN_GELU) {
        value = vec_gelu(value, &slope);
        if (row.slopes)
            vec_set_some(row.slopes, type, j, left, slope);
    } else if (then == THEN_TIMES_SLOPE) {
        value *= vec_get_some(row.slopes, type, j, left);
    } else if (then == THEN_ADD) {
        value += vec_get_some(row.out, type, j, left);
    }
    vec_set_some(row.out, type, j, left, value);
}

INLINE void finish_rows(Then then, ElementType type, const Product *product, Matrix sums,
                        Range rows, Range columns) {
    const size_t count = (size_t)range_size(columns), whole = count - count % LANES;
    for (int i = rows.begin; i < rows.end; i++) {
        const Row row = {
            matrix_at(sums, i - rows.begin, 0),
            product->bias ? product->bias + columns.begin : NULL,
            matrix_at(product->out, i, columns.begin),
            product->slope.data ? matrix_at(product->slope, i, columns.begin) : NULL,
        };
        for (size_t j = 0; j < whole; j += LANES)
            finish_vector(then, type, row, j, LANES);
        if (whole < count)
            finish_vector(then, type, row, whole, (int)(count - whole));
    }
}

/* Has the compiler make a loop for each kind and type. */
static void finish(const Product *product, Matrix sums, Range rows, Range columns) {
    UNROLL for (Then then = THEN_STORE; then <= THEN_ADD; then++) {
        if (product->then == then && product->out.type == TYPE_BF16)
            finish_rows(then, TYPE_BF16, product, sums, rows, columns);
        else if (product->then == then)
            finish_rows(then, TYPE_F32, product, sums, rows, columns);
    }
}

static Panels panels_of(const Product *product, Block block) {
    int step = words_for(product->a.type, block.depth.begin);
    return (Panels){panels_at(product->b, step, block.columns.begin), product->b.steps};
}

/* One strip's share of the next block's B, which would otherwise come from main memory at once. */
static void look_at_next_panels(Ahead *ahead, const Product *product, Block next, int strip,
                                int strips) {
    Range steps = share_of(words_for(product->a.type, range_size(next.depth)), 1, strip, strips);
    Panels b = panels_of(product, next);
    for (int column = 0; column < range_size(next.columns); column += PANEL)
        ahead_add(ahead, panels_at(b, steps.begin, column),
                  (size_t)range_size(steps) * PANEL * WORD);
}

static void run_block(const Product *product, Block block, Block next, Matrix sums) {
    bool first = block.depth.begin == 0, last = block.depth.end == product->a.columns;
    int strips = CEIL_DIV(range_size(block.rows), TILE_ROWS);
    sums.columns = range_size(block.columns);
    for (int strip = 0; strip < strips; strip++) {
        int row = block.rows.begin + strip * TILE_ROWS;
        Range rows = {row, MIN(row + TILE_ROWS, block.rows.end)};
        Range below = {rows.end, MIN(rows.end + TILE_ROWS, block.rows.end)};
        int kept = first && last ? 0 : strip * TILE_ROWS; /* sums wait for the rest of the depth */

        Ahead ahead;
        ahead.count = 0;
        ahead_add_matrix(&ahead, matrix_part(product->a, below, block.depth));
        if (!first || !last)
            ahead_add_matrix(
                &ahead,
                matrix_rows(sums, (Range){kept + TILE_ROWS, kept + TILE_ROWS + range_size(below)}));
        if (last)
            ahead_add_matrix(&ahead, matrix_part(product->out, rows, block.columns));
        if (last && product->slope.data)
            ahead_add_matrix(&ahead, matrix_part(product->slope, rows, block.columns));
        look_at_next_panels(&ahead, product, next, strip, strips);

        Matrix strip_sums = matrix_rows(sums, (Range){kept, kept + TILE_ROWS});
        multiply_block(matrix_part(product->a, rows, block.depth), panels_of(product, block),
                       strip_sums, !first, &ahead);
        if (last)
            finish(product, strip_sums, rows, block.columns);
    }
}

/* The `index`th of the `count` nearly equal pieces of a range. */
static Range piece_of(Range range, int unit, int index, int count) {
    Range piece = share_of(range_size(range), unit, index, count);
    return (Range){range.begin + piece.begin, range.begin + piece.end};
}

static void run_rectangle(const Product *product, Range rows, Range columns, Matrix sums) {
    Range depth = {0, product->a.columns};
    int across = CEIL_DIV(range_size(columns), BLOCK_COLUMNS);
    int down = CEIL_DIV(range_size(rows), BLOCK_ROWS);
    int deep = CEIL_DIV(words_for(product->a.type, depth.end), BLOCK_STEPS);
    Block block = {0};
    for (int i = 0; i <= across * down * deep; i++) {
        Block next = {0};
        if (i < across * down * deep)
            next = (Block){piece_of(rows, TILE_ROWS, i / deep / across, down),
                           piece_of(columns, PANEL, i / deep % across, across),
                           piece_of(depth, 2 * WORDS_PER_LINE, i % deep, deep)};
        if (i > 0)
            run_block(product, block, next, sums);
        block = next;
    }
}

/* oneDNN takes the whole depth at once, and few enough rows that their sums stay in the cache. */
static void run_rectangle_on_onednn(const Cpu *cpu, int part, const Product *product,
                                    Range all_rows, Range all_columns, Matrix sums) {
    for (int row = all_rows.begin; row < all_rows.end; row += ONEDNN_ROWS)
        for (int column = all_columns.begin; column < all_columns.end; column += BLOCK_COLUMNS) {
            Range rows = {row, MIN(row + ONEDNN_ROWS, all_rows.end)};
            Range columns = {column, MIN(column + BLOCK_COLUMNS, all_columns.end)};
            int width = ROUND_UP(range_size(columns), LANES); /* finishing reads whole vectors */
            OnednnShape shape = {product->a.type, range_size(rows), product->a.columns, width};
            if (onednn_multiply(cpu->onednn, part, shape, matrix_at(product->a, row, 0),
                                panels_at(product->b, 0, column), sums.data))
                finish(product, (Matrix){sums.data, TYPE_F32, shape.rows, width, (size_t)width},
                       rows, columns);
            else
                run_rectangle(product, rows, columns, sums);
        }
}

/* The cut that leaves the busiest thread least. On a tie, threads with many rows each keep to their
 * own, which their cache holds from the operation before; with few, they share out B instead. */
static int parts_across(int parts, int rows, int columns) {
    int best = 1;
    int64_t least = INT64_MAX;
    for (int across = 1; across <= parts; across++) {
        int64_t tiles = (int64_t)CEIL_DIV(CEIL_DIV(columns, PANEL), across) *
                        CEIL_DIV(CEIL_DIV(rows, TILE_ROWS), parts / across);
        bool few_rows = rows < MANY_ROWS * (parts / best);
        if (parts % across == 0 && (tiles < least || (tiles == least && few_rows))) {
            least = tiles;
            best = across;
        }
    }
    return best;
}

void product_run(const Cpu *cpu, const Product *product, void *scratch) {
    int rows = product->out.rows, columns = product->out.columns;
    int across = parts_across(cpu->parts, rows, columns);
#pragma omp parallel for num_threads(cpu->parts)
    for (int part = 0; part < cpu->parts; part++) {
        Carver own = {scratch, (size_t)part * scratch_per_part()};
        Range own_rows = share_of(rows, TILE_ROWS, part / across, cpu->parts / across);
        Range own_columns = share_of(columns, PANEL, part % across, across);
        if (cpu->onednn)
            run_rectangle_on_onednn(cpu, part, product, own_rows, own_columns, carve_sums(&own));
        else
            run_rectangle(product, own_rows, own_columns, carve_sums(&own));
    }
}
