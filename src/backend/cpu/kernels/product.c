/* Each thread has a rectangle of the output, cut into blocks whose piece of B stays in the
 * second-level cache. A block is one task, and is walked in strips of rows. */
#include "backend/cpu/kernels/product.h"

#include <assert.h>

#include "backend/cpu/kernels/blocking.h"
#include "backend/cpu/kernels/tile.h"

typedef struct {
    Range rows, columns, depth;
} Block;

typedef struct {
    int down, across;
} Grid;

typedef struct {
    const Product *product;
    void *scratch;
    Grid rectangles, blocks; /* of the output, and of each rectangle */
    int deep;                /* the pieces of a block's depth */
} Plan;

/* One thread's. */
typedef struct {
    Matrix sums;
    Matrix edge; /* a strip of A that is not whole tiles, padded */
    Meanwhile *meanwhile;
    int turn; /* sums that need not wait for more depth take turns in two strips */
    size_t bytes;
} Scratch;

static Scratch lay_out(Carver carver, ElementType type) {
    Scratch s = {.sums = carve_matrix(&carver, TYPE_F32, BLOCK_ROWS, BLOCK_COLUMNS)};
    s.edge = carve_matrix(&carver, type, STRIP_ROWS, BLOCK_STEPS * WORD / (int)element_bytes(type));
    s.meanwhile = carve(&carver, sizeof *s.meanwhile);
    s.bytes = carver.used;
    return s;
}

static size_t scratch_per_thread(void) {
    return lay_out((Carver){0}, TYPE_F32).bytes;
}

void *product_scratch(const Cpu *cpu, Carver *carver) {
    return carve(carver, (size_t)cpu->parts * scratch_per_thread());
}

/* The `index`th of the `count` nearly equal pieces of a range. */
static Range piece_of(Range range, int unit, int index, int count) {
    Range piece = share_of(range_size(range), unit, index, count);
    return (Range){range.begin + piece.begin, range.begin + piece.end};
}

static int cells(Grid grid) {
    return grid.down * grid.across;
}

static Block cell_of(Block whole, Grid grid, int index) {
    return (Block){piece_of(whole.rows, STRIP_ROWS, index / grid.across, grid.down),
                   piece_of(whole.columns, PANEL, index % grid.across, grid.across), whole.depth};
}

/* Empty past the last task. */
static Block block_at(const Plan *plan, int task, int layer) {
    const Product *product = plan->product;
    const int each = cells(plan->blocks), line = LINE / (int)element_bytes(product->a.type);
    if (task == cells(plan->rectangles) * each)
        return (Block){0};
    Block all = {{0, product->out.rows},
                 {0, product->out.columns},
                 share_of(product->a.columns, line, layer, plan->deep)};
    return cell_of(cell_of(all, plan->rectangles, task / each), plan->blocks, task % each);
}

static Block strip_of(Block block, int strip) {
    block.rows.begin += strip * STRIP_ROWS;
    block.rows.end = MIN(block.rows.begin + STRIP_ROWS, block.rows.end);
    return block;
}

static Panels panels_of(const Product *product, Block block) {
    return panels_from(product->b, words_for(product->a.type, block.depth.begin),
                       block.columns.begin);
}

static bool is_last(const Product *product, Block block) {
    return block.depth.end == product->a.columns;
}

/* What the strip after this one reads and writes, and this strip's share of the next block's B,
 * which would otherwise come from main memory all at once. */
static void plan_prefetches(const Product *product, Block block, Block next, int strip, int strips,
                            Meanwhile *meanwhile) {
    meanwhile->next_line = meanwhile->line_count = 0;
    Range steps = share_of(words_for(product->a.type, range_size(next.depth)), 1, strip, strips);
    Block below = strip + 1 < strips ? strip_of(block, strip + 1) : strip_of(next, 0);
    if (!HAS_MATRIX_UNIT) /* which has no time to ask for everything */
        look_ahead(meanwhile, matrix_part(product->a, below.rows, below.depth));
    look_ahead(meanwhile, (Matrix){panels_at(panels_of(product, next), steps.begin, 0), TYPE_F32,
                                   CEIL_DIV(range_size(next.columns), PANEL),
                                   range_size(steps) * PANEL, (size_t)product->b.steps * PANEL});
    if (is_last(product, below))
        look_ahead(meanwhile, matrix_part(product->out, below.rows, below.columns));
    if (is_last(product, below) && product->slope.data && product->slope.data != product->out.data)
        look_ahead(meanwhile, matrix_part(product->slope, below.rows, below.columns));
}

