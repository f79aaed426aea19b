#include "data/series.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/monitor.h"
#include "base/threads.h"
#include "io/edge_list.h"
#include "io/matrix.h"
#include "io/nifti.h"
#include "io/node_list.h"

/* A first column of times, or a first row of regions' numbers, is no series. */
static NumberTable shape_of(const Table *table) {
    NumberTable numbers = number_table(table);
    const Table corner = {.header = {table->rows->cells, .count = 1}};
    if (numbers.names && !numbers.first &&
        table_column(&corner, "time|t|tr|index|volume|frame|time point|time (s)|seconds") == 0) {
        numbers.names++;
        numbers.columns--;
        numbers.first = 1;
    }
    return numbers;
}

static pith_status check_shape(const NumberTable *numbers, bool by_rows) {
    const char *path = numbers->table->path;
    TRY(number_table_check(numbers));
    if (numbers->count > 1 && number_table_is_symmetric(numbers))
        return FAIL(PITH_BAD_INPUT,
                    "%s: this is a correlation matrix, not time series; give it to 'pith graph "
                    "measure' or 'detect' with --density",
                    path);
    int nodes = by_rows ? numbers->count : numbers->columns;
    int length = by_rows ? numbers->columns : numbers->count;
    if (nodes < 2 || length < LEAST_TIME_POINTS)
        return FAIL(PITH_BAD_INPUT, "%s: it has %d series of %d time points; give at least 2 of %d",
                    path, nodes, length, LEAST_TIME_POINTS);
    return PITH_OK;
}

/* The first file names the nodes, and the others may have them in another order. */
static pith_status find_node(Arena *arena, const NumberTable *numbers, bool by_rows, int index,
                             Cohort *cohort, int *node) {
    char number[16];
    snprintf(number, sizeof number, "%d", index + 1);
    const char *name = by_rows ? (numbers->first ? numbers->rows[index].cells[0] : number)
                               : (numbers->names ? numbers->names[index] : number);
    if (cohort->count == 0)
        return names_add(arena, &cohort->names, name, node);
    *node = names_find(&cohort->names, name);
    if (*node < 0)
        return FAIL(PITH_BAD_INPUT,
                    "%s: the first file has no node '%.60s'; give all the same nodes",
                    numbers->table->path, name);
    return PITH_OK;
}

static pith_status take_table(Arena *arena, Arena *rows, const Table *table, bool by_rows,
                              Cohort *cohort) {
    NumberTable numbers = shape_of(table);
    TRY(check_shape(&numbers, by_rows));
    int nodes = by_rows ? numbers.count : numbers.columns;
    if (cohort->count > 0 && nodes != cohort->names.count)
        return FAIL(PITH_BAD_INPUT, "%s: it has %d nodes, and the first file %d; give all the same",
                    table->path, nodes, cohort->names.count);
    Series *series = &cohort->subjects[cohort->count];
    bool *seen;
    series->length = by_rows ? numbers.columns : numbers.count;
    TRY_NEW(arena, series->values, (size_t)nodes * (size_t)series->length);
    TRY_NEW(rows, seen, nodes);
    for (int index = 0, node; index < nodes; index++) {
        TRY(find_node(arena, &numbers, by_rows, index, cohort, &node));
        if (seen[node])
            return FAIL(PITH_BAD_INPUT, "%s: two series are named '%.60s'; give each its own name",
                        table->path, cohort->names.items[node]);
        seen[node] = true;
        double value, start = 0;
        for (int time = 0; time < series->length; time++) {
            TRY(table_number(table, &numbers.rows[by_rows ? index : time],
                             numbers.first + (by_rows ? time : index), &value));
            start = time == 0 ? value : start; /* a large offset would cost a float its digits */
            series->values[(size_t)node * (size_t)series->length + (size_t)time] =
                (float)(value - start);
        }
    }
    return PITH_OK;
}

static pith_status read_table(Arena *arena, const char *path, bool by_rows, Cohort *cohort) {
    if (is_nifti(path))
        return FAIL(PITH_BAD_INPUT, "%s: a NIfTI among tables; give one kind of file", path);
    Arena rows = {0};
    Table table;
    pith_status status = graph_table_read(&rows, path, &table);
    if (status == PITH_OK) {
        table_drop_titles(&table);
        status = take_table(arena, &rows, &table, by_rows, cohort);
    }
    arena_free(&rows);
    return status;
}

static pith_status read_tables(Arena *arena, const pith_correlate_options *options,
                               const pith_monitor *monitor, Cohort *cohort) {
    if (options->labels || options->by)
        return FAIL(PITH_BAD_OPTION,
                    "%s: --labels and --by are for NIfTI files; name a table's core "
                    "with --core",
                    options->paths[0]);
    for (; cohort->count < options->count; cohort->count++) {
        TRY(monitor_progress(
            monitor, (pith_progress){"reading", "files", cohort->count, .total = options->count}));
        TRY(read_table(arena, options->paths[cohort->count], options->transposed, cohort));
    }
    if (!options->transposed && cohort->names.count > cohort->subjects[0].length)
        monitor_notice(monitor,
                       "%s: read as %d nodes and %d time points; if its rows are the nodes, give "
                       "--transpose",
                       options->paths[0], cohort->names.count, cohort->subjects[0].length);
    return options->core ? node_list_read(arena, options->core, &cohort->names, &cohort->in_core)
                         : PITH_OK;
}

