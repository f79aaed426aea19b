#include "api/correlator.h"

#include <math.h>

#include "api/open.h"
#include "base/monitor.h"
#include "base/numbers.h"
#include "base/threads.h"
#include "graph/strongest.h"

enum {
    TILE_SIDE = 768, /* its correlations are sifted while they are in the cache */
    SIFTED_AT_ONCE = 16,
    ODDS_PER_LOG = 32, /* so many of the largest odds still fit a double */
};

static const float almost_one = 1 - 1e-7F; /* whose z is finite */

typedef struct {
    const Correlator *correlator;
    int first_row, first_column;
    int subject, subjects;
    float floor;
} Tile;

static pith_status plan_product(Correlator *correlator) {
    int side = correlator->side, depth = correlator->depth;
    Program *program = &correlator->program;
    TRY(weights_declare(&correlator->weights, (Weight){"columns", WEIGHT_FP32_MATRIX, .rank = 2,
                                                       .shape = {side, depth}}));
    TRY(weights_declare(&correlator->weights,
                        (Weight){"zeros", WEIGHT_BIAS, .rank = 1, .shape = {side}}));
    TRY(weights_allocate(&correlator->weights));
    TRY(parameters_create(correlator->backend, &correlator->weights, GRADIENTS_NONE,
                          &correlator->parameters));
    TRY(program_begin(correlator->backend, 1, program));
    correlator->rows = program_tensor(program, TENSOR_INPUT, TYPE_F32, side, depth);
    correlator->tile = program_tensor(program, TENSOR_RESULT, TYPE_F32, side, side);
    Parameter *parameters = correlator->parameters.list;
    program_add(program, (Op){OP_LINEAR,
                              {correlator->rows},
                              {correlator->tile},
                              .parameters = {&parameters[0], &parameters[1]}});
    program_derive(program, GRADIENTS_NONE);
    program_plan(program, 1);
    return programs_share(&program, 1, true, &correlator->workspace);
}

pith_status correlator_open(const Cohort *cohort, const pith_runtime *runtime,
                            Correlator *correlator) {
    int nodes = cohort->names.count, side = MIN(ROUND_UP(nodes, WIDTH_MULTIPLE), TILE_SIDE);
    *correlator = (Correlator){&runtime->monitor, nodes, .side = side};
    for (int subject = 0; subject < cohort->count; subject++)
        correlator->depth =
            MAX(correlator->depth, ROUND_UP(cohort->subjects[subject].length, WIDTH_MULTIPLE));
    TRY_NEW(&correlator->arena, correlator->odds, side * side);
    TRY_NEW(&correlator->arena, correlator->logs, side * side);
    TRY_NEW(&correlator->arena, correlator->others, side * side);
    TRY_NEW(&correlator->arena, correlator->counts, side);
    TRY(open_device(
        &(pith_runtime){PITH_DEVICE_CPU, PITH_PRECISION_FP32, .threads = runtime->threads},
        &correlator->backend));
    return plan_product(correlator);
}

void correlator_close(Correlator *correlator) {
    program_free(&correlator->program);
    buffer_free(&correlator->workspace);
    parameters_free(&correlator->parameters);
    weights_free(&correlator->weights);
    backend_close(correlator->backend);
    arena_free(&correlator->arena);
}

static void copy_series(const Correlator *correlator, const Series *series, int first, float *to) {
    size_t length = (size_t)series->length, depth = (size_t)correlator->depth;
    for (int node = first; node < MIN(first + correlator->side, correlator->nodes);
         node++, to += depth) {
        memcpy(to, series->values + (size_t)node * length, length * sizeof *to);
        memset(to + length, 0, (depth - length) * sizeof *to);
    }
}

static void load_columns(Correlator *correlator, const Series *series, int first) {
    copy_series(correlator, series, first,
                weight_values(&correlator->weights, correlator->weights.list));
    parameters_upload(&correlator->parameters);
}

static void multiply(Correlator *correlator, const Series *series, int first_row) {
    copy_series(correlator, series, first_row, correlator->rows->data);
    program_run(&correlator->program, 1);
}

/* z is half the logarithm of the odds (1 + r) / (1 - r). Multiplying the odds saves a logarithm for
 * each subject; after the last, the tile has tanh of the mean z. */
