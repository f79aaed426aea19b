/* Each thread has a rectangle of the output, cut into blocks whose piece of B stays in the
 * second-level cache. A block is one task, but a thread's last is several, for a quicker thread to
 * take over. A B that is used once is packed in the cache, block by block, so that its way from
 * memory is hidden behind the block before. */
#include "backend/cpu/kernels/product.h"

#include "backend/cpu/kernels/block.h"
#include "backend/cpu/kernels/blocking.h"

typedef struct {
    int down, across;
} Grid;

typedef struct Plan {
    const Product *product;
    void *scratch;
    Grid rectangles, blocks;      /* of the output, and of each rectangle */
    int deep;                     /* the pieces of a block's depth */
    int last_pieces;              /* of each rectangle's last block */
    const struct Plan *following; /* may be NULL */
} Plan;

static Walk carve_walk(Carver *carver, ElementType type) {
    Walk walk = {.sums = carve_matrix(carver, TYPE_F32, BLOCK_ROWS, WIDEST_BLOCK)};
    walk.edge =
        carve_matrix(carver, type, BAND_ROWS, BLOCK_STEPS * WORD / (int)element_bytes(type));
    walk.b = carve_panels(carver, TYPE_F32, BLOCK_STEPS, WIDEST_BLOCK);
    walk.ahead = carve(carver, sizeof *walk.ahead);
    return walk;
}

static size_t scratch_per_thread(void) {
    Carver carver = {0};
    carve_walk(&carver, TYPE_F32);
    return carver.used;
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

static Block cell_of(Block whole, Grid grid, int least_rows, int index) {
    return (Block){piece_of(whole.rows, least_rows, index / grid.across, grid.down),
                   piece_of(whole.columns, PANEL, index % grid.across, grid.across), whole.depth};
}

/* `index` counts through all rectangles. Past the last, it is empty. */
static Block block_at(const Plan *plan, int index, int layer) {
    const Product *product = plan->product;
    const int each = cells(plan->blocks), line = LINE / (int)element_bytes(product->a.type);
    if (index >= cells(plan->rectangles) * each)
        return (Block){0};
    Block all = {{0, product->out.rows},
                 {0, product->out.columns},
                 share_of(product->a.columns, line, layer, plan->deep)};
    const Block rectangle = cell_of(all, plan->rectangles, LEAST_ROWS, index / each);
    return cell_of(rectangle, plan->blocks, STRIP_ROWS, index % each);
}

static void walk_block(const Walk *walk) {
#ifdef MATRIX_UNIT
    const ElementType type = walk->product->a.type;
    if (type != TYPE_F32 && range_size(walk->block.depth) % tile_depth(type) == 0) {
        walk_on_unit(walk);
        return;
    }
#endif
    walk_bands(walk);
}

/* A thread's last block is followed by its first of the following product. */
static void find_next(const Plan *plan, int index, int layer, Walk *walk) {
    const int each = cells(plan->blocks);
    walk->next_product = plan->product;
    if (layer + 1 < plan->deep) {
        walk->next = block_at(plan, index, layer + 1);
    } else if ((index + 1) % each != 0) {
        walk->next = block_at(plan, index + 1, 0);
    } else if (plan->following) {
        walk->next_product = plan->following->product;
        walk->next = block_at(plan->following, index / each * cells(plan->following->blocks), 0);
    } else {
        walk->next = (Block){0};
    }
}

/* Half of the bands, then a quarter, and so on; the last piece has the rest. */
static Range bands_of_piece(int bands, int piece, int pieces) {
    return (Range){bands - (bands >> piece),
                   bands - (piece + 1 < pieces ? bands >> (piece + 1) : 0)};
}

static int tasks_of_thread(const Plan *plan) {
    return cells(plan->blocks) - 1 + plan->last_pieces;
}

static void run_task(const void *context, int task, int thread) {
    const Plan *plan = context;
    const Product *product = plan->product;
    const int each = cells(plan->blocks), own = task % tasks_of_thread(plan);
    const int index = task / tasks_of_thread(plan) * each + MIN(own, each - 1);
    Walk walk = carve_walk(&(Carver){plan->scratch, (size_t)thread * scratch_per_thread()},
                           product->a.type);
    walk.product = product;
    walk.block = block_at(plan, index, 0);
    const int bands = CEIL_DIV(range_size(walk.block.rows), BAND_ROWS);
    walk.bands = own < each - 1 ? (Range){0, bands}
                                : bands_of_piece(bands, own - (each - 1), plan->last_pieces);
    if (range_size(walk.bands) == 0 || range_size(walk.block.columns) == 0)
        return;
    unit_begin();
    for (int layer = 0; layer < plan->deep; layer++, walk.block = walk.next) {
        walk.first = layer == 0;
        walk.last = layer + 1 == plan->deep;
        find_next(plan, index, layer, &walk);
        if (product->b.words)
            walk.b = panels_of(product, walk.block);
        else
            pack_rows(unpacked_of(product, walk.block), walk.b, 0, 0);
        walk_block(&walk);
    }
    unit_end();
}

/* The cut that leaves the busiest thread least, even if others get nothing. On a tie, threads with
 * many rows each keep to their own, which their cache holds from the operation before; with few,
 * they share out B instead. */
static Grid cut_for(int parts, int rows, int panels, int many_rows) {
    const int strips = CEIL_DIV(rows, LEAST_ROWS);
    Grid best = {parts, 1};
    int64_t least = INT64_MAX;
    for (Grid grid = {.across = 1}; grid.across <= parts; grid.across++) {
        grid.down = parts / grid.across;
        int64_t tiles = (int64_t)CEIL_DIV(panels, grid.across) * CEIL_DIV(strips, grid.down);
        bool few_rows = rows < many_rows * best.down;
        if (few_rows ? tiles <= least : tiles < least - least / 16) {
            least = tiles;
            best = grid;
        }
    }
    return best;
}

static Plan plan_for(const Cpu *cpu, const Product *product) {
    const int rows = product->out.rows;
    const int panels = CEIL_DIV(product->out.columns, PANEL);
    /* Threads that share out the rows each pack all of an unpacked B. */
    const int many_rows = MAX(product->a.type == TYPE_F32 ? MANY_FP32_ROWS : MANY_ROWS,
                              product->b.words ? 0 : product->out.columns);
    const Grid cut = cut_for(cpu->parts, rows, panels, many_rows);
    const int steps = words_for(product->a.type, product->a.columns);
    const int width = steps <= BLOCK_STEPS / 2 ? WIDEST_BLOCK : BLOCK_COLUMNS;
    return (Plan){
        .product = product,
        .rectangles = cut,
        .blocks = {CEIL_DIV(CEIL_DIV(CEIL_DIV(rows, LEAST_ROWS), cut.down),
                            BLOCK_ROWS / LEAST_ROWS),
                   CEIL_DIV(CEIL_DIV(panels, cut.across), width / PANEL)},
        .deep = CEIL_DIV(steps, BLOCK_STEPS),
        .last_pieces = steps <= BLOCK_STEPS && product->b.words ? LAST_PIECES : 1,
    };
}

void product_run(const Cpu *cpu, const Product *product, void *scratch) {
    Plan plan = plan_for(cpu, product), following;
    plan.scratch = scratch;
    if (product->following) {
        following = plan_for(cpu, product->following);
        plan.following = &following;
    }
    crew_for(cpu->parts, cpu->parts * tasks_of_thread(&plan), run_task, &plan);
}