static Matrix whole_tiles(Matrix a, Matrix edge) {
    if (a.rows % tile_rows(a.type) == 0 && a.columns % tile_depth(a.type) == 0)
        return a;
    matrix_pad(a, edge);
    return matrix_part(edge, (Range){0, a.rows}, (Range){0, a.columns});
}

/* Sums are finished one round late, which lets a matrix unit multiply in the meantime. A round of
 * its is one panel, since a whole strip of its sums would push A out of the cache. */
static void run_strip(const Plan *plan, Block strip, int first_row, Scratch *s) {
    const Product *product = plan->product;
    const Matrix a = whole_tiles(matrix_part(product->a, strip.rows, strip.depth), s->edge);
    const Panels b = panels_of(product, strip);
    const int width = range_size(strip.columns), round = HAS_MATRIX_UNIT ? PANEL : width;
    for (int j = 0; j < width; j += round, s->turn ^= 1) {
        const int row = plan->deep > 1 ? strip.rows.begin - first_row : s->turn * STRIP_ROWS;
        const int column = plan->deep > 1 ? j : 0, count = MIN(round, width - j);
        const Matrix sums =
            matrix_part(s->sums, (Range){row, row + a.rows}, (Range){column, column + count});
        multiply_block(a, panels_from(b, 0, j), sums, strip.depth.begin > 0, s->meanwhile);
        finish_rows(&s->meanwhile->unfinished, STRIP_ROWS);
        const int begin = strip.columns.begin + j;
        if (is_last(product, strip))
            s->meanwhile->unfinished =
                (Unfinished){product, sums, strip.rows, {begin, begin + count}};
    }
}

static void run_block(const void *context, int task, int thread) {
    const Plan *plan = context;
    const Product *product = plan->product;
    assert(plan->scratch); /* or lay_out would only measure */
    Scratch s =
        lay_out((Carver){plan->scratch, (size_t)thread * scratch_per_thread()}, product->a.type);
    meanwhile_clear(s.meanwhile);
    unit_begin();
    Block block = block_at(plan, task, 0);
    for (int layer = 1; layer <= plan->deep; layer++) {
        Block next = block_at(plan, task + layer / plan->deep, layer % plan->deep);
        const int strips = CEIL_DIV(range_size(block.rows), STRIP_ROWS);
        for (int strip = 0; strip < strips && range_size(block.columns) > 0; strip++) {
            plan_prefetches(product, block, next, strip, strips, s.meanwhile);
            run_strip(plan, strip_of(block, strip), block.rows.begin, &s);
        }
        block = next;
    }
    finish_rows(&s.meanwhile->unfinished, STRIP_ROWS);
    unit_end();
}

/* The cut that leaves the busiest thread least. On a tie, threads with many rows each keep to their
 * own, which their cache holds from the operation before; with few, they share out B instead. */
static Grid cut_for(int parts, int strips, int panels) {
    Grid best = {parts, 1};
    int64_t least = INT64_MAX;
    for (Grid grid = {.across = 1}; grid.across <= parts; grid.across++) {
        grid.down = parts / grid.across;
        int64_t tiles = (int64_t)CEIL_DIV(panels, grid.across) * CEIL_DIV(strips, grid.down);
        bool few_rows = strips * STRIP_ROWS < MANY_ROWS * best.down;
        if (cells(grid) == parts && (few_rows ? tiles <= least : tiles < least - least / 16)) {
            least = tiles;
            best = grid;
        }
    }
    return best;
}

void product_run(const Cpu *cpu, const Product *product, void *scratch) {
    const int strips = CEIL_DIV(product->out.rows, STRIP_ROWS);
    const int panels = CEIL_DIV(product->out.columns, PANEL);
    const Grid cut = cut_for(cpu->parts, strips, panels);
    const Plan plan = {
        .product = product,
        .scratch = scratch,
        .rectangles = cut,
        .blocks = {CEIL_DIV(CEIL_DIV(strips, cut.down), BLOCK_ROWS / STRIP_ROWS),
                   CEIL_DIV(CEIL_DIV(panels, cut.across), BLOCK_COLUMNS / PANEL)},
        .deep = CEIL_DIV(words_for(product->a.type, product->a.columns), BLOCK_STEPS),
    };
    crew_for(cpu->parts, cpu->parts * cells(plan.blocks), run_block, &plan);
}