static bool is_symmetric(const pith_series *series) {
    const size_t side = (size_t)series->nodes;
    bool symmetric = series->nodes == series->time_points;
    for (size_t row = 0; symmetric && row < side; row++)
        for (size_t column = 0; column < row; column++)
            symmetric &= fabs(series->values[row * side + column] -
                              series->values[column * side + row]) < 1e-5;
    return symmetric;
}

static pith_status take_array(Arena *arena, const pith_series *given, Cohort *cohort) {
    if (given->nodes < 2 || given->nodes != cohort->names.count ||
        given->time_points < LEAST_TIME_POINTS)
        return FAIL(PITH_BAD_INPUT,
                    "subject %d has %d series of %d time points; give each the same nodes, at "
                    "least 2, and at least %d time points",
                    cohort->count, given->nodes, given->time_points, LEAST_TIME_POINTS);
    if (is_symmetric(given))
        return FAIL(PITH_BAD_INPUT,
                    "subject %d is a correlation matrix, not time series; make a graph of it",
                    cohort->count);
    const size_t nodes = (size_t)given->nodes, length = (size_t)given->time_points;
    Series *series = &cohort->subjects[cohort->count];
    series->length = given->time_points;
    TRY_NEW(arena, series->values, nodes * length);
    for (size_t node = 0; node < nodes; node++)
        for (size_t time = 0; time < length; time++)
            series->values[node * length + time] =
                (float)(given->values[time * nodes + node] - given->values[node]);
    return PITH_OK;
}

static pith_status take_arrays(Arena *arena, const pith_correlate_options *options,
                               Cohort *cohort) {
    if (options->labels || options->by || options->transposed)
        return FAIL(PITH_BAD_OPTION,
                    "--labels, --by and --transpose are for files; leave them out");
    for (int index = 0, node; index < options->series->nodes; index++) {
        char name[16];
        snprintf(name, sizeof name, "%d", index);
        TRY(names_add(arena, &cohort->names, name, &node));
    }
    for (; cohort->count < options->count; cohort->count++)
        TRY(take_array(arena, &options->series[cohort->count], cohort));
    return options->core ? node_list_read(arena, options->core, &cohort->names, &cohort->in_core)
                         : PITH_OK;
}

/* False for a series that has no correlation with anything. */
static bool standardise(float *values, int length) {
    double mean = 0, squares = 0;
    for (int time = 0; time < length; time++)
        mean += values[time];
    mean /= length;
    for (int time = 0; time < length; time++)
        squares += (values[time] - mean) * (values[time] - mean);
    double scale = 1 / sqrt(squares);
    for (int time = 0; time < length; time++)
        values[time] = (float)((values[time] - mean) * scale);
    return squares > 0 && isfinite(squares);
}

static pith_status keep_usable(Arena *arena, const Cohort *all, const bool *usable,
                               Cohort *cohort) {
    *cohort = (Cohort){.subjects = all->subjects, .count = all->count};
    if (all->in_core)
        TRY_NEW(arena, cohort->in_core, all->names.count);
    for (int node = 0, kept; node < all->names.count; node++) {
        if (!usable[node])
            continue;
        TRY(names_add(arena, &cohort->names, all->names.items[node], &kept));
        if (all->in_core)
            cohort->in_core[kept] = all->in_core[node];
        for (const Series *series = all->subjects; series < all->subjects + all->count; series++)
            memmove(series->values + (size_t)kept * (size_t)series->length,
                    series->values + (size_t)node * (size_t)series->length,
                    (size_t)series->length * sizeof *series->values);
    }
    return PITH_OK;
}

typedef struct {
    const Cohort *all;
    bool *usable;
} Screening;

static void standardise_node(const void *context, int node, int thread) {
    const Screening *screening = context;
    const Cohort *all = screening->all;
    bool usable = true;
    for (const Series *series = all->subjects; series < all->subjects + all->count; series++)
        usable &=
            standardise(series->values + (size_t)node * (size_t)series->length, series->length);
    screening->usable[node] = usable;
}

pith_status cohort_read(Arena *arena, Arena *scratch, const pith_correlate_options *options,
                        const pith_monitor *monitor, Cohort *cohort) {
    Cohort all = {0};
    bool *usable;
    TRY_NEW(scratch, all.subjects, options->count);
    TRY(options->series               ? take_arrays(scratch, options, &all)
        : is_nifti(options->paths[0]) ? cohort_read_scans(scratch, options, monitor, &all)
                                      : read_tables(scratch, options, monitor, &all));
    TRY_NEW(scratch, usable, all.names.count);
    threads_for(all.names.count, standardise_node, &(Screening){&all, usable});
    TRY(keep_usable(arena, &all, usable, cohort));
    if (cohort->names.count < 2)
        return FAIL(PITH_BAD_INPUT, "%s: fewer than two series vary over time; check the values",
                    options->series ? "subject 0" : options->paths[0]);
    const bool *first = memchr(usable, false, (size_t)all.names.count);
    if (first)
        monitor_notice(
            monitor,
            "left out, as constant or not finite in some file: %d of %d nodes, such as '%s'",
            all.names.count - cohort->names.count, all.names.count,
            all.names.items[first - usable]);
    return PITH_OK;
}