static void add_row_to_mean(const void *context, int row, int thread) {
    const Tile *own = context;
    const Correlator *correlator = own->correlator;
    int side = correlator->side, subject = own->subject, count = own->subjects;
    float *tile = correlator->tile->data;
    double *odds = correlator->odds, *logs = correlator->logs;
    bool is_last = subject + 1 == count, takes_log = is_last || (subject + 1) % ODDS_PER_LOG == 0;
    for (int i = row * side; i < (row + 1) * side; i++) {
        double r = MAX(-almost_one, MIN(tile[i], almost_one));
        odds[i] = (subject % ODDS_PER_LOG ? odds[i] : 1) * (1 + r) / (1 - r);
        if (takes_log)
            logs[i] = (subject < ODDS_PER_LOG ? 0 : logs[i]) + log(odds[i]);
        if (is_last)
            tile[i] = (float)(1 - 2 / (exp(logs[i] / count) + 1));
    }
}

/* Moves a row's values that reach the floor to its front, and notes their columns. */
static void sift_row(const void *context, int row, int thread) {
    const Tile *tile = context;
    const Correlator *correlator = tile->correlator;
    float *values = (float *)correlator->tile->data + row * correlator->side, floor = tile->floor;
    int *others = correlator->others + row * correlator->side, count = 0;
    int begin = tile->first_row == tile->first_column ? row + 1 : 0;
    int end = MIN(correlator->side, correlator->nodes - tile->first_column);
    for (int block = begin - begin % SIFTED_AT_ONCE; block < end; block += SIFTED_AT_ONCE) {
        int reached = 0;
        for (int i = 0; i < SIFTED_AT_ONCE; i++)
            reached |= -(values[block + i] >= floor);
        for (int column = MAX(block, begin); reached && column < MIN(block + SIFTED_AT_ONCE, end);
             column++) {
            float value = values[count] = values[column];
            others[count] = tile->first_column + column;
            count += value >= floor;
        }
    }
    correlator->counts[row] = count;
}

static pith_status run_tile(Correlator *correlator, const Series *subjects, Tile tile,
                            Strongest *strongest) {
    int side = correlator->side, rows = MIN(side, correlator->nodes - tile.first_row);
    for (; tile.subject < tile.subjects; tile.subject++) {
        if (tile.first_row == 0 || tile.subjects > 1)
            load_columns(correlator, &subjects[tile.subject], tile.first_column);
        multiply(correlator, &subjects[tile.subject], tile.first_row);
        if (tile.subjects > 1)
            threads_for(rows, add_row_to_mean, &tile);
    }
    tile.floor = nextafterf((float)strongest->floor, -INFINITY);
    threads_for(rows, sift_row, &tile);
    for (int row = 0; row < rows; row++)
        TRY(strongest_offer(strongest, tile.first_row + row, correlator->others + row * side,
                            (float *)correlator->tile->data + row * side, correlator->counts[row]));
    return PITH_OK;
}

static pith_status run_tiles(Correlator *correlator, const Series *subjects, int count,
                             Strongest *strongest) {
    int64_t across = CEIL_DIV(correlator->nodes, correlator->side);
    pith_progress progress = {"correlating", "tiles", .total = across * (across + 1) / 2};
    for (int column = 0; column < correlator->nodes; column += correlator->side) {
        for (int row = 0; row <= column; row += correlator->side, progress.done++) {
            TRY(monitor_progress(correlator->monitor, progress));
            TRY(run_tile(correlator, subjects, (Tile){correlator, row, column, .subjects = count},
                         strongest));
        }
    }
    return PITH_OK;
}

pith_status correlator_run(Correlator *correlator, const Series *subjects, int count, pith_cut cut,
                           Arena *arena, Graph *graph, double *least) {
    Strongest strongest;
    pith_status status = strongest_begin(correlator->nodes, cut, &strongest);
    if (status == PITH_OK)
        status = run_tiles(correlator, subjects, count, &strongest);
    if (status == PITH_OK)
        status = strongest_finish(arena, &strongest, graph, least);
    strongest_free(&strongest);
    return status;
}
